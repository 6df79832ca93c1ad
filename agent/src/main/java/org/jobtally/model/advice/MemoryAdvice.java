package org.jobtally.model.advice;

import java.util.List;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.StepUse;
import org.jobtally.support.Amounts;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/**
 * @param neededBytes what each node should get; null to keep the request
 * @param reason for the advice, or for giving none
 */
record MemoryAdvice(@Nullable ToDoubleFunction<NodeRecord> neededBytes, String reason) {
    static final double MARGIN = 1.2;

    private static final double FITTING_SHARE = 0.7;
    /** A margin of a fifth is too thin for a tiny job, whose shell and scheduler's helpers vary by more. */
    private static final long LEAST_BYTES = 64 * Sizes.MIB;

    /** The need is unknown, since the job was stopped on its way there. */
    static MemoryAdvice afterOutOfMemory(List<NodeRecord> nodes) {
        if (nodes.stream().allMatch(node -> requestBytes(node) == 0)) {
            return new MemoryAdvice(null, "Ask for more memory. How much is not known, nor is what the job had.");
        }
        return new MemoryAdvice(
                node -> Math.max(2.0 * requestBytes(node), MARGIN * peakBytes(node)),
                "Ask for more memory. How much more is not known, so try twice as much.");
    }

    /** With {@code mayKeep}, a request that is used well enough stays. */
    static MemoryAdvice of(List<NodeRecord> nodes, boolean mayKeep) {
        long peakBytes = nodes.stream().mapToLong(MemoryAdvice::peakBytes).max().orElse(0);
        if (mayKeep && nodes.stream().allMatch(node -> requestBytes(node) > 0)) {
            double share = nodes.stream()
                    .mapToDouble(node -> fittingBytes(node) / requestBytes(node))
                    .max()
                    .orElse(0);
            if (share >= FITTING_SHARE && share <= 1) {
                return new MemoryAdvice(
                        null, "Keep the memory request: " + Amounts.percent(share) + " of it was needed at the peak.");
            }
            if (share <= 1 && nodes.stream().allMatch(node -> requestBytes(node) <= LEAST_BYTES)) {
                return new MemoryAdvice(null, "Keep the memory request: it is as small as is safe.");
            }
        }
        ToDoubleFunction<NodeRecord> needed = node -> Math.max(LEAST_BYTES, MARGIN * fittingBytes(node));
        if (nodes.stream().anyMatch(node -> fittingBytes(node) > peakBytes)) {
            return new MemoryAdvice(
                    needed, "Memory for the fullest step, which gets only its own CPUs' share, plus 20%.");
        }
        return new MemoryAdvice(
                needed,
                MARGIN * peakBytes < LEAST_BYTES
                        ? "Memory at the least that is safe to ask for."
                        : "Memory for the " + (nodes.size() > 1 ? "highest " : "") + "peak of "
                                + Sizes.format(peakBytes) + ", plus 20%, rounded up.");
    }

    /** The least request that would have held the job. Asked per CPU, each step must fit its own CPUs' part of it. */
    static double fittingBytes(NodeRecord node) {
        double bytes = peakBytes(node);
        if (node.details().memPerCpuBytes() != null) {
            for (StepUse step : node.steps()) {
                Long part = step.memory().requestedBytes();
                Long peak = step.memory().peakBytes();
                if (part != null && peak != null && part > 0 && part < requestBytes(node)) {
                    bytes = Math.max(bytes, (double) peak * requestBytes(node) / part);
                }
            }
        }
        return bytes;
    }

    /** 0 where it is unknown. */
    static long requestBytes(NodeRecord node) {
        return Objects.requireNonNullElse(node.memory().requestedBytes(), 0L);
    }

    /** 0 where it is unknown. */
    static long peakBytes(NodeRecord node) {
        return Objects.requireNonNullElse(node.memory().peakBytes(), 0L);
    }
}
