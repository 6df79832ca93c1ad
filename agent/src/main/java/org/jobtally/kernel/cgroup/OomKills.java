package org.jobtally.kernel.cgroup;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jobtally.kernel.Mount;
import org.jobtally.model.Known;
import org.jspecify.annotations.Nullable;

/**
 * Counts the out-of-memory kills in and beneath a cgroup. v1, and v2 mounted with {@code memory_localevents},
 * count a kill only in the victim's own cgroup, so this remembers the counts of those that have been removed.
 */
public final class OomKills {
    private static final boolean LOCAL_EVENTS =
            Mount.readAll().stream().anyMatch(mount -> mount.fileSystem().contains(",memory_localevents"));

    private final Cgroup cgroup;
    private final boolean localEvents;
    private final Map<Path, Long> byDirectory = new HashMap<>();
    private @Nullable Long total;

    public OomKills(Cgroup cgroup) {
        this(cgroup, LOCAL_EVENTS);
    }

    public OomKills(Cgroup cgroup, boolean localEvents) {
        this.cgroup = cgroup;
        this.localEvents = localEvents;
    }

    /** Null if the kernel has never given a count: it has none before Linux 4.13. */
    @Nullable
    public Long count() {
        Path top = cgroup.directory("memory");
        if (cgroup.isV2() && !localEvents) {
            total = Known.larger(total, cgroup.file("memory", "memory.events").number("oom_kill"));
        } else if (top != null) {
            CgroupTree.walk(top).forEach(this::add);
        }
        return total;
    }

    private void add(Path directory) {
        Long kills = KernelFile.read(directory, cgroup.isV2() ? "memory.events" : "memory.oom_control")
                .number("oom_kill");
        if (kills == null) {
            return;
        }
        long known = byDirectory.getOrDefault(directory, 0L);
        long sum = total == null ? 0 : total;
        if (kills > known && (known > 0 || byDirectory.size() < CgroupTree.MAX_CGROUPS)) {
            byDirectory.put(directory, kills);
            sum += kills - known;
        }
        total = sum;
    }
}
