package org.jobtally.netlink.fake;

import java.nio.charset.StandardCharsets;

/** An exited thread's figures in the kernel's own units. It starts as a whole single-threaded process. */
public final class FakeThread {
    public int pid;
    public int tgid;
    public int ppid;
    public long uid = 1000;
    public byte[] name;
    public boolean lastOfGroup = true;
    public boolean forkedWithoutExec;
    /** Whether the process had other threads, in which case its last datagram also holds a record of the group. */
    public boolean threaded;

    public int waitStatus;
    public long elapsedMicros;
    public long groupElapsedMicros;
    public long exactCpuNanos;
    /** How often it was given a CPU; 0 on a kernel that keeps no such count. */
    public long timesScheduled;

    public long queuedNanos;
    public long userMicros;
    public long systemMicros;
    /** Resident memory, summed over the user and system time. */
    public long rssMibMicros;

    public long peakRssKib;
    public long peakVmKib;
    public long readCallBytes;
    public long writeCallBytes;
    public long readBytes;
    public long writeBytes;
    public long majorFaults;
    public long minorFaults;
    public long voluntarySwitches;
    public long involuntarySwitches;
    public long exeDevice;
    public long exeInode;

    public FakeThread(int pid, int ppid, String name) {
        this.pid = pid;
        this.tgid = pid;
        this.ppid = ppid;
        this.name = name.getBytes(StandardCharsets.UTF_8);
    }
}
