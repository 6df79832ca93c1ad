package org.jobtally.collect.placement;

import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.model.ProcessFigures;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** A fork that never execs reports its parent's pages as its own. This works out how many. */
final class BorrowedMemory {
    /** A shell's forks are far below it, and so cost no reading. */
    private static final long MIN_BYTES = 16 * Sizes.MIB;

    private static final long REREAD_NANOS = 100_000_000;
    private static final long PAGE_BYTES = NodeMemory.read().pageBytes();
    /** Faster than a CPU clears huge pages for the child, and than the parent copies shared ones meanwhile. */
    private static final long BYTES_PER_CPU_NANO = 32;

    private static final long BYTES_PER_NANO = 4;

    private BorrowedMemory() {}

    /** Reads the parent's size if a fork ended larger than that is known to be. Its {@code status} cannot hang. */
    static void readParent(TrackedProcess fork, ProcFiles proc, long nowNanos) {
        TrackedProcess parent = fork.unchangedParent();
        if (parent == null
                || parent.closing
                || fork.threads.peakRssBytes < parent.programPeakBytes + MIN_BYTES
                || nowNanos - parent.nextSizeReadNanos < 0) {
            return;
        }
        parent.nextSizeReadNanos = nowNanos + REREAD_NANOS;
        ProcessStatus status = proc.status(parent.pid);
        parent.readPeak(status == null ? null : status.bytes("VmHWM"), nowNanos);
    }

    static void fill(TrackedProcess process, long minorFaults, ProcessFigures figures) {
        figures.inheritedRssBytes = 0;
        figures.borrowedRssBytes = 0;
        TrackedProcess parent = lender(process, figures);
        if (parent == null) {
            return;
        }
        // A fault copies one page. Huge pages take far fewer faults, but make it outgrow its parent.
        long parentBytes = Math.max(parent.programPeakBytes, parent.threads.peakRssBytes);
        figures.borrowedRssBytes = Math.max(0, Math.min(parentBytes, figures.peakRssBytes - minorFaults * PAGE_BYTES));
        if (figures.exited) {
            double gainedBytes =
                    (double) figures.cpuNanos() * BYTES_PER_CPU_NANO + (double) figures.elapsedNanos * BYTES_PER_NANO;
            figures.inheritedRssBytes = Math.max(0, figures.peakRssBytes - (long) gainedBytes);
        }
    }

    /** Null once the parent is counted: a child that outlives it holds the pages alone. */
    private static @Nullable TrackedProcess lender(TrackedProcess process, ProcessFigures figures) {
        TrackedProcess parent = process.unchangedParent();
        boolean lends = parent != null
                && parent.job == process.job
                && figures.peakRssBytes >= MIN_BYTES
                && (figures.alive || process.threads.forkedWithoutExec);
        return lends ? parent : null;
    }
}
