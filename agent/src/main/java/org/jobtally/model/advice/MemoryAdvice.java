package org.jobtally.model.advice;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.StepUse;
import org.jobtally.model.advice.Reason.Kind;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/**
 * The memory to ask for.
 *
 * @param bytes for each node; null to keep the request
 * @param perCpuBytes set where the job asked that way
 * @param steps the steps' own requests that should change
 * @param needsSteps {@code bytes} is too little for the steps to start unless they change too
 * @param reason for the advice, or for giving none
 */
public record MemoryAdvice(
        @Nullable Long bytes, @Nullable Long perCpuBytes, List<StepRequest> steps, boolean needsSteps, Reason reason) {

    static final double MARGIN = 1.2;

    private static final double FITTING_SHARE = 0.7;
    /** A job that fitted is not told to ask for more than this many times as much, just to fit other placements. */
    private static final double MOST_RAISE = 2;

    /** What a starved job needs is not known, unless its files are. */
    private static final double STARVED_RAISE = 2;

    private static final long WHOLE_GIB_FROM_BYTES = 10_000 * Sizes.MIB;

    /** The steps that asked for {@code requestedBytes} on a node should ask for {@code bytes}. */
    public record StepRequest(List<String> steps, long requestedBytes, long bytes) {}

    /** The least request that is sure to hold the job on a node, and why, whether it is changed or kept. */
    private record Need(NodeRecord node, double bytes, Reason ifChanged, Kind ifKept) {
        double share() {
            return bytes / requestBytes(node);
        }
    }

    /** @param cpusPerTask as advised; null if they stay */
    static MemoryAdvice of(List<NodeRecord> nodes, @Nullable Integer cpusPerTask) {
        if (nodes.stream().anyMatch(ReusedFiles::isStarved)) {
            return forStarved(nodes);
        }
        Reason kept = reasonToKeep(nodes);
        if (kept != null) {
            // Memory that is asked for per CPU would shrink with them.
            return cpusPerTask != null && isPerCpu(nodes)
                    ? asking(nodes, MemoryAdvice::requestBytes, cpusPerTask, Map.of(), Kind.SAME_MEMORY.reason())
                    : keep(kept);
        }
        Map<Long, Long> steps = lowerStepRequests(nodes);
        ToDoubleFunction<NodeRecord> own =
                node -> Math.max(floorBytes(node), MARGIN * need(node).bytes());
        ToDoubleFunction<NodeRecord> reserved = node -> reservedBytes(node, steps);
        if (nodes.stream().anyMatch(node -> reserved.applyAsDouble(node) >= Math.max(1, requestBytes(node)))
                && nodes.stream().allMatch(node -> need(node).share() <= 1)) {
            return keep(Kind.KEEP_FOR_STEP_REQUESTS.reason());
        }
        Need most = Collections.max(nodes.stream().map(MemoryAdvice::need).toList(), Comparator.comparing(Need::bytes));
        Reason reason = most.ifChanged();
        if (highest(nodes, reserved) > roundUp(highest(nodes, own))) {
            reason = Kind.STEP_REQUESTS.reason();
        } else if (MARGIN * most.bytes() < floorBytes(most.node())) {
            reason = Kind.FLOOR.reason();
        } else if (reason.kind() == Kind.PEAK && nodes.size() > 1) {
            reason = Kind.HIGHEST_PEAK.of(reason.figure());
        }
        // Only a step that asks for less than its job is seen to ask, next time too.
        double aboveSteps = steps.isEmpty() ? 0 : Collections.max(steps.values()) + 1.0;
        return asking(
                nodes,
                node -> Math.max(aboveSteps, Math.max(own.applyAsDouble(node), reserved.applyAsDouble(node))),
                cpusPerTask,
                steps,
                reason);
    }

    private static MemoryAdvice forStarved(List<NodeRecord> nodes) {
        Map<Long, Long> steps = new TreeMap<>();
        for (NodeRecord node : nodes) {
            for (StepUse step : Steps.withOwnRequest(node)) {
                if (step.memory().starved()) {
                    double withFiles = MARGIN
                            * requestFor(node, Steps.neededBytes(node, step) + (double) ReusedFiles.roomBytes(node));
                    double bytes = Math.max(withFiles, STARVED_RAISE * (double) Steps.limitBytes(step));
                    steps.merge(Steps.limitBytes(step), roundUp(bytes), Math::max);
                }
            }
        }
        ToDoubleFunction<NodeRecord> needed = node -> Math.max(
                Math.max(floorBytes(node), MARGIN * need(node).bytes()),
                Math.max((double) MemoryKills.limitBytes(node), MARGIN * (double) reservedBytes(node, steps)));
        return asking(nodes, needed, null, steps, Kind.STARVED.reason());
    }

    /** What the node needed, with its steps' own requests as they are. */
    static long leastBytes(NodeRecord node) {
        Reason kept = reasonToKeep(List.of(node));
        return kept != null && kept.kind() == Kind.UNCLEAR_STEP_REQUESTS
                ? requestBytes(node)
                : Math.max((long) need(node).bytes(), reservedBytes(node, Map.of()));
    }

    /** Null if the request should change. */
    private static @Nullable Reason reasonToKeep(List<NodeRecord> nodes) {
        for (NodeRecord node : nodes) {
            // The sum of a job's later steps has only the least of their requests.
            if (Steps.withOwnRequest(node).stream()
                    .anyMatch(step -> cpusCharged(node) > 0 || step.step().equals(CommandUse.OTHER))) {
                return Kind.UNCLEAR_STEP_REQUESTS.reason();
            }
        }
        if (nodes.stream().anyMatch(node -> requestBytes(node) == 0)) {
            return null;
        }
        Need most = Collections.max(nodes.stream().map(MemoryAdvice::need).toList(), Comparator.comparing(Need::share));
        if (most.share() > 1) {
            ToDoubleFunction<NodeRecord> whole = node -> requestFor(node, (double) ReusedFiles.withPeakBytes(node));
            boolean fitted = nodes.stream().allMatch(node -> whole.applyAsDouble(node) <= requestBytes(node));
            return fitted && most.ifKept() == Kind.KEEP_FOR_TASK && (most.share() > MOST_RAISE || mayFit(most.node()))
                    ? Kind.DEPENDS_ON_PLACEMENT.of((double) roundUp(MARGIN * highest(nodes, whole)))
                    : null;
        }
        // Nodes get unequal memory for their unequal CPUs, but jobs that asked unequally need one request.
        ToDoubleFunction<NodeRecord> asked =
                node -> (double) requestBytes(node) / (isPerCpu(List.of(node)) ? cpusCharged(node) : 1);
        if (nodes.stream().map(NodeRecord::jobId).distinct().count() > 1
                && nodes.stream().mapToDouble(asked).distinct().count() > 1) {
            return null;
        }
        if (most.share() >= FITTING_SHARE) {
            return most.ifKept().of(most.share());
        }
        return nodes.stream().allMatch(node -> MARGIN * FITTING_SHARE * requestBytes(node) <= floorBytes(node))
                ? Kind.KEEP_FLOOR.reason()
                : null;
    }

    /** The request under which the site lets a job use that much. */
    static double requestFor(NodeRecord node, double bytes) {
        Integer percent = node.details().get(Fact.ALLOWED_RAM_PERCENT);
        return percent == null || percent < 1 ? bytes : bytes * 100 / percent;
    }

    private static Need need(NodeRecord node) {
        Need use = use(node);
        return new Need(node, requestFor(node, use.bytes()), use.ifChanged(), use.ifKept());
    }

    /**
     * Asked per CPU, each step must fit its own CPUs' part of the request, and so must each task: next time it may have
     * a node to itself.
     */
    private static Need use(NodeRecord node) {
        Need need = wholeNeed(node);
        if (cpusCharged(node) == 0) {
            return need;
        }
        for (StepUse step : Steps.limited(node)) {
            double stepBytes = withFilesBytes(node, step);
            double bytes = stepBytes * requestBytes(node) / Steps.limitBytes(step);
            boolean loose = Steps.mayHoldCache(node, step)
                    && Steps.neededBytes(node, step)
                            > MARGIN * Objects.requireNonNullElse(step.memory().peakRssBytes(), 0L);
            if (bytes > need.bytes()) {
                need = new Need(
                        node, bytes, Kind.FULLEST_STEP.reason(), loose ? Kind.STEP_PEAK_HAS_CACHE : Kind.KEEP_FOR_STEP);
            }
        }
        double taskBytes = Math.min(
                (double) ReusedFiles.withPeakBytes(node),
                Steps.oneTaskBytes(node) + (double) ReusedFiles.roomBytes(node));
        double bytes = taskBytes * CpuAdvice.tasks(node);
        if (bytes <= need.bytes()) {
            return need;
        }
        return need.ifKept() == Kind.STEP_PEAK_HAS_CACHE
                ? new Need(node, bytes, need.ifChanged(), need.ifKept())
                : new Need(node, bytes, Kind.LARGEST_TASK.of(taskBytes), Kind.KEEP_FOR_TASK);
    }

    private static Need wholeNeed(NodeRecord node) {
        double peakBytes = (double) peakBytes(node);
        double bytes = (double) ReusedFiles.withPeakBytes(node);
        List<StepUse> own = Steps.withOwnRequest(node);
        if (node.memory().starved()
                || node.steps().stream().anyMatch(step -> step.memory().starved() && !own.contains(step))) {
            bytes = Math.max(bytes, STARVED_RAISE * (double) MemoryKills.limitBytes(node) / MARGIN);
        }
        return ReusedFiles.bytes(node) == 0
                ? new Need(node, bytes, Kind.PEAK.of(peakBytes), Kind.KEEP_FOR_PEAK)
                : new Need(node, bytes, Kind.PEAK_AND_FILES.of(peakBytes), Kind.KEEP_FOR_FILES);
    }

    /** Any step may be the one that reads the job's files again. */
    private static double withFilesBytes(NodeRecord node, StepUse step) {
        return Math.min(
                (double) Steps.limitBytes(step), Steps.neededBytes(node, step) + (double) ReusedFiles.bytes(node));
    }

    /** Whether no single process is known to be larger than a task's share. */
    private static boolean mayFit(NodeRecord node) {
        return node.commands().stream()
                .allMatch(use ->
                        requestFor(node, (double) use.peakRssBytes()) * CpuAdvice.tasks(node) <= requestBytes(node));
    }

    /** Each request of a step that is too large, with what to ask for in its place. */
    private static Map<Long, Long> lowerStepRequests(List<NodeRecord> nodes) {
        Map<Long, Long> changes = new TreeMap<>();
        for (NodeRecord node : nodes) {
            for (StepUse step : Steps.withOwnRequest(node)) {
                long bytes = roundUp(
                        requestFor(node, Math.max((double) MemoryFloor.bytes(), MARGIN * withFilesBytes(node, step))));
                changes.merge(Steps.limitBytes(step), bytes, Math::max);
            }
        }
        changes.entrySet().removeIf(change -> change.getValue() >= MARGIN * FITTING_SHARE * change.getKey());
        return changes;
    }

    static MemoryAdvice keep(Reason reason) {
        return new MemoryAdvice(null, null, List.of(), false, reason);
    }

    /** The request that gives each node its {@code needed} bytes. {@code steps} maps old requests to new. */
    static MemoryAdvice asking(
            List<NodeRecord> nodes,
            ToDoubleFunction<NodeRecord> needed,
            @Nullable Integer cpusPerTask,
            Map<Long, Long> steps,
            Reason reason) {
        long bytes = roundUp(highest(nodes, needed));
        ToDoubleFunction<NodeRecord> perCpu = node -> needed.applyAsDouble(node)
                / (cpusPerTask == null ? cpusCharged(node) : (long) cpusPerTask * CpuAdvice.tasks(node));
        return new MemoryAdvice(
                bytes,
                isPerCpu(nodes) ? Long.valueOf(roundUp(highest(nodes, perCpu))) : null,
                stepRequests(nodes, steps),
                bytes < highest(nodes, node -> Math.min(requestBytes(node), reservedBytes(node, Map.of()))),
                reason);
    }

    static List<StepRequest> stepRequests(List<NodeRecord> nodes, Map<Long, Long> changes) {
        return changes.entrySet().stream()
                .map(change -> new StepRequest(
                        nodes.stream()
                                .flatMap(node -> Steps.withOwnRequest(node).stream())
                                .filter(step -> Steps.limitBytes(step) == change.getKey())
                                .map(StepUse::step)
                                .distinct()
                                .toList(),
                        change.getKey(),
                        change.getValue()))
                .toList();
    }

    /** A size to type: two significant digits, or the floor as the site gave it. */
    static long roundUp(double bytes) {
        long unit = bytes > WHOLE_GIB_FROM_BYTES ? Sizes.GIB : Sizes.MIB;
        long units = Math.max(1, (long) Math.ceil(Math.min(bytes, 0x1p62) / unit));
        long step = 1;
        while (units > 100 * step && (long) bytes != MemoryFloor.bytes()) {
            step *= 10;
        }
        return (units + step - 1) / step * step * unit;
    }

    /** 0 where it is unknown. */
    static long requestBytes(NodeRecord node) {
        return Objects.requireNonNullElse(node.memory().requestedBytes(), 0L);
    }

    /** 0 where it is unknown. */
    static long peakBytes(NodeRecord node) {
        return Objects.requireNonNullElse(node.memory().peakBytes(), 0L);
    }

    static long reservedBytes(NodeRecord node, Map<Long, Long> changes) {
        return Steps.reservedBytes(node, bytes -> changes.getOrDefault(bytes, bytes));
    }

    private static double floorBytes(NodeRecord node) {
        return requestFor(node, (double) MemoryFloor.bytes()) * (cpusCharged(node) > 0 ? CpuAdvice.tasks(node) : 1);
    }

    private static double highest(List<NodeRecord> nodes, ToDoubleFunction<NodeRecord> figure) {
        return nodes.stream().mapToDouble(figure).max().orElse(0);
    }

    private static boolean isPerCpu(List<NodeRecord> nodes) {
        return nodes.stream().allMatch(node -> cpusCharged(node) > 0);
    }

    /** The CPUs by which the scheduler multiplied a request per CPU; 0 if the job did not ask that way. */
    private static long cpusCharged(NodeRecord node) {
        Long perCpuBytes = node.details().memPerCpuBytes();
        return perCpuBytes == null || perCpuBytes <= 0 ? 0 : requestBytes(node) / perCpuBytes;
    }
}
