package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jspecify.annotations.Nullable;

/**
 * On a diskless node, files are memory that is charged to their writer and cannot be dropped. So that they cannot push
 * the agent into its cgroup's limit, each kind gets a share of that limit.
 */
public final class MemoryBackedDirectory {
    /** A diskless root is often an overlay, whose upper layer cannot be seen from here. */
    private static final Set<String> FILE_SYSTEMS = Set.of("tmpfs", "ramfs", "rootfs", "overlay");

    static final MemoryBackedDirectory NONE = new MemoryBackedDirectory(null, Long.MAX_VALUE);

    private final @Nullable Cgroup cgroup;
    private final long limitBytes;

    private MemoryBackedDirectory(@Nullable Cgroup cgroup, long limitBytes) {
        this.cgroup = cgroup;
        this.limitBytes = limitBytes;
    }

    /** It bounds nothing if the directory is on a disk, or this process has no memory limit. */
    public static MemoryBackedDirectory of(Path directory) {
        try {
            if (!FILE_SYSTEMS.contains(Files.getFileStore(directory).type())) {
                return NONE;
            }
        } catch (IOException e) {
            // Java finds no mount entry for a bare rootfs, which is memory too.
        }
        Cgroup own = CgroupMounts.under(CgroupMounts.DEFAULT_ROOT)
                .cgroupOf(ProcessHandle.current().pid());
        Long limit = own == null ? null : own.limitBytes();
        return limit == null ? NONE : new MemoryBackedDirectory(own, limit);
    }

    /** The wanted space, or less: at most one in {@code parts} of the memory limit. */
    public long share(long wantedBytes, int parts) {
        return cgroup == null ? wantedBytes : Math.min(wantedBytes, limitBytes / parts);
    }

    /** Running jobs' rows have no total of their own. They stop once all files take a third of the limit. */
    boolean isFull() {
        return cgroup != null && cgroup.file("memory", "memory.stat").sum("shmem", "unevictable") > limitBytes / 3;
    }
}
