package org.jobtally.model.merge;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jobtally.model.Gaps;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.State;
import org.jobtally.model.Usage;
import org.jobtally.model.advice.Advice;
import org.jobtally.model.advice.Advisor;
import org.jobtally.model.advice.Evidence;
import org.jobtally.model.advice.Reason;
import org.jobtally.support.Amounts;
import org.jspecify.annotations.Nullable;

/** Merges the records of one attempt of one job. */
public final class Merge {
    private static final int MAX_BUCKETS = 256;
    private static final int MAX_REASONS = 20;
    private static final int MAX_NAMED_NODES = 5;

    private final List<NodeRecord> nodes;
    private final List<String> problems;
    private final List<String> listedNodes;
    private final int expectedNodes;

    Merge(List<NodeRecord> records, List<String> problems) {
        this.nodes = Nodes.of(records);
        this.problems = problems;
        String nodeList = Totals.any(nodes, node -> node.details().nodeList());
        this.listedNodes = nodeList == null ? List.of() : HostList.expand(nodeList);
        int counted = nodes.stream()
                .mapToInt(node -> Objects.requireNonNullElse(node.details().nodeCount(), listedNodes.size()))
                .max()
                .orElseThrow();
        this.expectedNodes = Math.max(nodes.size(), counted);
    }

    public static JobReport of(List<NodeRecord> records) {
        return of(records, List.of());
    }

    /** {@code problems} name records that could not be read, and make the report incomplete. */
    public static JobReport of(List<NodeRecord> records, List<String> problems) {
        return new Merge(records, problems).report(null);
    }

    public static Evidence evidenceOf(List<NodeRecord> records) {
        return new Merge(records, List.of()).evidence();
    }

    /** One node's own view, in which the job's other nodes and tasks are not missing but give cause to withhold advice. */
    public static JobReport ofOneNode(NodeRecord record) {
        Merge merge = new Merge(List.of(record), List.of());
        String array = record.details().arrayJobId();
        if (merge.expectedNodes > 1) {
            Reason reason = Reason.Kind.ONE_NODE.of(merge.expectedNodes).about(record.jobId());
            return merge.report(record.incompleteReasons(), List.of(), Advice.withheld(reason));
        }
        return merge.report(
                array != null && Advisor.arraySize(record) > 1
                        ? Reason.Kind.ONE_TASK.reason().about(array)
                        : null);
    }

    /** @param absent why a job that belongs with this one may be missing; null if none is */
    JobReport report(@Nullable Reason absent) {
        List<String> missing = missingNodes();
        return report(reasons(missing), missing, Advisor.of(List.of(evidence()), absent));
    }

    Evidence evidence() {
        NodeRecord lead = lead();
        String id = JobId.displayOf(lead.jobId(), lead.details());
        return new Evidence(id, nodes, outcome(), nodes.size() < expectedNodes, !problems.isEmpty());
    }

    private JobReport report(List<String> reasons, List<String> missing, Advice advice) {
        NodeRecord lead = lead();
        JobDetails details = nodes.stream().map(NodeRecord::details).reduce(lead.details(), JobDetails::orElse);
        List<NodeRecord> running =
                nodes.stream().filter(node -> node.state() == State.RUNNING).toList();
        Instant sampledAt = running.isEmpty()
                ? Collections.max(nodes.stream().map(NodeRecord::sampledAt).toList())
                : Collections.min(running.stream().map(NodeRecord::sampledAt).toList());
        long lostRecords = nodes.stream().mapToLong(NodeRecord::lostRecords).sum();
        Gaps gaps = new Gaps(
                reasons,
                lostRecords,
                nodes.stream().mapToLong(NodeRecord::ambiguousRecords).sum());
        Instant end = running.isEmpty() ? sampledAt : null;
        Lifetime lifetime =
                new Lifetime(state(), outcome(), lead.exitCode(), startOf(nodes), end, elapsedSecondsOf(nodes));
        return new JobReport(
                JobReport.SCHEMA,
                Totals.identity(lead, nodes),
                new JobReport.Labels(JobId.displayOf(lead.jobId(), details), details),
                lifetime,
                new JobReport.Reporting(sampledAt, reasons.isEmpty(), gaps, nodes.size(), expectedNodes, missing),
                details.wholeNode(),
                Totals.ACROSS_NODES.usage(nodes, NodeRecord::usage),
                Totals.any(nodes, NodeRecord::oomVictim),
                Commands.merge(nodes, Totals.ACROSS_NODES),
                new JobReport.Assessment(
                        Causes.program(nodes, lifetime), Causes.failures(nodes), advice, Imbalance.of(nodes)),
                new JobReport.Parts(
                        Totals.ACROSS_NODES.steps(nodes),
                        nodes.stream().map(Merge::node).toList(),
                        Timelines.merge(nodes, MAX_BUCKETS)));
    }

    private static JobReport.Node node(NodeRecord node) {
        return new JobReport.Node(
                node.node(),
                node.cpuset(),
                node.lifetime(),
                node.sampledAt(),
                node.complete(),
                node.gaps(),
                Usage.acrossNodes(List.of(node.usage())),
                node.commands(),
                node.steps(),
                node.breakdown().gpus());
    }

    /** The node that ran the batch script, or else the first. */
    private NodeRecord lead() {
        return nodes.stream().filter(Nodes::ranBatchScript).findFirst().orElse(nodes.get(0));
    }

    private State state() {
        return nodes.stream().anyMatch(node -> node.state() == State.RUNNING) ? State.RUNNING : State.ENDED;
    }

    /** The batch script's, as for the scheduler; with no script, the worst of any node. */
    private @Nullable Outcome outcome() {
        if (Nodes.ranOutOfMemory(nodes)) {
            return Outcome.OUT_OF_MEMORY;
        }
        if (state() == State.RUNNING) {
            return null;
        }
        NodeRecord lead = lead();
        return Nodes.ranBatchScript(lead) && lead.outcome() != null
                ? lead.outcome()
                : nodes.stream()
                        .map(NodeRecord::outcome)
                        .filter(Objects::nonNull)
                        .max(Comparator.naturalOrder())
                        .orElse(null);
    }

    /** Empty where the agents name their nodes otherwise than the scheduler's list does. */
    private List<String> missingNodes() {
        Set<String> missing = new LinkedHashSet<>(listedNodes);
        nodes.forEach(node -> missing.remove(node.node()));
        return missing.size() == expectedNodes - nodes.size() ? List.copyOf(missing) : List.of();
    }

    private List<String> reasons(List<String> missing) {
        List<String> reasons = new ArrayList<>();
        if (nodes.size() < expectedNodes) {
            reasons.add(nodes.size() + " of " + expectedNodes + " nodes reported"
                    + (missing.isEmpty() ? "" : "; no record from " + some(missing)));
        }
        reasons.addAll(problems);
        Map<String, List<String>> nodesByReason = new LinkedHashMap<>();
        for (NodeRecord node : nodes) {
            for (String reason : node.incompleteReasons()) {
                nodesByReason
                        .computeIfAbsent(reason, unused -> new ArrayList<>())
                        .add(node.node());
            }
        }
        nodesByReason.forEach((reason, where) -> reasons.add(expectedNodes > 1 ? some(where) + ": " + reason : reason));
        if (reasons.size() > MAX_REASONS) {
            List<String> rest = reasons.subList(MAX_REASONS, reasons.size());
            String more = "and " + Amounts.count(rest.size(), "more reason");
            rest.clear();
            reasons.add(more);
        }
        return List.copyOf(reasons);
    }

    private static String some(List<String> names) {
        return names.size() <= MAX_NAMED_NODES
                ? String.join(", ", names)
                : String.join(", ", names.subList(0, MAX_NAMED_NODES)) + " and "
                        + Amounts.count(names.size() - MAX_NAMED_NODES) + " more";
    }

    static Instant startOf(List<NodeRecord> records) {
        return Collections.min(records.stream().map(NodeRecord::start).toList());
    }

    /** By the records' elapsed times and not their ends, which a stepped clock would move. */
    static double elapsedSecondsOf(List<NodeRecord> records) {
        Instant start = startOf(records);
        return records.stream()
                .mapToDouble(record -> secondsBetween(start, record.start()) + record.elapsedSeconds())
                .max()
                .orElseThrow();
    }

    static double secondsBetween(Instant from, Instant to) {
        Duration between = Duration.between(from, to);
        return between.toSeconds() + between.toNanosPart() / 1e9;
    }
}
