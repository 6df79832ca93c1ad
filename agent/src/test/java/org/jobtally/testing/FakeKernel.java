package org.jobtally.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.jobtally.kernel.events.KernelEvents;
import org.jobtally.netlink.ProcessEventDecoder;
import org.jobtally.netlink.TaskstatsRecord;
import org.jobtally.netlink.fake.FakeDatagrams;
import org.jobtally.netlink.fake.FakeThread;

/** Plays a kernel of any record version in bytes, through the real decoders. Call it on the thread that owns the events. */
public final class FakeKernel {
    private final KernelEvents events;
    private final int version;
    private final boolean processEvents;
    private final TaskstatsRecord record = new TaskstatsRecord();

    /** Without process events, forks, execs and exits are passed over, as on a kernel that has none. */
    public FakeKernel(KernelEvents events, int recordVersion, boolean processEvents) {
        this.events = events;
        this.version = recordVersion;
        this.processEvents = processEvents;
        events.listening(recordVersion, processEvents);
    }

    /** A single-threaded process. Its other figures are public fields. */
    public static FakeThread process(
            int pid, int ppid, String name, Duration elapsed, Duration cpu, long peakRssBytes) {
        FakeThread thread = new FakeThread(pid, ppid, name);
        thread.elapsedMicros = elapsed.toNanos() / 1000;
        thread.groupElapsedMicros = thread.elapsedMicros;
        thread.exactCpuNanos = cpu.toNanos();
        thread.userMicros = cpu.toNanos() / 1000;
        thread.peakRssKib = peakRssBytes / 1024;
        thread.peakVmKib = 2 * thread.peakRssKib;
        return thread;
    }

    public void fork(int parentTgid, int childPid, long nanos) {
        send(FakeDatagrams.fork(parentTgid, childPid, childPid, nanos));
    }

    /** As in the kernel, the event names the process's parent, not the process. */
    public void newThread(int parentOfProcess, int tgid, int threadId, long nanos) {
        send(FakeDatagrams.fork(parentOfProcess, threadId, tgid, nanos));
    }

    public void exec(int tgid, long nanos) {
        send(FakeDatagrams.exec(tgid, nanos));
    }

    /** The exit event and then the record, in the order of a batch. */
    public void exit(int cpu, FakeThread thread, long nanos) {
        exitEvent(thread, nanos);
        record(cpu, thread);
    }

    public void exitEvent(FakeThread thread, long nanos) {
        send(FakeDatagrams.exit(thread.pid, thread.tgid, nanos));
    }

    public void record(int cpu, FakeThread thread) {
        ByteBuffer datagram = FakeDatagrams.taskstats(version, thread);
        assertThat(record.decode(datagram, 0, datagram.limit())).isTrue();
        events.taskstats(cpu, record);
    }

    /** Ends this batch and the empty one that follows it. */
    public void settle() {
        events.batchEnd(true);
        events.batchEnd(true);
    }

    private void send(ByteBuffer datagram) {
        if (processEvents) {
            assertThat(ProcessEventDecoder.decode(datagram, 0, datagram.limit(), events))
                    .isTrue();
        }
    }
}
