package org.jobtally.cli.run;

import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;

/** What can be seen of a job without exit records: its live processes now and then, and the totals of {@code wait4}. */
final class TreeSampler {
    private static final int SET_CHILD_SUBREAPER = 36;
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long USUAL_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    /** A job of many processes is sampled less often, so that sampling takes about 2% of a core at most. */
    private static final int PAUSE_PER_WORK = 50;

    private final String reason;
    private final IntPredicate notOfTheJob;
    private volatile boolean finished;

    /** @param reason the report's line on why there are no exact figures, and how to get them */
    TreeSampler(String reason, IntPredicate notOfTheJob) {
        this.reason = reason;
        this.notOfTheJob = notOfTheJob;
        // Orphans then stay our descendants, and their CPU time reaches our wait4.
        Posix.C.prctl(SET_CHILD_SUBREAPER, 1);
    }

    void start(ScheduledExecutorService loop, TrackedJob job) {
        job.incomplete(reason);
        sampleAfter(FIRST_PAUSE_NANOS, loop, job);
    }

    private void sampleAfter(long pauseNanos, ScheduledExecutorService loop, TrackedJob job) {
        Runnable sample = () -> {
            if (finished) {
                return;
            }
            long began = System.nanoTime();
            for (int pid : ProcessTree.descendants((int) ProcessHandle.current().pid())) {
                if (!notOfTheJob.test(pid)) {
                    job.member(pid, null, null);
                }
            }
            job.sample();
            long affordable = Math.min((System.nanoTime() - began) * PAUSE_PER_WORK, 2 * pauseNanos);
            sampleAfter(Math.max(Math.min(2 * pauseNanos, USUAL_PAUSE_NANOS), affordable), loop, job);
        };
        var unused = loop.schedule(sample, pauseNanos, TimeUnit.NANOSECONDS);
    }

    /** The record, with the CPU time that {@code wait4} knows better than the samples. */
    NodeRecord finish(NodeRecord record, Ending ending) {
        finished = true;
        double sampledSeconds = Objects.requireNonNullElse(record.cpu().seconds(), 0.0);
        double seconds = Math.max(ending.cpuNanos() / 1e9, sampledSeconds);
        return record.withUsage(record.usage()
                .with(Figure.CPU_SECONDS, seconds)
                .with(Figure.UNATTRIBUTED_SECONDS, seconds - sampledSeconds));
    }
}
