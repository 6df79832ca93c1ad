package org.jobtally.cli.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jobtally.kernel.cgroup.CgroupMounts;

/** The cgroup hierarchies, from which come the jobs themselves and their memory peaks. */
final class CgroupChecks {
    private static final String CHECK = "cgroups";

    private CgroupChecks() {}

    static List<Finding> run(Path root) throws IOException {
        CgroupMounts mounts = CgroupMounts.under(root);
        if (mounts.isEmpty()) {
            return List.of(Finding.failed(
                    CHECK,
                    "no hierarchy is mounted under " + root + ", so no scheduler's job can be found",
                    "mount the host's cgroups there, or set cgroup_root"));
        }
        Set<String> controllers =
                mounts.isV2() ? v2Controllers(root) : mounts.v1Hierarchies().keySet();
        String found = (mounts.isV2() ? "v2" : "v1") + " under " + root;
        if (!controllers.contains("memory")) {
            return List.of(Finding.warning(
                    CHECK,
                    found + " has no memory controller, so peaks come from the processes alone",
                    "boot without cgroup_disable=memory, and mount the controller"));
        }
        if (!controllers.contains("cpuset")) {
            return List.of(Finding.warning(
                    CHECK, found + " has no cpuset controller, so jobs' CPUs are unknown", "mount the controller"));
        }
        if (mounts.isV2() && lacksMemoryPeak(root)) {
            return List.of(Finding.warning(
                    CHECK,
                    found + " has no memory.peak, so peaks and advice err higher",
                    "use Linux 5.19 or later, or cgroup v1"));
        }
        return List.of(Finding.ok(CHECK, found + ", with memory and cpuset"));
    }

    /** The root has no such files, so its children tell. */
    private static boolean lacksMemoryPeak(Path root) throws IOException {
        try (Stream<Path> children = Files.list(root)) {
            return children.anyMatch(child ->
                    Files.exists(child.resolve("memory.current")) && !Files.exists(child.resolve("memory.peak")));
        }
    }

    private static Set<String> v2Controllers(Path root) throws IOException {
        Path unified = root.resolve("cgroup.controllers");
        Path list = Files.exists(unified) ? unified : root.resolve("unified/cgroup.controllers");
        return Set.copyOf(List.of(Files.readString(list).strip().split(" ", -1)));
    }
}
