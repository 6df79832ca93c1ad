package org.jobtally.scheduler;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.kernel.cgroup.CgroupCounters;
import org.jobtally.model.StepUse;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jobtally.support.RecordShape;
import org.jspecify.annotations.Nullable;

/** The steps of a job that have ended. Past a bound they are added up as one, named {@code other}. */
final class StepHistory {
    static final int MAX_STEPS = 1000;

    /** Steps that began before their job was found share its start. */
    static final Comparator<StepUse> IN_ORDER_OF_START = Comparator.<StepUse, Instant>comparing(
                    step -> Objects.requireNonNullElse(step.start(), Instant.MAX))
            .thenComparing(step -> !step.step().equals(StepDirectories.BATCH));

    private final List<StepUse> ended = new ArrayList<>();
    private @Nullable StepUse other;

    static StepUse use(
            String name,
            Instant start,
            @Nullable Instant end,
            CgroupCounters counters,
            @Nullable Long requestedBytes,
            boolean isFinal) {
        return new StepUse(
                name,
                start,
                end,
                null,
                new StepUse.Cpu(counters.cpuNanos() == null ? null : Double.valueOf(counters.cpuNanos() / 1e9)),
                new StepUse.Memory(counters.peakBytes(), counters.peakBytes(), null, requestedBytes),
                counters.oomKills(),
                isFinal);
    }

    /** A step needed no more than its job, whose peak leaves out the cache. */
    static StepUse capped(StepUse step, @Nullable Long jobPeakBytes) {
        Long peak = step.memory().peakBytes();
        return peak == null || jobPeakBytes == null || peak <= jobPeakBytes
                ? step
                : RecordShape.with(
                        StepUse.class,
                        step,
                        "memory",
                        new StepUse.Memory(
                                jobPeakBytes,
                                step.memory().cgroupPeakBytes(),
                                null,
                                step.memory().requestedBytes()));
    }

    void add(StepUse step) {
        if (ended.size() < MAX_STEPS || step.step().equals(StepDirectories.BATCH)) {
            ended.add(step);
        } else {
            other = other == null ? RecordShape.with(StepUse.class, step, "step", "other") : join(other, step);
        }
    }

    Stream<StepUse> steps() {
        return Stream.concat(ended.stream(), Stream.ofNullable(other));
    }

    private static StepUse join(StepUse sum, StepUse step) {
        Double before = sum.cpu().seconds();
        Double more = step.cpu().seconds();
        Long peak = ChainedMeter.combine(sum.memory().peakBytes(), step.memory().peakBytes(), Math::max);
        Long least = ChainedMeter.combine(
                sum.memory().requestedBytes(), step.memory().requestedBytes(), Math::min);
        return new StepUse(
                sum.step(),
                sum.start(),
                step.end(),
                null,
                new StepUse.Cpu(before == null ? more : more == null ? before : Double.valueOf(before + more)),
                new StepUse.Memory(peak, peak, null, least),
                ChainedMeter.combine(sum.oomKills(), step.oomKills(), Long::sum),
                sum.isFinal() && step.isFinal());
    }
}
