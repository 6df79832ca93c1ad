package org.jobtally.model.merge;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jobtally.model.JobDetails;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.support.RecordShape;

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
        JobDetails details = RecordShape.with(JobDetails.class, node.details(), "tasks", tasks);
        details = RecordShape.with(JobDetails.class, details, "cpusPerTask", asked.cpusPerTask());
        details = RecordShape.with(JobDetails.class, details, "memPerCpuBytes", asked.memPerCpuBytes());
        return node.with("details", details);
    }

    /** A node can have a record for each step: Slurm may remove the job's cgroup there between steps. */
    private static NodeRecord join(List<NodeRecord> stretches) {
        NodeRecord last = stretches.get(stretches.size() - 1);
        if (stretches.size() == 1) {
            return last;
        }
        return new NodeRecord(
                last.format(),
                last.cluster(),
                last.jobId(),
                last.attempt(),
                Totals.any(stretches, NodeRecord::uid),
                Totals.any(stretches, NodeRecord::user),
                last.node(),
                last.cpuset(),
                last.details(),
                last.state(),
                ranOutOfMemory(stretches) ? Outcome.OUT_OF_MEMORY : last.outcome(),
                last.exitCode(),
                stretches.get(0).start(),
                last.end(),
                Merge.elapsedSecondsOf(stretches),
                stretches.stream()
                        .flatMap(record -> record.incompleteReasons().stream())
                        .distinct()
                        .toList(),
                stretches.stream().mapToLong(NodeRecord::lostRecords).sum(),
                stretches.stream().mapToLong(NodeRecord::ambiguousRecords).sum(),
                Totals.sum(stretches, NodeRecord::processes),
                Totals.OVER_TIME.cpu(stretches),
                Totals.OVER_TIME.memory(stretches),
                Totals.activity(stretches, NodeRecord::activity),
                Totals.sum(stretches, NodeRecord::oomKills),
                Totals.any(stretches, NodeRecord::oomVictim),
                Commands.merge(stretches, Totals.OVER_TIME),
                Totals.OVER_TIME.steps(stretches),
                Timelines.merge(stretches, MAX_BUCKETS));
    }

    private static NodeRecord withoutWaste(NodeRecord node) {
        if (node.memory().wastedByteSeconds() == null) {
            return node;
        }
        MemoryUse memory = RecordShape.with(MemoryUse.class, node.memory(), "wastedByteSeconds", 0.0);
        return node.with("memory", RecordShape.with(MemoryUse.class, memory, "idleByteSeconds", 0.0))
                .with("commands", Commands.withoutWaste(node.commands()));
    }
}
