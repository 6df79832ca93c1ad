package org.jobtally.report.tasks;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jobtally.collect.LiveProcess;
import org.jobtally.collect.LiveTasks;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.TaskRow;
import org.jspecify.annotations.Nullable;

/** Adds up a job's live processes by task, by step and for the node. */
public final class TaskRows {
    /** Named steps first, as Slurm starts them, then by number. */
    private static final Comparator<String> STEP_ORDER = Comparator.<String, Boolean>comparing(
                    step -> step.matches("\\d+"))
            .thenComparing(String::length)
            .thenComparing(Comparator.naturalOrder());

    private TaskRows() {}

    /** Looks at a job's processes for half a second. From any thread. */
    public static CompletableFuture<List<TaskRow>> of(TrackedJob job) {
        return job.liveTasks().thenApply(live -> of(job.facts().jobId, job.facts().node, live, Instant.now()));
    }

    /** Each step's tasks are followed by its total. Processes in no task count in the totals alone. */
    public static List<TaskRow> of(String jobId, String node, LiveTasks live, Instant sampledAt) {
        Map<String, List<LiveProcess>> byStep = new TreeMap<>(STEP_ORDER);
        live.processes()
                .forEach(process -> byStep.computeIfAbsent(
                                Objects.requireNonNullElse(process.step(), ""), unused -> new ArrayList<>())
                        .add(process));
        Sum sum = new Sum(jobId, node, live, sampledAt);
        List<TaskRow> rows = new ArrayList<>();
        byStep.forEach((step, inStep) -> {
            if (step.isEmpty()) {
                return;
            }
            Map<Integer, List<LiveProcess>> byTask = new TreeMap<>();
            for (LiveProcess process : inStep) {
                if (process.task() != null) {
                    byTask.computeIfAbsent(process.task(), unused -> new ArrayList<>())
                            .add(process);
                }
            }
            byTask.forEach((task, inTask) -> rows.add(sum.of(TaskRow.Level.TASK, step, task, inTask)));
            rows.add(sum.of(TaskRow.Level.STEP, step, null, inStep));
        });
        rows.add(sum.of(TaskRow.Level.NODE, null, null, live.processes()));
        return rows;
    }

    /** The process that the task's others descend from; of several, the first started, going by pid. */
    private static @Nullable LiveProcess leaderOf(List<LiveProcess> processes) {
        Set<Integer> pids = new HashSet<>();
        processes.forEach(process -> pids.add(process.pid()));
        return processes.stream()
                .filter(process -> !pids.contains(process.ppid()))
                .min(Comparator.comparingInt(LiveProcess::pid))
                .orElse(null);
    }

    private record Sum(String jobId, String node, LiveTasks live, Instant sampledAt) {
        TaskRow of(TaskRow.Level level, @Nullable String step, @Nullable Integer task, List<LiveProcess> processes) {
            LiveProcess leader = level == TaskRow.Level.TASK ? leaderOf(processes) : null;
            return new TaskRow(
                    level,
                    jobId,
                    node,
                    step,
                    task,
                    leader == null ? null : Integer.valueOf(leader.pid()),
                    leader == null ? null : leader.command(),
                    new TaskRow.Use(
                            processes.size(),
                            processes.stream().mapToLong(LiveProcess::rssBytes).sum(),
                            processes.stream().mapToLong(LiveProcess::vmBytes).sum(),
                            processes.stream()
                                    .mapToLong(LiveProcess::peakRssBytes)
                                    .sum(),
                            processes.stream().mapToLong(LiveProcess::cpuNanos).sum() / 1e9,
                            processes.stream()
                                    .map(LiveProcess::gpuMemoryBytes)
                                    .filter(Objects::nonNull)
                                    .reduce(Long::sum)
                                    .orElse(null)),
                    sampledAt,
                    load(step, task, processes),
                    new TaskRow.Names(
                            live.jobName(),
                            leader == null ? null : leader.script(),
                            processes.stream()
                                    .max(Comparator.comparingLong(LiveProcess::ownRssBytes))
                                    .map(most -> most.command() + (most.script() == null ? "" : " " + most.script()))
                                    .orElse(null)));
        }

        private TaskRow.Load load(@Nullable String step, @Nullable Integer task, List<LiveProcess> processes) {
            Long limitBytes = Stream.of(
                            live.limitBytes(),
                            step == null ? null : live.stepLimitBytes().get(step))
                    .filter(bytes -> bytes != null && bytes > 0)
                    .min(Comparator.naturalOrder())
                    .orElse(null);
            double bytes =
                    processes.stream().mapToDouble(LiveProcess::ownRssBytes).sum();
            List<LiveTasks.Load> loads = live.loads();
            return new TaskRow.Load(
                    limitBytes,
                    limitBytes == null ? null : rounded(bytes / limitBytes),
                    loads == null
                            ? null
                            : rounded(loads.stream()
                                    .filter(load -> (step == null || step.equals(load.step()))
                                            && (task == null || task == load.task()))
                                    .mapToDouble(LiveTasks.Load::busyCpus)
                                    .sum()));
        }

        private static Double rounded(double value) {
            return Math.round(value * 1000) / 1000.0;
        }
    }
}
