package org.jobtally.collect;

import org.jobtally.collect.placement.SlurmProgram;
import org.jobtally.collect.placement.TrackedProcess;
import org.jobtally.model.ProcessFigures;
import org.jobtally.support.Sizes;

/** Tells the scheduler's own processes in a job's cgroup from the user's commands. */
final class SchedulerHelpers {
    /** A user can fake a helper's name or a hook's call, but can hide no more than this behind it. */
    private static final long SMALL_RSS_BYTES = 64 * Sizes.MIB;

    private static final long SMALL_CPU_NANOS = 1_000_000_000;

    private SchedulerHelpers() {}

    static boolean isHelper(JobFacts job, TrackedProcess process, ProcessFigures figures) {
        if (!job.isScheduled()) {
            return false;
        }
        // A task is a fork of the daemon during its prolog, and Debian names that program slurmstepd-wlm.
        boolean stepDaemon = SlurmProgram.STEP_DAEMON.is(figures.processName)
                || (figures.replaced && figures.command.startsWith("slurmstepd"));
        if (figures.uid == 0) {
            boolean rootIsForeign = (job.uid != null && job.uid != 0) || "extern".equals(figures.step);
            if (stepDaemon || (rootIsForeign && !process.underUser())) {
                return true;
            }
        }
        boolean small = figures.peakRssBytes < SMALL_RSS_BYTES && figures.cpuNanos() < SMALL_CPU_NANOS;
        return small && (stepDaemon || process.underHook());
    }
}
