package org.jobtally.kernel.cgroup;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cgroup hierarchies under one directory, usually {@code /sys/fs/cgroup}. All its paths are free of symlinks. */
public final class CgroupMounts {
    public static final Path DEFAULT_ROOT = Path.of("/sys/fs/cgroup");

    private static final Set<String> CONTROLLERS = Set.of("memory", "cpuacct", "cpuset", "freezer");

    private final Map<String, Path> v1;
    private final @Nullable Path v2;
    private final MountTable table;

    private CgroupMounts(Map<String, Path> v1, @Nullable Path v2, MountTable table) {
        this.v1 = Collections.unmodifiableMap(v1);
        this.v2 = v2;
        this.table = table;
    }

    /** A directory that is missing or holds no hierarchy gives mounts that are {@link #isEmpty empty}. */
    public static CgroupMounts under(Path root) {
        return under(root, MountTable.read());
    }

    static CgroupMounts under(Path root, MountTable table) {
        Map<String, Path> v1 = new TreeMap<>();
        try {
            if (Files.exists(root.resolve("cgroup.controllers"))) {
                return new CgroupMounts(v1, root.toRealPath(), table);
            }
            try (Stream<Path> entries = Files.list(root)) {
                for (Path entry : entries.filter(Files::isDirectory).toList()) {
                    for (String controller : String.valueOf(entry.getFileName()).split(",", -1)) {
                        if (CONTROLLERS.contains(controller)) {
                            v1.put(controller, entry.toRealPath());
                        }
                    }
                }
            }
            Path hybrid = root.resolve("unified");
            boolean onlyV2 = v1.isEmpty() && Files.exists(hybrid.resolve("cgroup.controllers"));
            return new CgroupMounts(v1, onlyV2 ? hybrid.toRealPath() : null, table);
        } catch (IOException | UncheckedIOException missing) {
            return new CgroupMounts(Map.of(), null, table);
        }
    }

    public boolean isV2() {
        return v2 != null;
    }

    public boolean isEmpty() {
        return v2 == null && v1.isEmpty();
    }

    /** Those of {@code memory}, {@code cpuacct}, {@code cpuset} and {@code freezer} that v1 has here. */
    public Map<String, Path> v1Hierarchies() {
        return v1;
    }

    public Cgroup root() {
        return v2 != null ? Cgroup.v2(v2) : Cgroup.v1(v1);
    }

    /** Null if the process has gone, or is not at or beneath {@link #root} in any hierarchy. */
    public @Nullable Cgroup cgroupOf(long pid) {
        return cgroupOf(Membership.of(pid));
    }

    public @Nullable Cgroup cgroupOf(Membership membership) {
        if (v2 != null) {
            Path directory = table.directory(v2, membership.v2Path());
            return directory == null ? null : Cgroup.v2(directory);
        }
        Map<String, Path> directories = new HashMap<>();
        v1.forEach((controller, top) -> {
            Path directory = table.directory(top, membership.v1Paths().get(controller));
            if (directory != null) {
                directories.put(controller, directory);
            }
        });
        return directories.isEmpty() ? null : Cgroup.v1(directories);
    }
}
