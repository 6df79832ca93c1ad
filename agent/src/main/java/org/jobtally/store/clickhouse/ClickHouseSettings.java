package org.jobtally.store.clickhouse;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.Key;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/**
 * Where the server is and how to use it. It holds no secret: the password stays in its file.
 *
 * @param url without a trailing slash
 * @param serverCluster set for replicated tables
 */
public record ClickHouseSettings(
        String url,
        String database,
        String user,
        @Nullable Path passwordFile,
        @Nullable Path caFile,
        Duration timeout,
        Duration batchDelay,
        long spoolBytes,
        @Nullable Duration retention,
        @Nullable Duration processRetention,
        @Nullable String serverCluster) {

    private static final Duration LONGEST_RETENTION = Duration.ofDays(50 * 365);

    private static final Key<String> DATABASE = Key.text(
                    "clickhouse.database", "jobtally", "The database, which is created if it is missing.")
            .map(ClickHouseSettings::name);
    private static final Key<String> USER = Key.text("clickhouse.user", "default", "The user to log in as.");
    private static final Key<Optional<Path>> PASSWORD_FILE = Key.optionalPath(
            "clickhouse.password_file", "A file whose first line is the password. Others must not be able to read it.");
    private static final Key<Optional<Path>> CA_FILE = Key.optionalPath(
            "clickhouse.ca_file", "The certificates to trust for https, as PEM. By default, those that Java trusts.");
    private static final Key<Duration> TIMEOUT = Key.duration(
                    "clickhouse.timeout", "2m", "How long the server may stay silent during a request.")
            .map(time -> within(time, Duration.ofSeconds(1), Duration.ofDays(1), "1s to 1d"));
    private static final Key<Duration> BATCH_DELAY = Key.duration(
                    "clickhouse.batch_delay", "10s", "The longest that an ended job waits for others to be sent with.")
            .map(time -> within(time, Duration.ZERO, Duration.ofDays(1), "0s to 1d"));
    private static final Key<Long> SPOOL_SIZE = Key.size(
            "clickhouse.spool_size", "1G", "The most disk for jobs not yet sent. Past it, process rows go first.");
    private static final Key<Optional<Duration>> RETENTION = retention(
            "clickhouse.retention",
            "How long rows stay after their job's end. Set it on one node. By default, forever.");
    private static final Key<Optional<Duration>> PROCESS_RETENTION =
            retention("clickhouse.process_retention", "The same for process rows. By default, as other rows.");
    private static final Key<Optional<String>> SERVER_CLUSTER = Key.optionalText(
                    "clickhouse.server_cluster",
                    "A cluster in the servers' remote_servers, to replicate the tables on.")
            .map(cluster -> cluster.map(ClickHouseSettings::name));

    public static final List<Key<?>> KEYS = List.of(
            DATABASE,
            USER,
            PASSWORD_FILE,
            CA_FILE,
            TIMEOUT,
            BATCH_DELAY,
            SPOOL_SIZE,
            RETENTION,
            PROCESS_RETENTION,
            SERVER_CLUSTER);

    /** Empty if the config names no server. */
    public static Optional<ClickHouseSettings> from(Config config) {
        return config.get(SiteKeys.CLICKHOUSE_URL)
                .map(typed -> new ClickHouseSettings(
                        url(config, typed.strip()),
                        config.get(DATABASE),
                        config.get(USER),
                        config.get(PASSWORD_FILE).orElse(null),
                        config.get(CA_FILE).orElse(null),
                        config.get(TIMEOUT),
                        config.get(BATCH_DELAY),
                        config.get(SPOOL_SIZE),
                        config.get(RETENTION).orElse(null),
                        config.get(PROCESS_RETENTION).orElse(null),
                        config.get(SERVER_CLUSTER).orElse(null)));
    }

    /** A refusal never repeats the text, which may hold a password. */
    private static String url(Config config, String typed) {
        if (typed.contains("@") || typed.contains("?")) {
            throw config.problem(
                    SiteKeys.CLICKHOUSE_URL,
                    "must hold no login or parameters; set clickhouse.user and clickhouse.password_file");
        }
        if (!isHttpAddress(typed)) {
            throw config.problem(
                    SiteKeys.CLICKHOUSE_URL, "is no HTTP address; write it like http://db.example.org:8123");
        }
        return typed.replaceFirst("/+$", "");
    }

    private static boolean isHttpAddress(String text) {
        try {
            URI url = new URI(text);
            return ("http".equalsIgnoreCase(url.getScheme()) || "https".equalsIgnoreCase(url.getScheme()))
                    && url.getHost() != null
                    && url.getPort() <= 0xffff
                    && url.getFragment() == null;
        } catch (URISyntaxException e) {
            return false;
        }
    }

    private static String name(String name) {
        if (!Sql.isName(name)) {
            throw new IllegalArgumentException(
                    "must be up to 128 letters, digits, dashes and underscores, and start with a letter");
        }
        return name;
    }

    private static Key<Optional<Duration>> retention(String key, String doc) {
        return Key.optionalRetention(key, doc)
                .map(kept -> kept.map(time -> within(time, Duration.ofDays(1), LONGEST_RETENTION, "1d to 18250d")));
    }

    private static Duration within(Duration time, Duration least, Duration most, String range) {
        if (time.compareTo(least) < 0 || time.compareTo(most) > 0) {
            throw new IllegalArgumentException("must be from " + range);
        }
        return time;
    }
}
