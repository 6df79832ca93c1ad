package org.jobtally.scheduler;

import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jspecify.annotations.Nullable;

/** Lists the processes in a step's cgroups, and tells Slurm's own from the user's. */
final class StepProcesses {
    static final String STEP_DAEMON = "slurmstepd";

    private static final int MAX_HOOK_PROCESSES = 4096;

    private final Cgroup cgroup;
    private final @Nullable StepDirectories directories;
    private final Set<Integer> hookProcesses = new HashSet<>();

    /** With no directories, the step is the whole job of another scheduler. */
    StepProcesses(Cgroup cgroup, @Nullable StepDirectories directories) {
        this.cgroup = cgroup;
        this.directories = directories;
    }

    static boolean isStepDaemon(ProcessSample process) {
        return process.uid() == 0 && process.name().equals(STEP_DAEMON);
    }

    /** The processes in one directory and beneath it, in any version of cgroups. */
    static int[] beneath(Path directory) {
        return Cgroup.v2(directory).pids();
    }

    /** Every process at or beneath a cgroup, in any of its hierarchies. */
    static IntStream anywhereIn(Cgroup cgroup) {
        return cgroup.directories().stream()
                .flatMapToInt(directory -> IntStream.of(beneath(directory)))
                .distinct();
    }

    /** Those outside the tasks' directories, in ascending order. On cgroup v1 some hierarchies have none of these. */
    int[] outsideTasks() {
        Stream<Cgroup> levels = cgroup.isV2()
                ? Stream.of(cgroup, cgroup.child("slurm"), cgroup.child("user"))
                : cgroup.directories().stream().map(Cgroup::v2);
        return (directories == null
                        ? IntStream.of(cgroup.pids())
                        : levels.flatMapToInt(level -> IntStream.of(level.ownPids())))
                .distinct()
                .sorted()
                .toArray();
    }

    void hookProcess(int pid) {
        if (hookProcesses.size() >= MAX_HOOK_PROCESSES) {
            hookProcesses.clear();
        }
        hookProcesses.add(pid);
    }

    /** The user's live processes, found lazily. Task epilogs run outside the tasks' directories. */
    IntStream ofUser() {
        List<Path> tasks = directories == null || isExtern()
                ? List.of()
                : directories.tasks().stream()
                        .filter(task -> task.number() != null)
                        .map(StepDirectories.Task::path)
                        .toList();
        IntStream all = tasks.isEmpty()
                ? IntStream.of(cgroup.pids())
                : tasks.stream().flatMapToInt(task -> IntStream.of(beneath(task)));
        return all.filter(pid -> {
            ProcessSample process = hookProcesses.contains(pid) ? null : ProcFiles.SYSTEM.sample(pid);
            // The extern step holds a placeholder of root's.
            return process != null
                    && !(process.uid() == 0 && isExtern())
                    && !(tasks.isEmpty() && isStepDaemon(process));
        });
    }

    boolean isExtern() {
        return directories != null && directories.name().equals(StepDirectories.EXTERN);
    }
}
