package org.jobtally.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One step on one node.
 *
 * @param step {@code batch}, {@code extern}, {@code interactive} or a number
 * @param isFinal whether its counters were read after its last process; {@code final} in JSON
 */
public record StepUse(
        String step,
        @Nullable Instant start,
        @Nullable Instant end,
        @Nullable Long processes,
        Cpu cpu,
        Memory memory,
        @Nullable Long oomKills,
        boolean isFinal) {

    public record Cpu(@Nullable Double seconds) {}

    /**
     * A step's memory.
     *
     * @param peakBytes without cache that could be dropped, where that is known; errs high
     * @param requestedBytes the step's own limit, which can be a part of the job's
     * @param peakRssBytes the step's largest single process
     */
    public record Memory(
            @Nullable Long peakBytes,
            @Nullable Long cgroupPeakBytes,
            @Nullable Long peakRssBytes,
            @Nullable Long requestedBytes) {}
}
