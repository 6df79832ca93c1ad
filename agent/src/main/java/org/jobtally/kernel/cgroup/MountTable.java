package org.jobtally.kernel.cgroup;

import java.nio.file.Path;
import java.util.List;
import org.jobtally.kernel.Mount;
import org.jspecify.annotations.Nullable;

/** The cgroup file systems in {@code /proc/self/mountinfo}. In a container, a mount shows only part of its hierarchy. */
record MountTable(List<Mount> mounts) {
    MountTable {
        mounts = mounts.stream().filter(Mount::isCgroup).toList();
    }

    static MountTable read() {
        return new MountTable(Mount.readAll());
    }

    static MountTable parse(String text) {
        return new MountTable(Mount.parseAll(text));
    }

    /** The directory of a cgroup of the hierarchy that {@code top} is in; null unless it is at or beneath that. */
    @Nullable
    Path directory(Path top, @Nullable String cgroupPath) {
        Path root = Path.of("/");
        Path point = top;
        for (Mount candidate : mounts) {
            // A later mount hides an earlier one.
            if (top.startsWith(candidate.point())) {
                root = candidate.root();
                point = candidate.point();
            }
        }
        Path cgroup = cgroupPath == null ? null : Mount.absolutePath(cgroupPath);
        // A cgroup outside the reader's cgroup namespace begins with "/..".
        if (cgroup == null || !cgroup.equals(cgroup.normalize()) || !cgroup.startsWith(root)) {
            return null;
        }
        Path directory = point.resolve(root.relativize(cgroup));
        return directory.startsWith(top) ? directory : null;
    }
}
