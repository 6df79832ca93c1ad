package org.jobtally.cli.run;

import java.util.concurrent.CompletableFuture;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;

/**
 * How the command ended, from {@code wait4}. The figures cover it and the descendants that were waited for.
 *
 * @param largestRssBytes of any one process; it errs high, since the kernel carries a size across fork and exec
 */
record Ending(int waitStatus, long cpuNanos, long largestRssBytes) {
    static final int SIGNAL_EXIT_BASE = 128;

    /** The signal that ended it, or 0. */
    int signal() {
        return waitStatus & 0x7f;
    }

    /** As a shell gives it. */
    int exitCode() {
        return signal() != 0 ? SIGNAL_EXIT_BASE + signal() : waitStatus >> 8 & 0xff;
    }

    /** Ends the command's job in this way. On the kernel loop. */
    CompletableFuture<NodeRecord> end(TrackedJob job) {
        job.facts().exitCode = exitCode();
        job.stop();
        job.finalSample();
        return job.end(signal() != 0 ? Outcome.KILLED : waitStatus == 0 ? Outcome.COMPLETED : Outcome.FAILED);
    }
}
