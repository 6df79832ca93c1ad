package org.jobtally.model.advice;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;
import org.jobtally.model.Figure;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.StepUse;
import org.jobtally.support.Sizes;

/** What a job's steps on one node needed and asked for. Every need errs high. */
final class Steps {
    private static final long NOTABLE_CACHE_BYTES = 32 * Sizes.MIB;

    private Steps() {}

    /** 0 where it is unknown. */
    static long limitBytes(StepUse step) {
        return Objects.requireNonNullElse(step.memory().requestedBytes(), 0L);
    }

    /** The steps that were given less than the job. */
    static List<StepUse> limited(NodeRecord node) {
        long requestBytes = MemoryAdvice.requestBytes(node);
        return node.steps().stream()
                .filter(step -> step.isLaunched() && limitBytes(step) > 0 && limitBytes(step) < requestBytes)
                .toList();
    }

    /** Of those, the ones whose limit is not just their CPUs' share, and so does not follow the job's request. */
    static List<StepUse> withOwnRequest(NodeRecord node) {
        long perCpuBytes = Objects.requireNonNullElse(node.details().memPerCpuBytes(), 0L);
        return limited(node).stream()
                .filter(step -> perCpuBytes <= 0 || limitBytes(step) % perCpuBytes != 0)
                .toList();
    }

    /** A step that asked for just what it would have got anyway looks like one that did not ask. */
    static boolean mayHideRequest(NodeRecord node) {
        long launched = node.steps().stream().filter(StepUse::isLaunched).count();
        return launched > withOwnRequest(node).size();
    }

    /** The most that steps with requests of their own reserve at one time, with each request changed as given. */
    static long reservedBytes(NodeRecord node, LongUnaryOperator change) {
        Map<Instant, Long> changes = new TreeMap<>();
        for (StepUse step : withOwnRequest(node)) {
            long bytes = change.applyAsLong(limitBytes(step));
            Instant start = Objects.requireNonNullElse(step.start(), Instant.MIN);
            changes.merge(start, bytes, Long::sum);
            changes.merge(
                    step.end() != null && step.end().isAfter(start) ? step.end() : Instant.MAX, -bytes, Long::sum);
        }
        long now = 0;
        long most = 0;
        for (long bytes : changes.values()) {
            now += bytes;
            most = Math.max(most, now);
        }
        return most;
    }

    /** A peak that may hold cache, or was read too early, is bounded by the step's processes. */
    static double neededBytes(NodeRecord node, StepUse step) {
        Long peak = step.isFinal() ? step.memory().peakBytes() : null;
        double bytes = peak != null ? peak : MemoryAdvice.peakBytes(node);
        Long processes = step.processes();
        Long largest = step.memory().peakRssBytes();
        if ((peak == null || mayHoldCache(node, step))
                && node.complete()
                && largest != null
                && processes != null
                && processes > 0) {
            bytes = Math.min(bytes, (double) processes * largest + sharedBytes(node));
        }
        return limitBytes(step) > 0 ? Math.min(bytes, (double) limitBytes(step)) : bytes;
    }

    /** A step's peak can be the kernel's own, only cut off at the job's. */
    static boolean mayHoldCache(NodeRecord node, StepUse step) {
        MemoryUse job = node.memory();
        long jobBytes = MemoryAdvice.peakBytes(node);
        long cacheBytes = Math.max(
                Objects.requireNonNullElse(job.cacheBytes(), 0L),
                Objects.requireNonNullElse(job.cgroupPeakBytes(), 0L) - jobBytes);
        Long peak = step.memory().peakBytes();
        Long withCache = step.memory().cgroupPeakBytes();
        return cacheBytes >= NOTABLE_CACHE_BYTES
                && peak != null
                && withCache != null
                && peak >= Math.min(withCache, jobBytes);
    }

    /** What a node must hold if it gets the job's script and its largest task alone. */
    static double oneTaskBytes(NodeRecord node) {
        double scriptBytes = 0;
        double taskBytes = 0;
        for (StepUse step : node.steps()) {
            double bytes = neededBytes(node, step);
            Long largestTask = node.complete() ? step.usage().get(Figure.TASK_PEAK_BYTES) : null;
            if (!step.isLaunched()) {
                scriptBytes += bytes;
            } else {
                taskBytes = Math.max(
                        taskBytes, largestTask == null ? bytes : Math.min(bytes, largestTask + sharedBytes(node)));
            }
        }
        double peakBytes = MemoryAdvice.peakBytes(node);
        return taskBytes == 0 ? peakBytes : Math.min(peakBytes, scriptBytes + taskBytes);
    }

    private static double sharedBytes(NodeRecord node) {
        return Objects.requireNonNullElse(node.memory().sharedBytes(), 0L);
    }
}
