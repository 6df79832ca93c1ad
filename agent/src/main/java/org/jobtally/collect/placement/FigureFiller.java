package org.jobtally.collect.placement;

import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.model.ProcessFigures;

/** Fills in one process's figures from its exit records, or from the latest look at it. */
final class FigureFiller {
    private FigureFiller() {}

    static void ofExited(TrackedProcess process, ProcessFigures figures) {
        ThreadTotals threads = process.threads;
        long elapsedNanos = threads.elapsedNanos;
        long startNanos = process.forkSeen ? process.startNanos : threads.lastRecordNanos - elapsedNanos;
        if (process.exitEvents >= process.expectedRecords()) {
            if (!threads.hasLast && threads.records > 1) {
                // Old records give each thread's own time only.
                elapsedNanos = Math.max(elapsedNanos, process.lastExitNanos - startNanos);
            }
            // The fork event is stamped a little after the start, which must not push the end into a successor.
            startNanos = Math.min(startNanos, process.lastExitNanos - elapsedNanos);
        }
        figures.step = process.step;
        figures.task = process.task;
        figures.pid = process.pid;
        figures.ppid = threads.ppid;
        figures.uid = threads.uid;
        figures.startOffsetNanos = startNanos;
        figures.elapsedNanos = elapsedNanos;
        figures.userNanos = threads.userNanos;
        figures.systemNanos = threads.systemNanos;
        figures.cpuWaitNanos = threads.cpuWaitNanos;
        figures.threadCpuNanos = threads.reportedCpuNanos;
        figures.peakRssBytes = threads.peakRssBytes;
        figures.peakVmBytes = threads.peakVmBytes;
        figures.threads = threads.records;
        figures.alive = false;
        figures.exited = true;
        figures.waitStatus = threads.waitStatus;
        figures.forkedWithoutExec = threads.forkedWithoutExec;
        figures.hasActivity = true;
        figures.readCallBytes = threads.readCallBytes;
        figures.writeCallBytes = threads.writeCallBytes;
        figures.readBytes = threads.readBytes;
        figures.writeBytes = threads.writeBytes;
        figures.majorFaults = threads.majorFaults;
        figures.minorFaults = threads.minorFaults;
        figures.contextSwitches = threads.contextSwitches;
        ofFamily(process, threads.minorFaults, figures);
    }

    /** {@code /proc} adds the I/O of reaped children to a process's own, so the five counters stay unknown. */
    static void ofSampled(TrackedProcess process, ProcessSample sample, long nowNanos, ProcessFigures figures) {
        long startNanos = process.forkSeen ? process.startNanos : sample.startNanos();
        figures.step = process.step;
        figures.task = process.task;
        figures.pid = process.pid;
        figures.ppid = sample.ppid();
        figures.uid = sample.uid();
        figures.startOffsetNanos = startNanos;
        figures.elapsedNanos = Math.max(0, nowNanos - startNanos);
        figures.userNanos = Math.max(sample.userNanos(), process.threads.userNanos);
        figures.systemNanos = Math.max(sample.systemNanos(), process.threads.systemNanos);
        figures.threadCpuNanos = process.threads.reportedCpuNanos;
        figures.peakRssBytes = Math.max(sample.peakRssBytes(), process.threads.peakRssBytes);
        figures.peakVmBytes = sample.peakVmBytes();
        figures.threads = Math.max(sample.threads(), process.expectedRecords());
        figures.alive = true;
        figures.exited = false;
        figures.waitStatus = 0;
        figures.cpuWaitNanos = 0;
        figures.hasActivity = false;
        ofFamily(process, sample.minorFaults(), figures);
    }

    private static void ofFamily(TrackedProcess process, long minorFaults, ProcessFigures figures) {
        figures.childNanos = process.children.nanosUntil(figures.startOffsetNanos + figures.elapsedNanos);
        figures.descendantPeakBytes = process.children.peakBytes;
        BorrowedMemory.fill(process, minorFaults, figures);
    }
}
