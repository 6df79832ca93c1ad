package org.jobtally.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jobtally.cli.doctor.Diagnosis;
import org.jobtally.cli.doctor.Doctor;
import org.jobtally.server.AgentSettings;
import org.jobtally.support.Json;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "doctor",
        description = {
            "Checks this node, and gives the remedy for each failure.",
            "It changes nothing. The exit code is 1 if a check failed; warnings leave it 0."
        },
        footer = {"", "Example:", "  sudo jobtally doctor"},
        sortOptions = false)
public final class DoctorCommand implements Callable<Integer> {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    enum Output {
        TEXT,
        JSON
    }

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default) or json.")
    private Output format = Output.TEXT;

    @Option(names = "--config", paramLabel = "FILE", description = "The agent's config; by default the site's.")
    private @Nullable Path configFile;

    @Option(names = "--slurm-conf", paramLabel = "FILE", description = "The slurm.conf that slurmd uses.")
    private @Nullable Path slurmConf;

    @Option(names = "--socket", paramLabel = "PATH", description = "The agent's socket.")
    private @Nullable Path socket;

    @Option(names = "--state-dir", paramLabel = "DIR", description = "The agent's state directory.")
    private @Nullable Path stateDir;

    @Option(names = "--cgroup-root", paramLabel = "DIR", description = "Where the cgroups are mounted.")
    private @Nullable Path cgroupRoot;

    @Option(names = "--archive-dir", paramLabel = "DIR", description = "The shared archive.")
    private @Nullable Path archiveDir;

    @Option(names = "--clickhouse-url", paramLabel = "URL", description = "The ClickHouse server.")
    private @Nullable String clickHouseUrl;

    @Option(names = "--no-collect", description = "Check a login node, which accounts no jobs.")
    private boolean noCollect;

    @Override
    public Integer call() throws IOException {
        Diagnosis diagnosis = new Doctor(TIMEOUT).examine(this::config, slurmConf);
        if (format == Output.JSON) {
            Json.writePretty(diagnosis, System.out);
        } else {
            System.out.print(diagnosis.text());
        }
        System.out.flush();
        return diagnosis.healthy() ? 0 : 1;
    }

    private Config config() {
        Config config = Config.site(configFile)
                .with(SiteKeys.SOCKET, socket)
                .with(SiteKeys.STATE_DIR, stateDir)
                .with(SiteKeys.CGROUP_ROOT, cgroupRoot)
                .with(SiteKeys.ARCHIVE_DIR, archiveDir)
                .with(SiteKeys.CLICKHOUSE_URL, clickHouseUrl)
                .with(SiteKeys.COLLECT, noCollect ? Boolean.FALSE : null);
        return AgentSettings.from(config).config();
    }
}
