package org.jobtally.model.advice;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The request to make next time, as numbers. A part is null where it was not considered.
 *
 * @param notes why all advice is withheld, or what to watch for
 * @param forSlurm whether the job's scheduler takes Slurm's options
 */
public record Advice(
        @Nullable MemoryAdvice memory,
        @Nullable CpuAdvice cpus,
        @Nullable GpuAdvice gpus,
        @Nullable TimeAdvice time,
        @Nullable Split split,
        List<Reason> notes,
        boolean forSlurm) {

    public static Advice withheld(Reason reason) {
        return new Advice(null, null, null, null, null, List.of(reason), false);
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
