package org.jobtally.model.merge;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.GpuUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.Usage;

/** Makes one record a node out of the records of one attempt. */
final class Nodes {
    /** {@code n2} before {@code n10}. */
    private static final Comparator<String> BY_NAME =
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

    private static final int MAX_BUCKETS = 512;

    private Nodes() {}

    /** In the order of their names. A job that ran out of memory had none to spare, so none of its nodes has waste. */
    static List<NodeRecord> of(List<NodeRecord> records) {
        Map<String, List<NodeRecord>> byNode = new TreeMap<>(BY_NAME);
        records.stream()
                .sorted(Comparator.comparing(NodeRecord::start))
                .forEach(record -> byNode.computeIfAbsent(record.node(), unused -> new ArrayList<>())
                        .add(record));
        Stream<NodeRecord> nodes =
                withScriptsRequest(byNode.values().stream().map(Nodes::join).toList());
        return (ranOutOfMemory(records) ? nodes.map(Nodes::withoutWaste) : nodes).toList();
    }

    static boolean ranOutOfMemory(List<NodeRecord> records) {
        return records.stream().anyMatch(record -> record.outcome() == Outcome.OUT_OF_MEMORY);
    }

    static boolean ranBatchScript(NodeRecord node) {
        return node.steps().stream().anyMatch(step -> step.step().equals("batch"));
    }

    /**
     * Other nodes than the batch script's know only what their first step asked for. Under {@code mpirun} that is one
     * task a node, however many ranks it starts.
     */
    private static Stream<NodeRecord> withScriptsRequest(List<NodeRecord> nodes) {
        NodeRecord script =
                nodes.stream().filter(Nodes::ranBatchScript).findFirst().orElse(null);
        return nodes.stream().map(node -> script == null || ranBatchScript(node) ? node : askingLike(script, node));
    }

    private static NodeRecord askingLike(NodeRecord script, NodeRecord node) {
        JobDetails asked = script.details();
        Integer tasks = asked.tasks();
        Integer scriptCpus = script.cpu().allocated();
        Integer cpus = node.cpu().allocated();
        if (tasks != null && cpus != null && scriptCpus != null && scriptCpus > 0) {
            tasks = (int) Math.max(1, (long) tasks * cpus / scriptCpus);
        }
        return node.withDetails(node.details()
                .with(Fact.TASKS, tasks)
                .with(Fact.CPUS_PER_TASK, asked.cpusPerTask())
                .with(Fact.MEM_PER_CPU_BYTES, asked.memPerCpuBytes()));
    }

    /** A node can have a record for each step: Slurm may remove the job's cgroup there between steps. */
    private static NodeRecord join(List<NodeRecord> stretches) {
        NodeRecord last = stretches.get(stretches.size() - 1);
        if (stretches.size() == 1) {
            return last;
        }
        Outcome outcome = ranOutOfMemory(stretches) ? Outcome.OUT_OF_MEMORY : last.outcome();
        Usage usage = Totals.OVER_TIME.usage(stretches, NodeRecord::usage);
        List<GpuUse> gpus = GpuUse.overTime(stretches);
        if (gpus != null) {
            // Each stretch may have used other GPUs.
            Usage ofGpus = Totals.ACROSS_NODES.usage(gpus, GpuUse::usage);
            usage = usage.with(Figure.GPUS_USED, ofGpus.get(Figure.GPUS_USED))
                    .atLeast(Figure.GPUS_ALLOCATED, gpus.size());
        }
        return new NodeRecord(
                last.format(),
                Totals.identity(last, stretches),
                last.node(),
                last.cpuset(),
                last.details(),
                new Lifetime(
                        last.state(),
                        outcome,
                        last.exitCode(),
                        stretches.get(0).start(),
                        last.end(),
                        Merge.elapsedSecondsOf(stretches)),
                Totals.gaps(stretches),
                usage,
                new NodeRecord.Breakdown(
                        Totals.any(stretches, NodeRecord::oomVictim),
                        Commands.merge(stretches, Totals.OVER_TIME),
                        Totals.OVER_TIME.steps(stretches),
                        Timelines.merge(stretches, MAX_BUCKETS),
                        gpus,
                        Causes.exits(stretches)));
    }

    private static NodeRecord withoutWaste(NodeRecord node) {
        if (node.memory().wastedByteSeconds() == null) {
            return node;
        }
        return node.withUsage(node.usage().with(Figure.WASTED_BYTE_SECONDS, 0.0).with(Figure.IDLE_BYTE_SECONDS, 0.0))
                .withCommands(Commands.withoutWaste(node.commands()));
    }
}
