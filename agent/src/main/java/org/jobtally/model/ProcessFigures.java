package org.jobtally.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One process on its way from the kernel to a row. It is mutable and reused, so that an exit allocates nothing. */
public final class ProcessFigures {
    public long seq;
    public @Nullable String step;
    /** Its task within the step; negative if that is not known. */
    public int task = -1;

    public int pid;
    public int ppid;
    public long uid;
    public String command = "";
    public String processName = "";
    public @Nullable String script;
    /** From the job's start on this node; negative for a process that is older than the job. */
    public long startOffsetNanos;

    public long elapsedNanos;
    public long userNanos;
    public long systemNanos;
    /** The time that its threads were ready to run and had no CPU. Known once it has exited, and not stored. */
    public long cpuWaitNanos;
    /** The part of its CPU time that the ledger has had already, thread by thread. */
    public long threadCpuNanos;

    public long peakRssBytes;
    /** The part of its peak that is its parent's too, for certain. A bound on the job's peak leaves it out. */
    public long inheritedRssBytes;
    /** The same by the best estimate, which may err either way. */
    public long borrowedRssBytes;
    /** For how long it had a child, and the largest peak among its descendants. */
    public long childNanos;

    public long descendantPeakBytes;

    public long peakVmBytes;
    public int threads;
    /** True for a process that still runs. One that polling saw vanish is neither alive nor {@link #exited}. */
    public boolean alive;
    /** Whether its exit record arrived; if not, its wait status means nothing. */
    public boolean exited;

    /** True for a program that its process went on from by an exec. Only its command counts it as a process. */
    public boolean replaced;

    public int waitStatus;
    /** Whether it ended as a fork of its parent's program, as a subshell does. Not stored. */
    public boolean forkedWithoutExec;
    /** False where the five counters below could not be read. */
    public boolean hasActivity;

    public long readBytes;
    public long writeBytes;
    public long majorFaults;
    public long minorFaults;
    public long contextSwitches;
    /** What its calls read and wrote, pipes and cached files included. Known once it has exited, and not stored. */
    public long readCallBytes;

    public long writeCallBytes;

    public long cpuNanos() {
        return userNanos + systemNanos;
    }

    /** Its peak, less what it shares with the parent that it is a fork of. */
    public long ownRssBytes() {
        return peakRssBytes - Math.max(inheritedRssBytes, borrowedRssBytes);
    }

    /** The signal that ended it, or 0. */
    public int signal() {
        return exited ? waitStatus & 0x7f : 0;
    }

    public ProcessRow toRow(String cluster, String jobId, int attempt, String node, Instant jobStart) {
        return new ProcessRow(
                new ProcessRow.Origin(cluster, jobId, attempt, node),
                seq,
                step,
                pid,
                ppid,
                uid,
                new ProcessRow.Program(command, processName, script),
                jobStart.plusNanos(startOffsetNanos / 1000 * 1000),
                new ProcessRow.Cost(
                        elapsedNanos / 1e9,
                        cpuNanos() / 1e9,
                        userNanos / 1e9,
                        systemNanos / 1e9,
                        peakRssBytes,
                        peakVmBytes,
                        threads),
                exited && signal() == 0 ? Integer.valueOf(waitStatus >> 8 & 0xff) : null,
                signal() != 0 ? Integer.valueOf(signal()) : null,
                hasActivity
                        ? new Activity(readBytes, writeBytes, majorFaults, minorFaults, contextSwitches)
                        : Activity.UNKNOWN);
    }
}
