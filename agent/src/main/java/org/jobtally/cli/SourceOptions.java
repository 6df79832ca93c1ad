package org.jobtally.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jobtally.cli.client.AgentSource;
import org.jobtally.model.advice.MemoryFloor;
import org.jobtally.store.JobSource;
import org.jobtally.store.Since;
import org.jobtally.store.Sources;
import org.jobtally.store.Viewer;
import org.jobtally.store.archive.ArchiveSource;
import org.jobtally.store.clickhouse.ClickHouseSettings;
import org.jobtally.store.clickhouse.ClickHouseSource;
import org.jobtally.store.local.StoreSource;
import org.jobtally.support.Getent;
import org.jobtally.support.Log;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where the reading commands look. Flags that name places replace the site's config, unless that is named too. */
final class SourceOptions {
    @Option(names = "--config", paramLabel = "FILE", order = 101, description = "The config; by default the site's.")
    private @Nullable Path config;

    @Option(names = "--socket", paramLabel = "PATH", order = 102, description = "Ask the agent at this socket.")
    private @Nullable Path socket;

    @Option(names = "--state-dir", paramLabel = "DIR", order = 103, description = "Read a node's state directory.")
    private @Nullable Path stateDir;

    @Option(names = "--archive-dir", paramLabel = "DIR", order = 104, description = "Read a shared archive.")
    private @Nullable Path archiveDir;

    @Option(names = "--clickhouse-url", paramLabel = "URL", order = 105, description = "Ask a ClickHouse server.")
    private @Nullable String clickhouseUrl;

    private transient @Nullable Config loaded;
    private transient @Nullable ArchiveSource archive;

    /** Every place that applies, as one source. */
    JobSource open() {
        Config site = config();
        boolean bySite =
                config != null || (socket == null && stateDir == null && archiveDir == null && clickhouseUrl == null);
        List<JobSource> sources = new ArrayList<>();
        boolean throughAgent = false;
        if (clickhouseUrl != null || (bySite && site.has(SiteKeys.CLICKHOUSE_URL))) {
            Optional<ClickHouseSettings> settings = ClickHouseSettings.from(site);
            Path password = settings.map(ClickHouseSettings::passwordFile).orElse(null);
            // Users never hold the password: the login node's agent asks for them.
            throughAgent = clickhouseUrl == null && password != null && !Files.isReadable(password);
            if (!throughAgent) {
                settings.ifPresent(server -> sources.add(new ClickHouseSource(server)));
            }
        }
        int agentFirstAt = sources.size();
        if (archiveDir != null || bySite) {
            archive = site.get(SiteKeys.ARCHIVE_DIR).map(ArchiveSource::new).orElse(null);
            Optional.ofNullable(archive).ifPresent(sources::add);
        }
        Path state = site.get(SiteKeys.STATE_DIR);
        boolean readsState = stateDir != null
                || (bySite && Files.isReadable(state) && Caller.self().owns(state));
        Path agent = site.get(SiteKeys.SOCKET);
        // A state directory shows that an agent belongs here, so that its absence is worth saying.
        if (socket != null || (bySite && (throughAgent || Files.exists(agent) || Files.exists(state)))) {
            sources.add(throughAgent ? agentFirstAt : sources.size(), new AgentSource(agent));
        }
        if (readsState) {
            sources.add(new StoreSource(state));
        }
        if (sources.isEmpty()) {
            throw CommandFailure.failed("the agent is not running at " + agent + ", and no config names"
                    + " another place; give --socket, --state-dir, --archive-dir or --clickhouse-url");
        }
        return Sources.ofCommand(sources, Log::warn);
    }

    /** After {@link #open}. This narrows the search, and grants nothing: file modes and the agent do the checking. */
    Viewer viewer() {
        Caller caller = Caller.self();
        boolean seesAll = caller.uid() == 0
                || stateDir != null
                || config().get(SiteKeys.ADMIN_GROUP).filter(caller::isIn).isPresent()
                || (archive != null && archive.isSharedWith(caller.uid(), caller.gids()));
        return new Viewer(caller.uid(), seesAll);
    }

    /** The uid of the user with that name or number; the caller's for null. */
    static long uidOf(@Nullable String user) throws IOException {
        if (user == null || user.matches("\\d{1,10}")) {
            return user == null ? Caller.self().uid() : Long.parseLong(user);
        }
        return Long.parseLong(Getent.field(List.of("getent", "passwd", "--"), user, 2)
                .orElseThrow(() -> CommandFailure.usage("no user is called '" + user + "'")));
    }

    /** The moment that {@code --since} names; null for null. */
    static @Nullable Instant since(@Nullable String typed) {
        try {
            return typed == null ? null : Since.parse(typed, Instant.now());
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage(String.valueOf(e.getMessage()));
        }
    }

    Config config() {
        if (loaded == null) {
            String hooksSocket = System.getenv("JOBTALLY_SOCKET");
            loaded = Config.site(config)
                    .with(SiteKeys.SOCKET, config != null || "".equals(hooksSocket) ? null : hooksSocket)
                    .with(SiteKeys.SOCKET, socket)
                    .with(SiteKeys.STATE_DIR, stateDir)
                    .with(SiteKeys.ARCHIVE_DIR, archiveDir)
                    .with(SiteKeys.CLICKHOUSE_URL, clickhouseUrl);
            MemoryFloor.configure(loaded);
        }
        return loaded;
    }
}
