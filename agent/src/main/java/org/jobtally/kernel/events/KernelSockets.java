package org.jobtally.kernel.events;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.kernel.ReadySet;
import org.jobtally.kernel.SystemCallException;
import org.jobtally.netlink.DatagramBatch;
import org.jobtally.netlink.NetlinkException;
import org.jobtally.netlink.ProcessEventSocket;
import org.jobtally.netlink.Subscription;
import org.jobtally.netlink.TaskstatsSocket;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The process connector and one taskstats socket for each CPU, read together as one batch. */
final class KernelSockets implements AutoCloseable {
    enum Batch {
        EMPTY,
        CAUGHT_UP,
        BEHIND
    }

    private static final int DATAGRAMS_A_CALL = 32;
    /** Shared among the ready CPUs, so that a backlog leaves the loop's other work its turn. */
    private static final int MAX_RECORDS_A_BATCH = 8192;
    /** Far more than the records' events, so that no record is read long before its fork. */
    private static final int MAX_EVENTS_A_BATCH = 8 * MAX_RECORDS_A_BATCH;

    /**
     * A longer gap between two calls ends the batch. The records from that time would come before their forks, and those
     * of a pid that was used twice would be taken for one process's.
     */
    private static final long STALL_NANOS = 10_000_000;

    private static final int CONNECTOR_KEY = -1;

    private final KernelEvents events;
    private final List<SocketPlan.CpuSocket> plan;
    private final List<TaskstatsSocket> sockets = new ArrayList<>();
    private final ReadySet ready;
    private @Nullable ProcessEventSocket connector;
    private boolean received;
    private boolean behind;
    private boolean stalled;
    private long lastCallNanos;

    KernelSockets(SocketPlan socketPlan, boolean processEvents, KernelEvents events) throws IOException {
        this.events = events;
        plan = socketPlan.cpuSockets();
        ready = new ReadySet(plan.size() + 1);
        DatagramBatch batch = new DatagramBatch(DATAGRAMS_A_CALL);
        try {
            if (processEvents) {
                connector = ProcessEventSocket.open(socketPlan.connectorBytes(), batch, events);
                ready.add(connector.fd(), CONNECTOR_KEY);
            }
            for (SocketPlan.CpuSocket planned : plan) {
                int cpu = planned.cpu();
                TaskstatsSocket socket = TaskstatsSocket.open(
                        Integer.toString(cpu), planned.bufferBytes(), batch, record -> events.taskstats(cpu, record));
                if (planned.tickless()) {
                    socket.expectTicklessCpus();
                }
                sockets.add(socket);
                ready.add(socket.fd(), sockets.size() - 1);
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** Readable while any socket is. */
    int fd() {
        return ready.fd();
    }

    Batch readBatch() throws SystemCallException {
        received = false;
        behind = false;
        stalled = false;
        if (connector != null) {
            long lost = read(connector, MAX_EVENTS_A_BATCH);
            if (lost > 0) {
                events.processEventsLost(lost);
            }
        }
        // Asked only now, so that the record of every exit event just read is in this batch.
        int count = ready.poll();
        for (int i = 0; i < count; i++) {
            int key = ready.key(i);
            long lost = key == CONNECTOR_KEY ? 0 : read(sockets.get(key), Math.max(1, MAX_RECORDS_A_BATCH / count));
            if (lost > 0) {
                events.recordsLost(plan.get(key).cpu(), lost);
            }
        }
        events.batchEnd(!behind);
        return behind ? Batch.BEHIND : received ? Batch.CAUGHT_UP : Batch.EMPTY;
    }

    /** Returns how many datagrams were lost. A fault in one socket or its handler costs the others nothing. */
    private long read(Subscription socket, int limit) {
        try {
            for (int left = limit; left > 0 && mayRead(socket); left -= DATAGRAMS_A_CALL) {
                received |= socket.read(DATAGRAMS_A_CALL) > 0;
                if (socket.drained()) {
                    return socket.takeLost();
                }
            }
            behind = true;
        } catch (NetlinkException e) {
            Log.warn(String.valueOf(e.getMessage()));
            received = true;
        } catch (RuntimeException e) {
            Log.error("handling a kernel event failed", e);
            received = true;
            behind |= !socket.drained();
        }
        return socket.takeLost();
    }

    private boolean mayRead(Subscription socket) {
        long nowNanos = System.nanoTime();
        stalled |= connector != null && socket instanceof TaskstatsSocket && nowNanos - lastCallNanos > STALL_NANOS;
        lastCallNanos = nowNanos;
        return !stalled;
    }

    @Override
    public void close() {
        if (connector != null) {
            connector.close();
        }
        sockets.forEach(TaskstatsSocket::close);
        ready.close();
    }
}
