package org.jobtally.collect.placement;

import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The processes being followed, by pid. While a backlog is read, a pid can stand for several, the newest first. */
final class ProcessTable {
    static final int MAX_PROCESSES = 200_000;

    private static final int BUCKETS = 1 << 14;
    private static final int MAX_SPARE = 16_384;

    private final @Nullable Tracked[] buckets = new Tracked[BUCKETS];
    private final ArrayDeque<Tracked> spare = new ArrayDeque<>();
    private int size;

    @Nullable
    Tracked newest(int pid) {
        return firstWith(pid, buckets[pid & (BUCKETS - 1)]);
    }

    /** The process that had this one's pid before it. */
    @Nullable
    Tracked older(Tracked process) {
        return firstWith(process.pid, process.nextInTable);
    }

    /** Null if the table is full. */
    @Nullable
    Tracked add(int pid, long nowNanos) {
        if (size == MAX_PROCESSES) {
            return null;
        }
        Tracked process = spare.isEmpty() ? new Tracked() : spare.removeLast();
        process.reset(pid, nowNanos);
        process.inTable = true;
        process.nextInTable = buckets[pid & (BUCKETS - 1)];
        buckets[pid & (BUCKETS - 1)] = process;
        size++;
        return process;
    }

    @Nullable
    Tracked newestOrAdd(int pid, long nowNanos) {
        Tracked known = newest(pid);
        return known != null ? known : add(pid, nowNanos);
    }

    /** Frees the pid. The entry stays valid, as a parent too, until {@link #recycle}. */
    void remove(Tracked process) {
        if (!process.inTable) {
            return;
        }
        int bucket = process.pid & (BUCKETS - 1);
        Tracked before = null;
        for (Tracked at = buckets[bucket]; at != null && at != process; at = at.nextInTable) {
            before = at;
        }
        if (before == null) {
            buckets[bucket] = process.nextInTable;
        } else {
            before.nextInTable = process.nextInTable;
        }
        process.inTable = false;
        process.nextInTable = null;
        size--;
    }

    void recycle(Tracked process) {
        remove(process);
        if (process.job != null) {
            process.job.remove(process);
        }
        process.serial++;
        process.parent = null;
        process.awaitsName = false;
        if (spare.size() < MAX_SPARE) {
            spare.addLast(process);
        }
    }

    /** The action may remove the process that it is given, and no other. */
    void forEach(Consumer<Tracked> action) {
        for (Tracked first : buckets) {
            Tracked process = first;
            while (process != null) {
                Tracked next = process.nextInTable;
                action.accept(process);
                process = next;
            }
        }
    }

    int size() {
        return size;
    }

    private static @Nullable Tracked firstWith(int pid, @Nullable Tracked from) {
        Tracked process = from;
        while (process != null && process.pid != pid) {
            process = process.nextInTable;
        }
        return process;
    }
}
