package org.jobtally.collect.placement;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The processes being followed, by pid. While a backlog is read, a pid can stand for several, the newest first.
 *
 * <p>A job, or all that is outside jobs, may take a place only while it has less than four times the free ones. So one
 * job gets 160,000, which leaves 32,000 for a second as large. Its further processes are skipped: the job is incomplete,
 * and their records count as lost.
 */
final class ProcessTable {
    private static final int MAX_PROCESSES = 200_000;
    private static final int SHARE_PER_FREE_PLACE = 4;
    private static final int BUCKETS = 1 << 14;
    /** Entries kept for reuse, about 6 MiB. The others are freed. */
    private static final int MAX_SPARE = 16_384;

    final List<JobProcesses> jobs = new ArrayList<>();

    private final List<JobProcesses> overflowing = new ArrayList<>();
    private final @Nullable TrackedProcess[] buckets = new TrackedProcess[BUCKETS];
    private final ArrayDeque<TrackedProcess> spare = new ArrayDeque<>();
    private int size;
    private int fewestSpare;

    static boolean isWithinShare(int own, int free) {
        return own < SHARE_PER_FREE_PLACE * free;
    }

    void close(JobProcesses job) {
        jobs.remove(job);
        overflowing.remove(job);
    }

    @Nullable
    TrackedProcess newest(int pid) {
        return firstWith(pid, buckets[pid & (BUCKETS - 1)]);
    }

    /** The process that had this one's pid before it. */
    @Nullable
    TrackedProcess older(TrackedProcess process) {
        return firstWith(process.pid, process.nextInTable);
    }

    /** Null if the job that the process is to join, or else the rest of the node, has used up its share. */
    @Nullable
    TrackedProcess add(int pid, long nowNanos, @Nullable JobProcesses job) {
        int free = MAX_PROCESSES - size;
        if (!isWithinShare(size, free) && !isWithinShare(job == null ? outsideJobs() : job.size, free)) {
            if (job != null) {
                skip(pid, job);
            }
            return null;
        }
        forgetSkipped(pid);
        TrackedProcess process = spare.isEmpty() ? new TrackedProcess() : spare.removeLast();
        fewestSpare = Math.min(fewestSpare, spare.size());
        process.reset(pid, nowNanos);
        process.inTable = true;
        process.nextInTable = buckets[pid & (BUCKETS - 1)];
        buckets[pid & (BUCKETS - 1)] = process;
        size++;
        return process;
    }

    /** Null also for a skipped process. */
    @Nullable
    TrackedProcess newestOrAdd(int pid, long nowNanos) {
        TrackedProcess known = newest(pid);
        return known != null || skippedBy(pid) != null ? known : add(pid, nowNanos, null);
    }

    /** Notes a pid as the job's, so that neither it nor its descendants use up the share of the rest of the node. */
    void skip(int pid, JobProcesses job) {
        forgetSkipped(pid);
        if (!overflowing.contains(job)) {
            overflowing.add(job);
            for (JobProcesses at = job; at != null; at = at.outer) {
                at.account.tooManyProcesses();
            }
        }
        job.skipped.set(pid);
    }

    @Nullable
    JobProcesses skippedBy(int pid) {
        for (int i = 0; i < overflowing.size(); i++) {
            if (overflowing.get(i).skipped.get(pid)) {
                return overflowing.get(i);
            }
        }
        return null;
    }

    void forgetSkipped(int pid) {
        JobProcesses job = skippedBy(pid);
        if (job != null) {
            job.skipped.clear(pid);
        }
    }

    /** Frees the pid. The entry stays valid, as a parent too, until {@link #recycle}. */
    void remove(TrackedProcess process) {
        if (!process.inTable) {
            return;
        }
        int bucket = process.pid & (BUCKETS - 1);
        TrackedProcess before = null;
        for (TrackedProcess at = buckets[bucket]; at != null && at != process; at = at.nextInTable) {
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

    void recycle(TrackedProcess process) {
        remove(process);
        if (process.job != null) {
            process.job.remove(process);
        }
        process.serial++;
        process.parent = null;
        process.earlierPrograms = List.of();
        process.awaitsName = false;
        if (spare.size() < MAX_SPARE) {
            spare.addLast(process);
        }
    }

    /** Frees the entries that were spare all the time since the last call, as after a storm. */
    void trim() {
        for (; fewestSpare > 0; fewestSpare--) {
            spare.removeFirst();
        }
        fewestSpare = spare.size();
    }

    /** The action may remove the process that it is given, and no other. */
    void forEach(Consumer<TrackedProcess> action) {
        for (TrackedProcess first : buckets) {
            TrackedProcess process = first;
            while (process != null) {
                TrackedProcess next = process.nextInTable;
                action.accept(process);
                process = next;
            }
        }
    }

    int size() {
        return size;
    }

    private int outsideJobs() {
        int outside = size;
        for (int i = 0; i < jobs.size(); i++) {
            outside -= jobs.get(i).size;
        }
        return outside;
    }

    private static @Nullable TrackedProcess firstWith(int pid, @Nullable TrackedProcess from) {
        TrackedProcess process = from;
        while (process != null && process.pid != pid) {
            process = process.nextInTable;
        }
        return process;
    }
}
