package org.jobtally.bench;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;
import org.jobtally.kernel.events.KernelEvents;
import org.jobtally.netlink.ProcessEventDecoder;
import org.jobtally.netlink.TaskstatsRecord;
import org.jobtally.netlink.fake.FakeDatagrams;
import org.jobtally.netlink.fake.FakeThread;

/**
 * A 256-CPU node on which one parent starts 200,000 short processes a second, in bytes and on a clock of its own. Each
 * process is a fork, an exec, an exit event and a record, and has random figures so that its row compresses no better
 * than a real one.
 */
final class Storm {
    static final int VERSION = 17;
    static final int CPUS = 256;
    static final int PARENT_PID = 999;
    static final int FIRST_PID = 1000;
    static final int PIDS = 32_768;
    static final int PROCESSES_A_BATCH = 2000;
    static final List<String> COMMANDS = List.of("cc1", "as", "ld", "sed", "grep", "sort", "cut", "gzip");

    private static final long NANOS_BETWEEN_FORKS = 5000;
    /** Where proc_event.timestamp_ns stands in its datagram. */
    private static final int EVENT_NANOS = 44;

    private final Tape forks = new Tape();
    private final Tape execs = new Tape();
    private final Tape exits = new Tape();
    private final Tape records = new Tape();
    private final long[] elapsedNanos = new long[PIDS];
    private final int[] lateNanos = new int[PIDS];
    private final TaskstatsRecord record = new TaskstatsRecord();
    private final long startNanos = System.nanoTime();
    private final int alive;
    private long forked;
    private long exited;
    private volatile long nowNanos = startNanos;

    /** One datagram for each pid, all of one length, outside the heap as a socket's are. */
    private static final class Tape {
        ByteBuffer bytes = ByteBuffer.allocate(0);
        int length;

        void append(ByteBuffer datagram) {
            if (length == 0) {
                length = datagram.limit();
                bytes = ByteBuffer.allocateDirect(length * PIDS).order(ByteOrder.nativeOrder());
            }
            bytes.put(datagram);
        }
    }

    /** @param alive how many processes are still running at the end of each batch */
    Storm(int alive) {
        this.alive = alive;
        Random random = new Random(1);
        for (int slot = 0; slot < PIDS; slot++) {
            FakeThread thread = randomProcess(FIRST_PID + slot, random);
            forks.append(FakeDatagrams.fork(PARENT_PID, thread.pid, thread.pid, 0));
            execs.append(FakeDatagrams.exec(thread.pid, 0));
            exits.append(FakeDatagrams.exit(thread.pid, thread.pid, 0));
            records.append(FakeDatagrams.taskstats(VERSION, thread));
            elapsedNanos[slot] = thread.elapsedMicros * 1000;
            lateNanos[slot] = random.nextInt((int) NANOS_BETWEEN_FORKS);
        }
    }

    static String commandOf(int pid) {
        return COMMANDS.get(pid % COMMANDS.size());
    }

    static FakeThread randomProcess(int pid, Random random) {
        FakeThread thread = new FakeThread(pid, PARENT_PID, commandOf(pid));
        thread.elapsedMicros = 600L + random.nextInt(670);
        thread.groupElapsedMicros = thread.elapsedMicros;
        thread.exactCpuNanos = 300_000 + random.nextLong(thread.elapsedMicros * 1000 - 300_000);
        thread.systemMicros = random.nextInt(6) == 0 ? 4000 : 0;
        thread.peakRssKib = 4L * (300 + random.nextInt(2000));
        thread.peakVmKib = thread.peakRssKib + 4L * random.nextInt(3000);
        thread.minorFaults = 60L + random.nextInt(500);
        thread.voluntarySwitches = 1L + random.nextInt(4);
        thread.involuntarySwitches = random.nextInt(3);
        thread.writeBytes = random.nextInt(4) == 0 ? 4096L * random.nextInt(64) : 0;
        thread.waitStatus = random.nextInt(50) == 0 ? 1 << 8 : 0;
        thread.exeDevice = 0x801;
        thread.exeInode = 5000L + pid % COMMANDS.size();
        return thread;
    }

    long nowNanos() {
        return nowNanos;
    }

    long exited() {
        return exited;
    }

    /** Ten milliseconds of the storm. */
    void batch(KernelEvents events) {
        play(events, forked + PROCESSES_A_BATCH, alive);
    }

    /** Ends the processes that are left, and plays the empty batches that follow. */
    void end(KernelEvents events) {
        for (int i = 0; i < 3; i++) {
            play(events, forked, 0);
        }
    }

    private void play(KernelEvents events, long untilForked, int leftAlive) {
        long firstRecord = exited;
        nowNanos = startNanos + (untilForked + CPUS) * NANOS_BETWEEN_FORKS;
        while (forked < untilForked || forked - exited > leftAlive) {
            if (forked - exited > leftAlive) {
                send(exits, exited, forkNanos(exited) + elapsedNanos[slot(exited)], events);
                exited++;
            } else {
                send(forks, forked, forkNanos(forked), events);
                send(execs, forked, forkNanos(forked) + 100_000, events);
                forked++;
            }
        }
        for (long onCpu = firstRecord; onCpu < firstRecord + CPUS; onCpu++) {
            for (long process = onCpu; process < exited; process += CPUS) {
                require(record.decode(records.bytes, slot(process) * records.length, records.length));
                events.taskstats((int) (process % CPUS), record);
            }
        }
        events.batchEnd(true);
    }

    private long forkNanos(long process) {
        return startNanos + process * NANOS_BETWEEN_FORKS + lateNanos[slot(process)];
    }

    private static void send(Tape tape, long process, long nanos, KernelEvents events) {
        int offset = slot(process) * tape.length;
        tape.bytes.putLong(offset + EVENT_NANOS, nanos);
        require(ProcessEventDecoder.decode(tape.bytes, offset, tape.length, events));
    }

    private static int slot(long process) {
        return (int) (process % PIDS);
    }

    private static void require(boolean decoded) {
        if (!decoded) {
            throw new IllegalStateException("a replayed datagram is malformed");
        }
    }
}
