package org.jobtally.kernel.events;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jobtally.kernel.Libc;
import org.jobtally.netlink.DatagramBatch;
import org.jobtally.netlink.NetlinkException;
import org.jobtally.netlink.ProcessEventSocket;
import org.jobtally.netlink.ProcessEvents;
import org.jobtally.netlink.TaskstatsRecord;
import org.jobtally.netlink.TaskstatsSocket;
import org.jobtally.support.CpuList;
import org.jspecify.annotations.Nullable;

/**
 * What the kernel was seen to send when a thread of our own ended. A subscription alone proves nothing: in the wrong
 * namespace it succeeds and stays silent.
 *
 * @param exactCpuTime whether CPU time comes in nanoseconds and not only in timer ticks
 */
public record KernelProbe(int recordVersion, boolean processEvents, boolean exactCpuTime) {
    private static final int BUFFER_BYTES = 16 << 20;
    private static final int MAX_DATAGRAMS = 1 << 16;
    private static final int ATTEMPTS = 5;
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long POLL_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    /** Blocks for a few milliseconds. */
    public static KernelProbe obtain(Machine machine) throws Refusal {
        try {
            String cpus = CpuList.format(machine.possibleCpus());
            DatagramBatch batch = new DatagramBatch(8);
            for (int attempt = 1; ; attempt++) {
                Attempt probe = new Attempt();
                boolean lost = probe.observe(cpus, batch);
                // In a storm, ours may be among the dropped.
                if (!lost || attempt == ATTEMPTS || (probe.version > 0 && probe.forkSeen)) {
                    return probe.verdict(lost);
                }
            }
        } catch (NetlinkException e) {
            throw Refusal.of(e);
        } catch (LinkageError e) {
            throw Refusal.noNativeCode(e);
        }
    }

    private static final class Attempt implements ProcessEvents {
        private volatile int threadId;
        private int version;
        private boolean memoryFigures;
        private boolean exactCpuTime;
        private boolean forkSeen;

        /** Returns whether any datagram was lost meanwhile. */
        boolean observe(String cpus, DatagramBatch batch) throws NetlinkException {
            try (TaskstatsSocket records = TaskstatsSocket.open(cpus, BUFFER_BYTES, batch, this::taskstats);
                    ProcessEventSocket events = connectorIfAny(batch)) {
                endOneThread();
                records.read(MAX_DATAGRAMS);
                if (events != null) {
                    events.read(MAX_DATAGRAMS);
                }
                return records.takeLost() > 0 || (events != null && events.takeLost() > 0);
            }
        }

        KernelProbe verdict(boolean lost) throws Refusal {
            if (version == 0) {
                throw lost ? Refusal.unreadableRecords() : Refusal.silence();
            }
            if (!memoryFigures) {
                throw Refusal.noMemoryFigures();
            }
            return new KernelProbe(version, forkSeen, exactCpuTime);
        }

        private @Nullable ProcessEventSocket connectorIfAny(DatagramBatch batch) {
            try {
                return ProcessEventSocket.open(BUFFER_BYTES, batch, this);
            } catch (NetlinkException e) {
                return null;
            }
        }

        /** Joining is too early: the record is sent for certain only once the thread has left /proc. */
        private void endOneThread() {
            new Thread(this::runBriefly, "jt-proof").start();
            long deadline = System.nanoTime() + TIMEOUT_NANOS;
            while ((threadId == 0 || Files.exists(Path.of("/proc/self/task/" + threadId)))
                    && deadline - System.nanoTime() > 0) {
                LockSupport.parkNanos(POLL_NANOS);
            }
        }

        private void runBriefly() {
            // A sleep makes the scheduler book the CPU time so far.
            LockSupport.parkNanos(POLL_NANOS);
            threadId = Libc.gettid();
        }

        private void taskstats(TaskstatsRecord record) {
            if (record.pid() == threadId) {
                version = record.version();
                memoryFigures = record.peakRssBytes() > 0;
                exactCpuTime = record.hasExactCpuTime();
            }
        }

        @Override
        public void fork(int parentTgid, int childPid, int childTgid, long nanos) {
            forkSeen |= childPid == threadId;
        }

        @Override
        public void exec(int tgid, long nanos) {}

        @Override
        public void exit(int pid, int tgid, long nanos) {}
    }
}
