package org.jobtally.server.runs;

import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jobtally.collect.TrackedJob;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;

/**
 * How the command ended, from {@code wait4}. The figures cover it and the descendants that were waited for.
 *
 * @param largestRssBytes of any one process; it errs high, since the kernel carries a size across fork and exec
 */
public record Ending(int waitStatus, long cpuNanos, long largestRssBytes) {
    public static final int SIGNAL_EXIT_BASE = 128;

    /** The signal that ended it, or 0. */
    public int signal() {
        return waitStatus & 0x7f;
    }

    /** As a shell gives it. */
    public int exitCode() {
        return signal() != 0 ? SIGNAL_EXIT_BASE + signal() : waitStatus >> 8 & 0xff;
    }

    /**
     * Raises a peak that no cgroup vouches for to the largest process. That figure has what samples miss, and what a
     * process held before an exec, which its exit record forgets. In the process that waited.
     */
    public NodeRecord raisePeak(NodeRecord record) throws IOException {
        PeakSource source = Objects.requireNonNullElse(record.memory().peakSource(), PeakSource.SAMPLES);
        // A child's ru_maxrss starts at its parent's size, so it says something only above ours.
        Long ownPeak = ProcFiles.SYSTEM.ownStatus().bytes("VmHWM");
        if (source == PeakSource.CGROUP || ownPeak == null || largestRssBytes <= ownPeak) {
            return record;
        }
        return record.withUsage(record.usage()
                .atLeast(Figure.PEAK_BYTES, largestRssBytes)
                .atLeast(Figure.PEAK_AT_LEAST_BYTES, largestRssBytes)
                .with(Figure.PEAK_SOURCE, source));
    }

    /** Ends the command's job in this way. On the kernel loop. */
    public CompletableFuture<NodeRecord> end(TrackedJob job) {
        job.facts().exitCode = exitCode();
        job.stop();
        job.finalSample();
        return job.end(signal() != 0 ? Outcome.KILLED : waitStatus == 0 ? Outcome.COMPLETED : Outcome.FAILED);
    }
}
