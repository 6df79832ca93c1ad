package org.jobtally.cli.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Chooses where a run's cgroup goes on v2. A cgroup that has processes cannot give its children the memory controller,
 * and ours has at least this one. So the job goes beside it, under the nearest ancestor that can, unless that would
 * take the command out of a scheduler's job or from under a limit. Then it goes beneath, and has no memory figures.
 */
final class UnifiedPlacement {
    private static final Pattern SCHEDULER = Pattern.compile(
            "job[_.].*|.*slurm.*|pbs_jobs.*|ocs\\d*[-.].*|(imp-)?shell-\\d+-.*|.*condor.*|lsf.*|kubepods.*"
                    + "|(docker|libpod|cri-containerd|crio)(-.*)?|lxc.*");

    /** The content of each file while it limits nothing. */
    private static final Map<String, Pattern> UNLIMITED = Map.of(
            "memory.max", Pattern.compile("max"),
            "memory.high", Pattern.compile("max"),
            "memory.swap.max", Pattern.compile("max"),
            "cpu.max", Pattern.compile("max \\d+"),
            "cpuset.cpus", Pattern.compile(""),
            "cpuset.mems", Pattern.compile(""),
            "io.max", Pattern.compile(""));

    private UnifiedPlacement() {}

    /** The cgroup under which to make the job's. It may switch the memory controller on there. */
    static Path parentFor(Path own, Path root) {
        for (Path name : root.relativize(own)) {
            if (SCHEDULER.matcher(name.toString()).matches()) {
                return own;
            }
        }
        for (Path at = own; at != null && at.startsWith(root); at = at.getParent()) {
            if (givesMemory(at)) {
                return at;
            }
            if (limits(at)) {
                break;
            }
        }
        return own;
    }

    /** systemd caps the processes of nearly every session, so that one limit is copied and does not bar the way. */
    static void carryLimits(Path own, Path job) throws IOException {
        long lowest = Long.MAX_VALUE;
        for (Path left = own; left != null && !job.startsWith(left); left = left.getParent()) {
            String limit = text(left, "pids.max");
            if (limit.matches("\\d{1,18}")) {
                lowest = Math.min(lowest, Long.parseLong(limit));
            }
        }
        if (lowest != Long.MAX_VALUE) {
            Files.writeString(job.resolve("pids.max"), Long.toString(lowest), StandardOpenOption.WRITE);
        }
    }

    private static boolean givesMemory(Path cgroup) {
        if (List.of(text(cgroup, "cgroup.subtree_control").split(" ", -1)).contains("memory")) {
            return true;
        }
        try {
            Files.writeString(cgroup.resolve("cgroup.subtree_control"), "+memory", StandardOpenOption.WRITE);
            return true;
        } catch (IOException populatedOrNotOurs) {
            return false;
        }
    }

    private static boolean limits(Path cgroup) {
        return UNLIMITED.entrySet().stream().anyMatch(file -> {
            String value = text(cgroup, file.getKey());
            return !value.isEmpty() && !file.getValue().matcher(value).matches();
        });
    }

    private static String text(Path cgroup, String file) {
        try {
            return Files.readString(cgroup.resolve(file)).strip();
        } catch (IOException controllerIsOff) {
            return "";
        }
    }
}
