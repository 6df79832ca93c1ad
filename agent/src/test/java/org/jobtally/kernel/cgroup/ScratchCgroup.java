package org.jobtally.kernel.cgroup;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** A real cgroup beneath the caller's own. On v2 the caller must be in the root cgroup, as in the guest. */
public record ScratchCgroup(Cgroup cgroup) implements AutoCloseable {

    public static ScratchCgroup make(String name) throws IOException {
        Cgroup own = CgroupMounts.under(CgroupMounts.DEFAULT_ROOT)
                .cgroupOf(ProcessHandle.current().pid());
        if (own.isV2()) {
            Files.writeString(own.directory("memory").resolve("cgroup.subtree_control"), "+memory");
        } else {
            own = Cgroup.v1(Map.of("memory", own.directory("memory"), "cpuacct", own.directory("cpuacct")));
        }
        return make(own.child("jobtally-test-" + ProcessHandle.current().pid() + "-" + name));
    }

    public static ScratchCgroup make(Cgroup cgroup) throws IOException {
        for (Path directory : cgroup.directories()) {
            Files.createDirectory(directory);
        }
        return new ScratchCgroup(cgroup);
    }

    public void limit(long mebibytes) throws IOException {
        Path memory = cgroup.directory("memory");
        Files.writeString(memory.resolve(cgroup.isV2() ? "memory.max" : "memory.limit_in_bytes"), mebibytes + "M");
        allowSwap(false);
    }

    public void allowSwap(boolean allowed) throws IOException {
        Path setting = cgroup.directory("memory").resolve(cgroup.isV2() ? "memory.swap.max" : "memory.swappiness");
        if (Files.exists(setting)) {
            Files.writeString(setting, !allowed ? "0" : cgroup.isV2() ? "max" : "60");
        }
    }

    /** A shell that moves itself into this cgroup, and then runs the script. */
    public ProcessBuilder shell(String script) {
        StringBuilder join = new StringBuilder("set -e\n");
        cgroup.directories().forEach(directory -> join.append("echo $$ >'" + directory + "/cgroup.procs'\n"));
        return new ProcessBuilder("sh", "-c", join + script);
    }

    @Override
    public void close() throws IOException {
        for (Path directory : cgroup.directories()) {
            Files.deleteIfExists(directory);
        }
    }
}
