package org.jobtally.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jobtally.store.archive.ArchiveSource;
import org.jobtally.support.Amounts;
import org.jobtally.support.Log;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "index",
        description = {
            "Rebuilds the archive's index from its records. The index only speeds up 'waste'.",
            "One node adds to it each day, so this is for an archive that is new, moved or restored."
        },
        footer = {"", "Example:", "  sudo jobtally index --archive-dir /shared/jobtally"},
        sortOptions = false)
public final class IndexCommand implements Callable<Integer> {
    @Option(names = "--since", paramLabel = "WHEN", order = 1, description = "Only for jobs that ended since then.")
    private @Nullable String since;

    @Option(names = "--config", paramLabel = "FILE", order = 2, description = "The config; by default the site's.")
    private @Nullable Path configFile;

    @Option(names = "--archive-dir", paramLabel = "DIR", order = 3, description = "The archive; by default the site's.")
    private @Nullable Path archiveDir;

    private int exitCode;

    @Override
    public Integer call() {
        Path root = Config.site(configFile)
                .with(SiteKeys.ARCHIVE_DIR, archiveDir)
                .get(SiteKeys.ARCHIVE_DIR)
                .orElseThrow(() -> CommandFailure.usage("the config names no archive; give --archive-dir"));
        long records;
        try (ProgressLine progress = ProgressLine.onStderr()) {
            records = new ArchiveSource(root).index(SourceOptions.since(since), progress, problem -> {
                Log.warn(problem);
                exitCode = 1;
            });
        } catch (IOException e) {
            throw CommandFailure.failed(String.valueOf(e.getMessage()));
        }
        System.out.println("Indexed " + Amounts.count(records, "record") + ".");
        return exitCode;
    }
}
