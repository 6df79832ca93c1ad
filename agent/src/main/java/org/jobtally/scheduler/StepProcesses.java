package org.jobtally.scheduler;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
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

    /** The processes of one task, or with no task those outside the tasks' directories. */
    @SuppressWarnings("ArrayRecordComponent")
    record Listed(@Nullable Integer task, int[] pids) {}

    /** Null for a process that has ended. It cannot hang. */
    static @Nullable ProcessStatus alive(int pid) {
        ProcessStatus status = ProcFiles.SYSTEM.status(pid);
        return status != null && status.isAlive() ? status : null;
    }

    static boolean isStepDaemon(ProcessStatus process) {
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

    /** Lists every process, on any thread. */
    Callable<List<Listed>> lister() {
        List<StepDirectories.Task> tasks = tasks();
        return () -> {
            Path hierarchy = cgroup.directories().stream()
                    .filter(Files::isDirectory)
                    .findFirst()
                    .orElse(Path.of("/"));
            return Stream.concat(
                            Stream.of(new Listed(null, outsideTasks())),
                            tasks.stream()
                                    .filter(task -> task.path().startsWith(hierarchy))
                                    .map(task -> new Listed(task.number(), beneath(task.path()))))
                    .toList();
        };
    }

    boolean hasNumberedTasks() {
        return tasks().stream().anyMatch(task -> task.number() != null);
    }

    /** On cgroup v1 a task's memory kills are counted only in its own directory, and go with it. */
    boolean stillCountKills(int mostTaskDirectories) {
        return cgroup.isV2()
                || (mostTaskDirectories > 0
                        && tasks().stream()
                                        .filter(task -> Files.isDirectory(task.path()))
                                        .count()
                                == mostTaskDirectories);
    }

    boolean areFrozen() {
        return cgroup.isV2()
                ? cgroup.child("user").file("freezer", "cgroup.freeze").text().startsWith("1")
                : cgroup.file("freezer", "freezer.state").text().startsWith("F");
    }

    void hookProcess(int pid) {
        if (hookProcesses.size() >= MAX_HOOK_PROCESSES) {
            hookProcesses.clear();
        }
        hookProcesses.add(pid);
    }

    /** The user's live processes, found lazily. Task epilogs run outside the tasks' directories. */
    IntStream ofUser() {
        List<Path> tasks = isExtern()
                ? List.of()
                : tasks().stream()
                        .filter(task -> task.number() != null)
                        .map(StepDirectories.Task::path)
                        .toList();
        IntStream all = tasks.isEmpty()
                ? IntStream.of(cgroup.pids())
                : tasks.stream().flatMapToInt(task -> IntStream.of(beneath(task)));
        return all.filter(pid -> {
            ProcessStatus process = hookProcesses.contains(pid) ? null : alive(pid);
            // The extern step holds a placeholder of root's.
            return process != null
                    && !(process.uid() == 0 && isExtern())
                    && !(tasks.isEmpty() && isStepDaemon(process));
        });
    }

    private List<StepDirectories.Task> tasks() {
        return directories == null ? List.of() : directories.tasks();
    }

    private boolean isExtern() {
        return directories != null && directories.name().equals(StepDirectories.EXTERN);
    }
}
