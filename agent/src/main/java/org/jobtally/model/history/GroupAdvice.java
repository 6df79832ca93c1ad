package org.jobtally.model.history;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one owner should request for one group.
 *
 * @param asked what its latest runs agree on
 * @param next equal to {@code asked} in each part that should stay
 * @param gpus for each node; null where they should stay
 * @param needBytes of the whole runs, as is {@code seconds}; null if there is none
 * @param stakeByteSeconds what the advice would have freed in these runs, and what the killed ones held in vain
 */
public record GroupAdvice(
        @Nullable String user,
        Grouping.Group group,
        RunCounts runs,
        ResourceRequest asked,
        ResourceRequest next,
        @Nullable Integer gpus,
        @Nullable Range needBytes,
        @Nullable Range seconds,
        double stakeByteSeconds,
        Set<Caveat> caveats) {

    /** A partial run failed, was cancelled or was not wholly measured. */
    public record RunCounts(int whole, int partial, int outOfMemory, int timeouts) {
        public int all() {
            return whole + partial + outOfMemory + timeouts;
        }
    }

    public record Range(double least, double median, double most) {}

    public enum Caveat {
        TOO_FEW_RUNS,
        FEW_RUNS,
        GROWING,
        /** No whole run has got past the limit of a kill. */
        OPEN_MEMORY_KILL,
        OPEN_TIMEOUT
    }
}
