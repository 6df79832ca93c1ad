package org.jobtally.collect.placement;

import org.jobtally.model.ProcessFigures;

/** A job, as attribution needs to know it. */
public interface PlacedJob {
    /** Whether a process of that owner, which started then and ended on that CPU, could be this job's. */
    boolean couldOwn(long uid, int cpu, long startNanos);

    /** Whether a scheduler gave it its CPUs, so that being the only such job there is proof enough. */
    boolean ownsItsCpus();

    /** One of its processes ended; called for each program that it ran. The figures lack only {@code seq}, and their start is on the monotonic clock. */
    void exited(TrackedProcess process, ProcessFigures figures);

    /** A thread that used notable CPU time ended. */
    void threadExited(long startNanos, long endNanos, long cpuNanos);

    /** Records that its processes must have sent never came. */
    void recordsMissing(int count);

    /** It has more processes at once than its share of the table. */
    void tooManyProcesses();

    /** One of its sruns named a memory option, or may have. */
    void stepAskedForMemory();

    /** A process could be this job's, and nothing tells. */
    void ambiguous();
}
