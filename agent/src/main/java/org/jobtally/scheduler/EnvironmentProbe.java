package org.jobtally.scheduler;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Learns a job's owner and details from its processes. A task gets both only when it gives up root and runs the user's
 * program, which comes with no event, so this looks again at growing intervals.
 */
final class EnvironmentProbe {
    private static final Duration FIRST_INTERVAL = Duration.ofMillis(2);
    private static final Duration LONGEST_INTERVAL = Duration.ofSeconds(60);
    private static final double GROWTH = 1.5;

    /** Either may be null: what one look found. */
    record Finding(@Nullable Long uid, @Nullable SlurmVariables variables) {}

    private final NodeParts parts;
    private final JobReader reader;
    private final @Nullable String slurmJobId;
    private final Supplier<int[]> candidates;
    private final Predicate<Finding> takeAndIsEnough;
    private Duration interval = FIRST_INTERVAL;
    private @Nullable Future<?> next;
    private boolean searching;
    private boolean over;

    /** With no Slurm job id, only the owner is sought. */
    EnvironmentProbe(
            NodeParts parts,
            @Nullable String slurmJobId,
            Supplier<int[]> candidates,
            Predicate<Finding> takeAndIsEnough) {
        this.parts = parts;
        reader = parts.collector().newReader();
        this.slurmJobId = slurmJobId;
        this.candidates = candidates;
        this.takeAndIsEnough = takeAndIsEnough;
    }

    /** A task has started. */
    void search() {
        interval = FIRST_INTERVAL;
        if (!searching && !over) {
            searching = true;
            lookAgain();
        }
    }

    /** Looks at one process now. The future completes on the loop, whatever was found. */
    CompletableFuture<Void> lookAt(int... pids) {
        if (over) {
            return CompletableFuture.completedFuture(null);
        }
        return reader.read(() -> read(pids)).handle((finding, failure) -> {
            if (failure == null && !over && takeAndIsEnough.test(finding)) {
                stop();
            }
            return null;
        });
    }

    void stop() {
        over = true;
        if (next != null) {
            next.cancel(false);
        }
    }

    private void lookAgain() {
        Log.ifFails("reading a job's environment", lookAt(candidates.get()).thenRun(() -> {
            searching = !over && interval.compareTo(LONGEST_INTERVAL) < 0;
            if (searching) {
                next = parts.after(interval, this::lookAgain);
                interval = Duration.ofNanos((long) (interval.toNanos() * GROWTH));
            }
        }));
    }

    private Finding read(int[] pids) {
        Long owner = null;
        for (int pid : pids) {
            // The environment first: once it is the job's, the process has given up root if it ever will.
            SlurmVariables variables =
                    slurmJobId == null ? SlurmVariables.NONE : new SlurmVariables(ProcFiles.SYSTEM.environment(pid));
            ProcessStatus process = StepProcesses.alive(pid);
            if (owner == null && process != null && process.uid() != 0) {
                owner = process.uid();
            }
            if (slurmJobId != null && variables.belongsTo(slurmJobId)) {
                return new Finding(owner == null && process != null ? Long.valueOf(process.uid()) : owner, variables);
            }
        }
        return new Finding(owner, null);
    }
}
