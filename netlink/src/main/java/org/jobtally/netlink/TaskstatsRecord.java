package org.jobtally.netlink;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;

/**
 * What the kernel says of one exited <em>thread</em>. Times, faults and I/O are the thread's own; the memory peaks are
 * its whole process's, since its last exec.
 *
 * <p>The object is reused: each {@link #decode} overwrites it, so copy what you keep. No figure is negative.
 */
public final class TaskstatsRecord {
    public static final int OLDEST_VERSION = 9;
    /** The first version with the thread group and the executable (Linux 5.19). */
    public static final int THREAD_GROUP_VERSION = 12;

    private static final int TASKSTATS_TYPE_STATS = 3;
    private static final int TASKSTATS_TYPE_AGGR_PID = 4;
    private static final int AFORK = 0x01;
    private static final int AGROUP = 0x20;

    // Offsets in struct taskstats.
    private static final int AC_EXITCODE = 4;
    private static final int AC_FLAG = 8;
    private static final int CPU_COUNT = 16;
    private static final int CPU_DELAY_TOTAL = 24;
    private static final int CPU_RUN_VIRTUAL_TOTAL = 72;
    private static final int AC_COMM = 80;
    private static final int AC_UID = 120;
    private static final int AC_PID = 128;
    private static final int AC_PPID = 132;
    private static final int AC_ETIME = 144;
    private static final int AC_UTIME = 152;
    private static final int AC_STIME = 160;
    private static final int AC_MINFLT = 168;
    private static final int AC_MAJFLT = 176;
    private static final int COREMEM = 184;
    private static final int HIWATER_RSS = 200;
    private static final int HIWATER_VM = 208;
    private static final int READ_CHAR = 216;
    private static final int WRITE_CHAR = 224;
    private static final int READ_BYTES = 248;
    private static final int WRITE_BYTES = 256;
    private static final int NVCSW = 272;
    private static final int NIVCSW = 280;
    private static final int AC_TGID = 368;
    private static final int AC_TGETIME = 376;
    private static final int AC_EXE_DEV = 384;
    private static final int AC_EXE_INODE = 392;

    // Version 15 put new fields amid the old ones, and version 16 moved them to the end.
    private static final int SHIFTED_VERSION = 15;
    private static final int SHIFT_OF_THREAD_FIELDS = 48;
    private static final int SHIFT_OF_GROUP_FIELDS = 96;

    /** Figures of more bits than these are corrupt, and would overflow when scaled or added. */
    private static final int MAX_SCALED_BITS = 52;

    private static final int MAX_COUNT_BITS = 62;
    private static final long LONGEST_TICK_NANOS = 10_000_000;

    /** Interrupts and a hypervisor take time too, so a gap below this part of the booked time is put down to them. */
    private static final int PARTS_OF_BOOKED_TIME = 4;

    private static final int NANOS_PER_MICRO = 1000;
    private static final int BYTES_PER_KIB = 1024;
    private static final int NAME_BYTES = 16;

    private boolean tickless;
    private int version;
    private int flags;
    private int waitStatus;
    private int pid;
    private int tgid;
    private int ppid;
    private int uid;
    private long elapsedMicros;
    private long groupElapsedMicros;
    private boolean exactCpuTime;
    private long userNanos;
    private long systemNanos;
    private long cpuWaitNanos;
    private long rssMibMicros;
    private long tickMicros;
    private long peakRssKib;
    private long peakVmKib;
    private long readCallBytes;
    private long writeCallBytes;
    private long readBytes;
    private long writeBytes;
    private long majorFaults;
    private long minorFaults;
    private long contextSwitches;
    private long exeDevice;
    private long exeInode;
    private long nameHead;
    private long nameTail;

    /**
     * Says that the records come from a CPU in {@code nohz_full}. There the scheduler books time only once a second,
     * while the user and system fields are measured, so the larger figure is taken.
     */
    public void expectTicklessCpu() {
        tickless = true;
    }

    /**
     * Reads the thread's record in a taskstats datagram. A later, longer version is read by its known prefix.
     *
     * @param bytes in native byte order
     * @return false if the datagram is malformed; this object then holds nothing of use
     */
    public boolean decode(ByteBuffer bytes, int offset, int length) {
        if (!Message.isWhole(bytes, offset, length) || Message.type(bytes, offset) <= Message.NLMSG_DONE) {
            return false;
        }
        int thread = Attribute.find(
                bytes, offset + GenericFamily.ATTRIBUTES, Message.end(bytes, offset), TASKSTATS_TYPE_AGGR_PID);
        if (thread == Attribute.ABSENT) {
            return false;
        }
        int stats =
                Attribute.find(bytes, Attribute.payload(thread), Attribute.end(bytes, thread), TASKSTATS_TYPE_STATS);
        return stats != Attribute.ABSENT && readStruct(bytes, Attribute.payload(stats), Attribute.end(bytes, stats));
    }

    private boolean readStruct(ByteBuffer bytes, int start, int end) {
        if (end - start < Short.BYTES) {
            return false;
        }
        version = bytes.getChar(start);
        int thread = version == SHIFTED_VERSION ? start + SHIFT_OF_THREAD_FIELDS : start;
        int group = version == SHIFTED_VERSION ? start + SHIFT_OF_GROUP_FIELDS : start;
        boolean grouped = hasThreadGroup();
        int lastField = grouped ? group + AC_EXE_INODE : thread + NIVCSW;
        if (version < OLDEST_VERSION || lastField + Long.BYTES > end) {
            return false;
        }
        waitStatus = bytes.getInt(start + AC_EXITCODE);
        flags = bytes.get(start + AC_FLAG);
        uid = bytes.getInt(thread + AC_UID);
        pid = bytes.getInt(thread + AC_PID);
        ppid = bytes.getInt(thread + AC_PPID);
        tgid = grouped ? bytes.getInt(group + AC_TGID) : pid;
        elapsedMicros = bytes.getLong(thread + AC_ETIME);
        groupElapsedMicros = grouped ? bytes.getLong(group + AC_TGETIME) : elapsedMicros;
        exeDevice = grouped ? bytes.getLong(group + AC_EXE_DEV) : 0;
        exeInode = grouped ? bytes.getLong(group + AC_EXE_INODE) : 0;
        peakRssKib = bytes.getLong(thread + HIWATER_RSS);
        peakVmKib = bytes.getLong(thread + HIWATER_VM);
        readCallBytes = bytes.getLong(thread + READ_CHAR);
        writeCallBytes = bytes.getLong(thread + WRITE_CHAR);
        readBytes = bytes.getLong(thread + READ_BYTES);
        writeBytes = bytes.getLong(thread + WRITE_BYTES);
        minorFaults = bytes.getLong(thread + AC_MINFLT);
        majorFaults = bytes.getLong(thread + AC_MAJFLT);
        long voluntary = bytes.getLong(thread + NVCSW);
        long involuntary = bytes.getLong(thread + NIVCSW);
        contextSwitches = voluntary + involuntary;
        long exactNanos = bytes.getLong(thread + CPU_RUN_VIRTUAL_TOTAL);
        long userMicros = bytes.getLong(thread + AC_UTIME);
        long systemMicros = bytes.getLong(thread + AC_STIME);
        rssMibMicros = Math.max(0, bytes.getLong(thread + COREMEM));
        tickMicros = userMicros + systemMicros;
        boolean onlyRanOrQueued = voluntary == 0 && bytes.getLong(start + CPU_COUNT) > 0;
        long queuedNanos = bytes.getLong(start + CPU_DELAY_TOTAL);
        cpuWaitNanos = Math.max(0, Math.min(queuedNanos, elapsedNanos()));
        long unbookedNanos = onlyRanOrQueued ? unbookedNanos(exactNanos, queuedNanos) : 0;
        splitCpuTime(exactNanos + unbookedNanos, userMicros, systemMicros);
        readName(bytes, thread + AC_COMM);
        long scaled = elapsedMicros | groupElapsedMicros | peakRssKib | peakVmKib | userMicros | systemMicros;
        long counts = readBytes | writeBytes | minorFaults | majorFaults | voluntary | involuntary | exactNanos;
        return (scaled >>> MAX_SCALED_BITS) == 0
                && ((counts | readCallBytes | writeCallBytes) >>> MAX_COUNT_BITS) == 0
                && pid > 0
                && tgid >= 0
                && ppid >= 0;
    }

    /**
     * The scheduler books CPU time at ticks and switches, and an exit is neither, so the last stretch is missing: most
     * of a short tool's time. For a thread that never slept, it is the age less the time booked and the time queued.
     */
    private long unbookedNanos(long bookedNanos, long queuedNanos) {
        long gapNanos = elapsedNanos() - bookedNanos - queuedNanos;
        return gapNanos > bookedNanos / PARTS_OF_BOOKED_TIME && gapNanos <= LONGEST_TICK_NANOS ? gapNanos : 0;
    }

    /** The user and system fields count timer ticks. The exact total is 0 on older kernels without delay accounting. */
    private void splitCpuTime(long exactNanos, long userMicros, long systemMicros) {
        exactCpuTime = exactNanos != 0;
        if (!exactCpuTime || (tickless && userMicros + systemMicros > exactNanos / NANOS_PER_MICRO)) {
            userNanos = userMicros * NANOS_PER_MICRO;
            systemNanos = systemMicros * NANOS_PER_MICRO;
            return;
        }
        double systemShare = systemMicros == 0 ? 0 : systemMicros / (double) (userMicros + systemMicros);
        systemNanos = Math.min(exactNanos, (long) (exactNanos * systemShare + 0.5));
        userNanos = exactNanos - systemNanos;
    }

    private void readName(ByteBuffer bytes, int at) {
        long head = littleEndian(bytes, at);
        long headMask = maskBeforeNul(head);
        nameHead = head & headMask;
        long tail = headMask == -1 ? littleEndian(bytes, at + Long.BYTES) : 0;
        nameTail = tail & maskBeforeNul(tail);
    }

    private static long littleEndian(ByteBuffer bytes, int at) {
        long word = bytes.getLong(at);
        return bytes.order() == ByteOrder.LITTLE_ENDIAN ? word : Long.reverseBytes(word);
    }

    private static long maskBeforeNul(long word) {
        // The lowest bit set is the top bit of the first zero byte.
        long zeros = (word - 0x0101010101010101L) & ~word & 0x8080808080808080L;
        return zeros == 0 ? -1 : ((zeros & -zeros) >>> 7) - 1;
    }

    /** The text of a name's two words. Bytes that are not UTF-8, as in a name cut mid-character, become U+FFFD. */
    public static String nameOf(long head, long tail) {
        byte[] name = ByteBuffer.allocate(NAME_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(head)
                .putLong(tail)
                .array();
        int length = 0;
        while (length < NAME_BYTES && name[length] != 0) {
            length++;
        }
        return new String(name, 0, length, StandardCharsets.UTF_8);
    }

    public int version() {
        return version;
    }

    /** The thread's id. */
    public int pid() {
        return pid;
    }

    /** Whether this version knows the thread group and the executable. */
    public boolean hasThreadGroup() {
        return version >= THREAD_GROUP_VERSION;
    }

    /** The process's id; the thread's own unless {@link #hasThreadGroup}. */
    public int tgid() {
        return tgid;
    }

    /** The parent at the time of the exit, so an orphan's adopter. */
    public int ppid() {
        return ppid;
    }

    /** The real user id. */
    public long uid() {
        return Integer.toUnsignedLong(uid);
    }

    /** Whether the process ended with this thread; false unless {@link #hasThreadGroup}. */
    public boolean lastOfGroup() {
        return hasThreadGroup() && (flags & AGROUP) != 0;
    }

    /** Whether the peaks include pages shared with the parent. Only a leader's record says so. */
    public boolean forkedWithoutExec() {
        return (flags & AFORK) != 0;
    }

    /** Its time in the queue for a CPU. Like the exact CPU time, it is 0 before Linux 5.14 without delay accounting. */
    public long cpuWaitNanos() {
        return cpuWaitNanos;
    }

    /** As wait(2) gives it. Older kernels fill it in for the leader only. */
    public int waitStatus() {
        return waitStatus;
    }

    public long elapsedNanos() {
        return elapsedMicros * NANOS_PER_MICRO;
    }

    /** The process's age; the thread's own unless {@link #hasThreadGroup}. */
    public long groupElapsedNanos() {
        return groupElapsedMicros * NANOS_PER_MICRO;
    }

    /** Whether user and system time come from the scheduler's own counts, not from whole timer ticks. */
    public boolean hasExactCpuTime() {
        return exactCpuTime;
    }

    /** The split between this and {@link #systemNanos} follows the timer ticks. */
    public long userNanos() {
        return userNanos;
    }

    public long systemNanos() {
        return systemNanos;
    }

    public long peakRssBytes() {
        return peakRssKib * BYTES_PER_KIB;
    }

    /** The process's mean RSS at the timer ticks that found this thread running, also before an exec; 0 if none did. */
    public double meanRssBytes() {
        return tickMicros == 0 ? 0 : (double) rssMibMicros * BYTES_PER_KIB * BYTES_PER_KIB / (double) tickMicros;
    }

    public long peakVmBytes() {
        return peakVmKib * BYTES_PER_KIB;
    }

    /** Bytes fetched from storage, rounded down to KiB. */
    public long readBytes() {
        return readBytes;
    }

    /** Bytes dirtied for storage, rounded down to KiB. */
    public long writeBytes() {
        return writeBytes;
    }

    /** What {@code read} and its kin returned ({@code rchar}), from storage, the cache, pipes or sockets. */
    public long readCallBytes() {
        return readCallBytes;
    }

    /** What was passed to {@code write} and its kin ({@code wchar}). */
    public long writeCallBytes() {
        return writeCallBytes;
    }

    public long majorFaults() {
        return majorFaults;
    }

    public long minorFaults() {
        return minorFaults;
    }

    /** Voluntary and involuntary. */
    public long contextSwitches() {
        return contextSwitches;
    }

    /** The executable's file system, encoded as st_dev; 0 unless {@link #hasThreadGroup}, and for a kernel thread. */
    public long exeDevice() {
        return exeDevice;
    }

    /** 0 unless {@link #hasThreadGroup}, and for a kernel thread. */
    public long exeInode() {
        return exeInode;
    }

    /** The name's bytes 0 to 7, little-endian and zero after its end: with the tail, a key that needs no allocation. */
    public long nameHead() {
        return nameHead;
    }

    /** The name's bytes 8 to 15. */
    public long nameTail() {
        return nameTail;
    }

    /** The thread's name, which its owner chose and the kernel cut at 15 bytes. Allocates. */
    public String name() {
        return nameOf(nameHead, nameTail);
    }
}
