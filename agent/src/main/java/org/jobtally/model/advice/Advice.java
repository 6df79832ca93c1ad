package org.jobtally.model.advice;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The request to make next time.
 *
 * @param mem per node, as Slurm takes it
 * @param memPerCpu set where the job asked for memory that way
 * @param cpus per task
 * @param options what to paste; empty under a scheduler other than Slurm
 * @param notes why any advice is withheld, and what to watch for
 */
public record Advice(
        @Nullable String mem,
        @Nullable String memPerCpu,
        @Nullable Integer cpus,
        List<String> options,
        List<String> notes,
        @Nullable String memReason,
        @Nullable String cpusReason,
        @Nullable Split split) {

    public static Advice withheld(String reason) {
        return new Advice(null, null, null, List.of(), List.of(reason), null, null, null);
    }

    /**
     * A job that needs its peak in one phase only.
     *
     * @param restBytes about what the fullest node used outside that phase
     * @param freedByteSeconds what splitting frees beyond the best single request
     */
    public record Split(
            double peakFromSeconds,
            double peakUntilSeconds,
            double restSeconds,
            long restBytes,
            double freedByteSeconds) {}
}
