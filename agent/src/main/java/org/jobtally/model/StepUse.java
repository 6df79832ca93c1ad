package org.jobtally.model;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One step on one node. Its {@code requested_bytes} is its own limit, which can be a part of the job's.
 *
 * @param step {@code batch}, {@code extern}, {@code interactive} or a number
 * @param isFinal whether its counters were read after its last process; {@code final} in JSON
 */
public record StepUse(
        String step, @Nullable Instant start, @Nullable Instant end, Usage usage, boolean isFinal) implements Measured {
    private static final Set<String> NOT_LAUNCHED = Set.of("batch", "extern", "interactive");

    public StepUse {
        usage = usage.on(UsageLevel.STEP);
    }

    /** Whether a job with these steps had one cgroup throughout. Slurm can remove it between two that srun started. */
    public static boolean hadOneCgroup(List<StepUse> steps) {
        return steps.isEmpty() || !steps.stream().allMatch(StepUse::isLaunched);
    }

    /** Whether srun started it. */
    public boolean isLaunched() {
        return !NOT_LAUNCHED.contains(step);
    }

    public StepUse withUsage(Usage changed) {
        return new StepUse(step, start, end, changed, isFinal);
    }
}
