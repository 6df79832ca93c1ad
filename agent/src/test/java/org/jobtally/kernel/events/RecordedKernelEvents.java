package org.jobtally.kernel.events;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.netlink.TaskstatsRecord;

/** Keeps what a listener receives of the descendants of this JVM, and only counts the rest. */
class RecordedKernelEvents implements KernelEvents {
    record Exit(int cpu, int pid, int ppid, String name, int waitStatus, long peakRssBytes, long exeInode) {}

    final List<Exit> exits = Collections.synchronizedList(new ArrayList<>());
    final Map<Integer, Long> forkNanos = new ConcurrentHashMap<>();
    final Set<Integer> execs = ConcurrentHashMap.newKeySet();
    final Set<Integer> exitEvents = ConcurrentHashMap.newKeySet();
    final Set<Integer> lateRecords = ConcurrentHashMap.newKeySet();
    final Map<Integer, Long> lostByCpu = new ConcurrentHashMap<>();
    final AtomicLong lostEvents = new AtomicLong();
    final AtomicLong batches = new AtomicLong();
    volatile int version;

    private final int self = (int) ProcessHandle.current().pid();
    private final Set<Integer> recorded = new HashSet<>();
    private final Set<Integer> awaitingRecord = new HashSet<>();

    List<Exit> childrenOf(long ppid) {
        return List.copyOf(exits).stream().filter(exit -> exit.ppid() == ppid).toList();
    }

    List<Exit> recordsOf(long pid) {
        return List.copyOf(exits).stream().filter(exit -> exit.pid() == pid).toList();
    }

    /** For a test in which fork events are lost. */
    void adopt(long pid) {
        forkNanos.put((int) pid, System.nanoTime());
    }

    @Override
    public void listening(int recordVersion, boolean processEvents) {
        version = recordVersion;
    }

    @Override
    public void fork(int parentTgid, int childPid, int childTgid, long nanos) {
        if (isOurs(parentTgid) && childPid == childTgid) {
            forkNanos.put(childPid, nanos);
        } else {
            forkNanos.remove(childPid);
        }
    }

    @Override
    public void exec(int tgid, long nanos) {
        if (isOurs(tgid)) {
            execs.add(tgid);
        }
    }

    @Override
    public void exit(int pid, int tgid, long nanos) {
        if (forkNanos.containsKey(pid)) {
            exitEvents.add(pid);
            awaitingRecord.add(pid);
        }
    }

    @Override
    public void taskstats(int cpu, TaskstatsRecord r) {
        if (isOurs(r.ppid())) {
            recorded.add(r.pid());
            exits.add(new Exit(cpu, r.pid(), r.ppid(), r.name(), r.waitStatus(), r.peakRssBytes(), r.exeInode()));
        }
    }

    @Override
    public void recordsLost(int cpu, long count) {
        lostByCpu.merge(cpu, count, Long::sum);
    }

    @Override
    public void processEventsLost(long count) {
        lostEvents.addAndGet(count);
    }

    @Override
    public void batchEnd(boolean caughtUp) {
        batches.incrementAndGet();
        if (caughtUp) {
            awaitingRecord.removeIf(recorded::contains);
            lateRecords.addAll(awaitingRecord);
            awaitingRecord.clear();
        }
    }

    private boolean isOurs(int pid) {
        return pid == self || forkNanos.containsKey(pid);
    }
}
