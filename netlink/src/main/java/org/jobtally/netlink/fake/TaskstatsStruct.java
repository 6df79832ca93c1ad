package org.jobtally.netlink.fake;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Writes struct taskstats field by field, as each version's header declares it, and so shares no offset with the decoder. */
final class TaskstatsStruct {
    private static final int MAX_BYTES = 1024;
    private static final int TS_COMM_LEN = 32;
    private static final int MAX_NAME_BYTES = 15;
    private static final int DELAY_KINDS = 8;
    /** Stands in every field that the decoder should not read. */
    private static final long UNREAD = 0x5a5a_5a5a_5a5a_5a5aL;

    private final ByteBuffer out = ByteBuffer.allocate(MAX_BYTES).order(ByteOrder.nativeOrder());
    private final int version;

    private TaskstatsStruct(int version) {
        this.version = version;
    }

    static byte[] encode(int version, FakeThread thread) {
        TaskstatsStruct struct = new TaskstatsStruct(version);
        struct.writeVersion9(thread);
        struct.writeLaterFields(thread);
        return Arrays.copyOf(struct.out.array(), struct.out.position());
    }

    private void writeVersion9(FakeThread t) {
        int flags = (t.forkedWithoutExec ? 0x01 : 0) | (t.lastOfGroup && version >= 12 ? 0x20 : 0);
        out.putShort((short) version).putShort((short) 0).putInt(t.waitStatus);
        out.put((byte) flags).put(new byte[7]);
        out.putLong(t.timesScheduled).putLong(t.queuedNanos);
        unread(version == 15 ? 2 : 0); // the largest and smallest time queued
        delay(); // blkio
        delay(); // swapin
        unread(1); // cpu_run_real_total
        out.putLong(t.exactCpuNanos);
        out.put(Arrays.copyOf(Arrays.copyOf(t.name, Math.min(t.name.length, MAX_NAME_BYTES)), TS_COMM_LEN));
        unread(1); // ac_sched
        out.putInt((int) t.uid).putInt((int) UNREAD).putInt(t.pid).putInt(t.ppid);
        unread(1); // ac_btime
        out.putLong(t.elapsedMicros).putLong(t.userMicros).putLong(t.systemMicros);
        out.putLong(t.minorFaults).putLong(t.majorFaults);
        out.putLong(t.rssMibMicros);
        unread(1); // virtmem
        out.putLong(t.peakRssKib).putLong(t.peakVmKib);
        out.putLong(t.readCallBytes).putLong(t.writeCallBytes);
        unread(2); // system calls that read and wrote
        out.putLong(t.readBytes).putLong(t.writeBytes);
        unread(1); // cancelled_write_bytes
        out.putLong(t.voluntarySwitches).putLong(t.involuntarySwitches);
        unread(3); // scaled times
        delay(); // freepages
        delay(); // thrashing
    }

    private void writeLaterFields(FakeThread t) {
        if (version >= 10) {
            unread(1); // ac_btime64
        }
        if (version >= 11) {
            delay(); // compact
        }
        if (version >= 12) {
            out.putInt(t.tgid).putInt(0).putLong(t.groupElapsedMicros);
            out.putLong(t.exeDevice).putLong(t.exeInode);
        }
        if (version >= 13) {
            delay(); // wpcopy
        }
        if (version >= 14) {
            delay(); // irq
        }
        if (version >= 16) {
            unread(2 * DELAY_KINDS); // each delay's largest and smallest
        }
        if (version >= 17) {
            unread(2 * DELAY_KINDS); // when each was largest
        }
        if (version >= 18) {
            unread(4); // whatever a later kernel appends
        }
    }

    /** A count and a total; version 15 alone has the largest and smallest beside them. */
    private void delay() {
        unread(version == 15 ? 4 : 2);
    }

    private void unread(int fields) {
        for (int i = 0; i < fields; i++) {
            out.putLong(UNREAD);
        }
    }
}
