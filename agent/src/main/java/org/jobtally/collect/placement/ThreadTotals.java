package org.jobtally.collect.placement;

import org.jobtally.netlink.TaskstatsRecord;

/** The exit records of one process's threads, folded: counters are summed, and sizes taken once. */
final class ThreadTotals {
    int records;
    boolean hasLeader;
    boolean hasLast;
    int cpu;
    int ppid;
    long uid;
    int waitStatus;
    boolean forkedWithoutExec;
    long nameHead;
    long nameTail;
    long exeDevice;
    long exeInode;
    long leaderElapsedNanos;
    long elapsedNanos;
    long lastRecordNanos;
    long userNanos;
    long systemNanos;
    long cpuWaitNanos;
    long reportedCpuNanos;
    long peakRssBytes;
    long peakVmBytes;
    double meanRssBytes;
    long readCallBytes;
    long writeCallBytes;
    long readBytes;
    long writeBytes;
    long majorFaults;
    long minorFaults;
    long contextSwitches;

    void reset() {
        records = 0;
        hasLeader = false;
        hasLast = false;
        waitStatus = 0;
        forkedWithoutExec = false;
        exeDevice = 0;
        exeInode = 0;
        elapsedNanos = 0;
        userNanos = 0;
        systemNanos = 0;
        cpuWaitNanos = 0;
        reportedCpuNanos = 0;
        peakRssBytes = 0;
        peakVmBytes = 0;
        readCallBytes = 0;
        writeCallBytes = 0;
        readBytes = 0;
        writeBytes = 0;
        majorFaults = 0;
        minorFaults = 0;
        contextSwitches = 0;
    }

    /** Makes these the totals of one record. */
    void set(TaskstatsRecord record, boolean leader, int onCpu, long nowNanos) {
        records = 1;
        hasLeader = leader;
        hasLast = record.hasThreadGroup() && record.lastOfGroup();
        cpu = onCpu;
        ppid = record.ppid();
        uid = record.uid();
        waitStatus = record.waitStatus();
        forkedWithoutExec = record.forkedWithoutExec();
        nameHead = record.nameHead();
        nameTail = record.nameTail();
        exeDevice = record.hasThreadGroup() ? record.exeDevice() : 0;
        exeInode = record.hasThreadGroup() ? record.exeInode() : 0;
        leaderElapsedNanos = record.elapsedNanos();
        elapsedNanos = Math.max(leaderElapsedNanos, record.hasThreadGroup() ? record.groupElapsedNanos() : 0);
        lastRecordNanos = nowNanos;
        userNanos = record.userNanos();
        systemNanos = record.systemNanos();
        cpuWaitNanos = record.cpuWaitNanos();
        reportedCpuNanos = 0;
        peakRssBytes = record.peakRssBytes();
        peakVmBytes = record.peakVmBytes();
        meanRssBytes = record.meanRssBytes();
        readCallBytes = record.readCallBytes();
        writeCallBytes = record.writeCallBytes();
        readBytes = record.readBytes();
        writeBytes = record.writeBytes();
        majorFaults = record.majorFaults();
        minorFaults = record.minorFaults();
        contextSwitches = record.contextSwitches();
    }

    void add(ThreadTotals other) {
        // A worker that execs takes over the leader's pid and start, so of two leaders the longer-lived is the later.
        if (records == 0 || (other.hasLeader && (!hasLeader || other.leaderElapsedNanos >= leaderElapsedNanos))) {
            nameHead = other.nameHead;
            nameTail = other.nameTail;
            leaderElapsedNanos = other.leaderElapsedNanos;
            forkedWithoutExec = other.forkedWithoutExec;
            meanRssBytes = other.meanRssBytes;
        }
        if (!hasLast) {
            cpu = other.cpu;
            ppid = other.ppid;
            uid = other.uid;
            exeDevice = other.exeDevice;
            exeInode = other.exeInode;
        }
        // Older kernels put the exit code on the leader alone.
        if (other.waitStatus != 0 && (waitStatus == 0 || other.hasLast)) {
            waitStatus = other.waitStatus;
        }
        records += other.records;
        hasLeader |= other.hasLeader;
        hasLast |= other.hasLast;
        elapsedNanos = Math.max(elapsedNanos, other.elapsedNanos);
        lastRecordNanos = other.lastRecordNanos;
        userNanos += other.userNanos;
        systemNanos += other.systemNanos;
        cpuWaitNanos += other.cpuWaitNanos;
        reportedCpuNanos += other.reportedCpuNanos;
        peakRssBytes = Math.max(peakRssBytes, other.peakRssBytes);
        peakVmBytes = Math.max(peakVmBytes, other.peakVmBytes);
        readCallBytes += other.readCallBytes;
        writeCallBytes += other.writeCallBytes;
        readBytes += other.readBytes;
        writeBytes += other.writeBytes;
        majorFaults += other.majorFaults;
        minorFaults += other.minorFaults;
        contextSwitches += other.contextSwitches;
    }
}
