package org.jobtally.model.advice;

import static org.jobtally.model.advice.MemoryAdvice.MARGIN;
import static org.jobtally.model.advice.MemoryAdvice.peakBytes;
import static org.jobtally.model.advice.MemoryAdvice.requestBytes;
import static org.jobtally.model.advice.MemoryAdvice.reservedBytes;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import org.jobtally.model.Figure;
import org.jobtally.model.Measured;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.StepUse;
import org.jobtally.model.advice.Reason.Kind;

/** Raises the limit at which a job was killed: a step's own, or the job's. The need was never reached, so is unknown. */
public final class MemoryKills {
    private static final double RAISE = 2;
    private static final double FULL_SHARE = 0.9;

    private MemoryKills() {}

    static MemoryAdvice advice(List<Evidence> jobs, List<NodeRecord> nodes) {
        Map<Long, Long> steps = new TreeMap<>();
        Set<NodeRecord> full = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Evidence job : jobs.stream().filter(Evidence::ranOutOfMemory).toList()) {
            boolean inStep = false;
            boolean inJob = false;
            for (NodeRecord node : job.nodes()) {
                List<StepUse> atOwnLimit = Steps.withOwnRequest(node).stream()
                        .filter(step -> wasAtOwnLimit(node, step))
                        .toList();
                atOwnLimit.forEach(step -> steps.merge(Steps.limitBytes(step), raised(node, step), Math::min));
                inStep |= !atOwnLimit.isEmpty();
                inJob |= node.steps().stream().filter(StepUse::hadMemoryKill).count() > atOwnLimit.size();
            }
            if (inJob || !inStep) {
                full.addAll(job.nodes());
            }
        }
        if (steps.isEmpty() && full.stream().allMatch(node -> requestBytes(node) == 0)) {
            return MemoryAdvice.keep(Kind.OUT_OF_UNKNOWN_MEMORY.reason());
        }
        ToDoubleFunction<NodeRecord> needed = node -> {
            long reserved = reservedBytes(node, steps);
            double withSteps = Math.max(
                    (double) reserved, peakRequest(node) + (double) (reserved - reservedBytes(node, Map.of())));
            // Steps that overlap on purpose can together have asked for more than the job.
            double bytes = Math.min(withSteps, RAISE * requestBytes(node));
            return full.isEmpty()
                    ? bytes
                    : Math.max(full.contains(node) ? RAISE * requestBytes(node) : bytes, MARGIN * peakRequest(node));
        };
        Reason reason = (full.isEmpty() ? Kind.STEP_OUT_OF_MEMORY : Kind.OUT_OF_MEMORY).reason();
        return full.isEmpty() && nodes.stream().allMatch(node -> needed.applyAsDouble(node) <= requestBytes(node))
                ? new MemoryAdvice(null, null, MemoryAdvice.stepRequests(nodes, steps), false, reason)
                : MemoryAdvice.asking(nodes, needed, null, steps, reason);
    }

    /** A step also dies at its job's limit, which only a full job can have reached. */
    public static boolean wasAtOwnLimit(Measured node, StepUse step) {
        long requestBytes = Objects.requireNonNullElse(node.memory().requestedBytes(), 0L);
        long limitBytes = Steps.limitBytes(step);
        // Slurm may allow less than was asked for.
        double full = FULL_SHARE * (double) limitBytes(node) / (double) requestBytes;
        return step.hadMemoryKill()
                && limitBytes > 0
                && limitBytes < requestBytes
                && (Objects.requireNonNullElse(node.memory().peakBytes(), 0L) < full * requestBytes
                        || Objects.requireNonNullElse(step.memory().cgroupPeakBytes(), 0L) >= full * limitBytes);
    }

    /** The limit that a job ran under, or its request if that is less. 0 if neither is known. */
    public static long limitBytes(Measured node) {
        long requestBytes = Objects.requireNonNullElse(node.memory().requestedBytes(), 0L);
        long limitBytes = Objects.requireNonNullElse(node.usage().get(Figure.LIMIT_BYTES), requestBytes);
        return requestBytes == 0 ? limitBytes : Math.min(requestBytes, limitBytes);
    }

    private static double peakRequest(NodeRecord node) {
        return MemoryAdvice.requestFor(node, (double) peakBytes(node));
    }

    /** Twice as much; or more, where the job has that to spare anyway. */
    private static long raised(NodeRecord node, StepUse step) {
        double reserved = (double) reservedBytes(node, Map.of());
        double spare = requestBytes(node) / MARGIN - Math.max(reserved, peakRequest(node));
        return MemoryAdvice.roundUp(Steps.limitBytes(step) * Math.max(RAISE, 1 + spare / reserved));
    }
}
