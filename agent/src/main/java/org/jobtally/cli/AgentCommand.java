package org.jobtally.cli;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jobtally.cli.client.AgentClient;
import org.jobtally.kernel.events.Refusal;
import org.jobtally.server.Agent;
import org.jobtally.server.AgentSettings;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "agent",
        description = "Runs the per-node daemon in the foreground. It needs root, and no config.",
        footerHeading = "%nExample:%n",
        footer = {
            "  jobtally agent --archive-dir /shared/jobtally",
            "",
            "Each flag is also a key of the config, with _ for -."
        },
        sortOptions = false)
public final class AgentCommand implements Callable<Integer> {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "The TOML config. Default: $JOBTALLY_CONFIG, or /etc/jobtally/jobtally.toml.")
    private @Nullable Path config;

    @Option(
            names = "--state-dir",
            paramLabel = "DIR",
            description = "Where records are kept. Default: /var/lib/jobtally.")
    private @Nullable String stateDir;

    @Option(
            names = "--socket",
            paramLabel = "PATH",
            description = "The unix socket. Default: /run/jobtally/jobtally.sock.")
    private @Nullable String socket;

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "The address of /metrics, or off. Default: 127.0.0.1:9877.")
    private @Nullable String listen;

    @Option(
            names = "--cgroup-root",
            paramLabel = "DIR",
            description = "Where cgroups are mounted. Default: /sys/fs/cgroup.")
    private @Nullable String cgroupRoot;

    @Option(
            names = "--archive-dir",
            paramLabel = "DIR",
            description = "A shared directory to copy finished records to.")
    private @Nullable String archiveDir;

    @Option(
            names = "--clickhouse-url",
            paramLabel = "URL",
            description = "A ClickHouse server to send finished jobs to.")
    private @Nullable String clickhouseUrl;

    @Option(names = "--node", paramLabel = "NAME", description = "This node's name. Default: the short host name.")
    private @Nullable String node;

    @Option(names = "--cluster", paramLabel = "NAME", description = "The cluster's name. Default: the scheduler's.")
    private @Nullable String cluster;

    @Option(names = "--no-collect", description = "For a login node: account no jobs, and only answer queries.")
    private boolean noCollect;

    @Option(names = "--check-config", description = "Check the config and exit, with 0 if it is good.")
    private boolean checkConfig;

    @Option(
            names = "--reload",
            description = "Have the running agent read its config again. It fails if a change needs a restart.")
    private boolean reload;

    @Override
    public Integer call() {
        if (checkConfig) {
            Config checked = AgentSettings.from(config()).config();
            System.out.println(checked.file().map(Path::toString).orElse("the default config") + " is good");
            return 0;
        }
        try {
            if (reload) {
                askToReload();
            } else {
                Agent.runUntilStopped(this::config, Main.version());
            }
            return 0;
        } catch (Refusal e) {
            throw CommandFailure.failed(e.getMessage() + ". " + e.remedy());
        } catch (IOException e) {
            throw CommandFailure.failed(String.valueOf(e.getMessage()));
        }
    }

    private void askToReload() throws IOException {
        try (InputStream answer = new AgentClient(config().get(SiteKeys.SOCKET)).post("/v1/reload", Map.of())) {
            answer.transferTo(System.out);
        }
    }

    private Config config() {
        return Config.site(config)
                .with(SiteKeys.STATE_DIR, stateDir)
                .with(SiteKeys.SOCKET, socket)
                .with(SiteKeys.LISTEN, listen)
                .with(SiteKeys.CGROUP_ROOT, cgroupRoot)
                .with(SiteKeys.ARCHIVE_DIR, archiveDir)
                .with(SiteKeys.CLICKHOUSE_URL, clickhouseUrl)
                .with(SiteKeys.NODE, node)
                .with(SiteKeys.CLUSTER, cluster)
                .with(SiteKeys.COLLECT, noCollect ? Boolean.FALSE : null);
    }
}
