package org.jobtally.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One step on one node. Its {@code requested_bytes} is its own limit, which can be a part of the job's.
 *
 * @param step {@code batch}, {@code extern}, {@code interactive} or a number
 * @param isFinal whether its counters were read after its last process; {@code final} in JSON
 */
public record StepUse(
        String step, @Nullable Instant start, @Nullable Instant end, Usage usage, boolean isFinal) implements Measured {
    public StepUse {
        usage = usage.on(UsageLevel.STEP);
    }

    public StepUse withUsage(Usage changed) {
        return new StepUse(step, start, end, changed, isFinal);
    }
}
