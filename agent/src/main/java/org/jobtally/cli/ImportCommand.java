package org.jobtally.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jobtally.store.JobSource;
import org.jobtally.store.Since;
import org.jobtally.store.archive.ArchiveSource;
import org.jobtally.store.clickhouse.ClickHouseImport;
import org.jobtally.store.clickhouse.ClickHouseSettings;
import org.jobtally.store.local.StoreSource;
import org.jobtally.support.Amounts;
import org.jobtally.support.SafeText;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "import",
        description = {
            "Loads the ended jobs of an archive or a state directory into ClickHouse.",
            "A job that is already there counts once, so it is safe to run it again, also while agents send."
                    + " The exit code is 1 if a record was skipped or a row rejected."
        },
        footer = {"", "Example:", "  sudo jobtally import --archive-dir /shared/jobtally --since 365d"},
        sortOptions = false)
public final class ImportCommand implements Callable<Integer> {
    private static final long PROGRESS_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final int MAX_SHOWN_PROBLEMS = 100;

    @Option(names = "--archive-dir", paramLabel = "DIR", description = "The archive; by default the config's.")
    private @Nullable Path archiveDir;

    @Option(names = "--state-dir", paramLabel = "DIR", description = "Load a node's state directory instead.")
    private @Nullable Path stateDir;

    @Option(names = "--since", paramLabel = "WHEN", description = "Only jobs that ended since then: 90d or 2026-01-05.")
    private @Nullable String since;

    @Option(names = "--clickhouse-url", paramLabel = "URL", description = "The server; by default the config's.")
    private @Nullable String clickHouseUrl;

    @Option(names = "--config", paramLabel = "FILE", description = "The config, with the login; by default the site's.")
    private @Nullable Path configFile;

    private long shownNanos = System.nanoTime();
    private long problems;

    @Override
    public Integer call() {
        Config config = Config.site(configFile)
                .with(SiteKeys.ARCHIVE_DIR, archiveDir)
                .with(SiteKeys.CLICKHOUSE_URL, clickHouseUrl);
        ClickHouseSettings settings = ClickHouseSettings.from(config)
                .orElseThrow(() -> CommandFailure.usage("name the server with --clickhouse-url, or in the config"));
        JobSource source = source(config);
        Instant earliest = earliest();
        try {
            ClickHouseImport load = new ClickHouseImport(settings, this::showProgress, this::showProblem);
            ClickHouseImport.Totals totals = load.load(source, earliest);
            System.out.println("Loaded " + loaded(totals) + " from " + SafeText.forTerminal(source.location()) + ".");
            if (problems > 0) {
                System.out.println("Skipped records: " + Amounts.count(totals.skippedRecords())
                        + ". Rejected rows: " + Amounts.count(totals.rejectedRows())
                        + ". Process rows that the files no longer hold: " + Amounts.count(totals.missingProcessRows())
                        + ".");
            }
            return totals.skippedRecords() + totals.rejectedRows() == 0 ? 0 : 1;
        } catch (IOException e) {
            throw CommandFailure.failed(String.valueOf(e.getMessage()));
        }
    }

    private JobSource source(Config config) {
        if (stateDir == null) {
            return new ArchiveSource(config.get(SiteKeys.ARCHIVE_DIR)
                    .orElseThrow(() -> CommandFailure.usage("name what to load with --archive-dir or --state-dir")));
        }
        if (archiveDir != null) {
            throw CommandFailure.usage("give --archive-dir or --state-dir, not both");
        }
        if (!Files.isDirectory(stateDir)) {
            throw CommandFailure.failed("--state-dir " + stateDir + " is not a directory");
        }
        return new StoreSource(stateDir);
    }

    private @Nullable Instant earliest() {
        try {
            return since == null ? null : Since.parse(since, Instant.now());
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage(String.valueOf(e.getMessage()));
        }
    }

    /** Whole lines, since an import may run for hours with its output in a log. */
    private void showProgress(ClickHouseImport.Totals totals) {
        if (System.nanoTime() - shownNanos >= PROGRESS_NANOS) {
            shownNanos = System.nanoTime();
            System.err.println("jobtally: " + loaded(totals) + " so far");
        }
    }

    private void showProblem(String message) {
        if (++problems <= MAX_SHOWN_PROBLEMS) {
            System.err.println("jobtally: " + SafeText.forTerminal(message));
        } else if (problems == MAX_SHOWN_PROBLEMS + 1) {
            System.err.println("jobtally: further problems are only counted");
        }
    }

    private static String loaded(ClickHouseImport.Totals totals) {
        return Amounts.count(totals.records(), "record") + " and " + Amounts.count(totals.processRows(), "process row");
    }
}
