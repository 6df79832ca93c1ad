package org.jobtally.support.config;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The keys that several parts and commands share. */
public final class SiteKeys {
    public static final Key<Path> STATE_DIR =
            Key.path("state_dir", "/var/lib/jobtally", "Where this node's records and checkpoints are kept.");
    public static final Key<Path> SOCKET =
            Key.path("socket", "/run/jobtally/jobtally.sock", "The unix socket for hooks and reading commands.");
    public static final Key<Optional<ListenAddress>> LISTEN = Key.text(
                    "listen", "127.0.0.1:9877", "The address of /metrics and /healthz, or \"off\".")
            .map(ListenAddress::parse);
    public static final Key<Path> CGROUP_ROOT =
            Key.path("cgroup_root", "/sys/fs/cgroup", "Where the cgroup hierarchies are mounted.");
    public static final Key<Optional<Path>> ARCHIVE_DIR =
            Key.optionalPath("archive_dir", "A directory that all nodes share, to which finished records are copied.");
    public static final Key<Optional<String>> CLICKHOUSE_URL =
            Key.optionalText("clickhouse_url", "The HTTP or HTTPS address of a ClickHouse server.");
    public static final Key<Optional<String>> NODE = name("node", "This node's name. By default, the short host name.");
    public static final Key<Optional<String>> CLUSTER =
            name("cluster", "The cluster's name. By default, the scheduler's name for it.");
    public static final Key<Optional<String>> ADMIN_GROUP =
            Key.optionalText("admin_group", "A group, by name or number, whose members see every user's jobs.");
    public static final Key<Boolean> COLLECT =
            Key.flag("collect", true, "False on a login node: the agent accounts no jobs and only answers queries.");
    public static final Key<Long> MEMORY_FLOOR =
            Key.size("advice.memory_floor", "256M", "The least memory that any advice asks for.");

    public static final List<Key<?>> KEYS = List.of(
            STATE_DIR,
            SOCKET,
            LISTEN,
            CGROUP_ROOT,
            ARCHIVE_DIR,
            CLICKHOUSE_URL,
            NODE,
            CLUSTER,
            ADMIN_GROUP,
            COLLECT,
            MEMORY_FLOOR);

    private SiteKeys() {}

    /** The configured name of this node, or its host name up to the first dot. It asks no name server. */
    public static String node(Config config) {
        return config.get(NODE).orElseGet(() -> {
            try {
                return Files.readAllLines(Path.of("/proc/sys/kernel/hostname"))
                        .get(0)
                        .split("\\.", 2)[0];
            } catch (IOException e) {
                throw config.problem(NODE, "must be set, since the host name cannot be read: " + e);
            }
        });
    }

    /** These names become parts of file names. */
    private static Key<Optional<String>> name(String key, String doc) {
        return Key.optionalText(key, doc).map(name -> {
            if (name.isPresent() && !name.get().matches("\\w[\\w.-]{0,63}")) {
                throw new IllegalArgumentException("must be up to 64 letters, digits, dots, dashes and underscores");
            }
            return name;
        });
    }
}
