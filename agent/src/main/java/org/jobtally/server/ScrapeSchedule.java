package org.jobtally.server;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;

/**
 * Which jobs a scrape must read again. Of a job that has not run, only the waste has moved, so its last reading serves
 * for as long as the job had been known by then, and for a minute at most. It belongs to the kernel loop.
 */
final class ScrapeSchedule<J> {
    private static final long MAX_REUSE_NANOS = TimeUnit.MINUTES.toNanos(1);

    private record Reading(long revision, long firstNanos, long nanos) {
        boolean serves(long revisionNow, long nowNanos) {
            return revision == revisionNow && nowNanos - nanos < Math.min(MAX_REUSE_NANOS, nanos - firstNanos);
        }
    }

    private final ToLongFunction<J> revisionOf;
    private final LongSupplier nanoClock;
    private final Map<J, Reading> readings = new HashMap<>();

    /** @param revisionOf changes when a job is found to have run; so a reading of a busy job makes the next one due */
    ScrapeSchedule(ToLongFunction<J> revisionOf, LongSupplier nanoClock) {
        this.revisionOf = revisionOf;
        this.nanoClock = nanoClock;
    }

    /** If so, the job counts as read from now on. */
    boolean isDue(J job) {
        long revision = revisionOf.applyAsLong(job);
        long nowNanos = nanoClock.getAsLong();
        Reading last = readings.get(job);
        if (last != null && last.serves(revision, nowNanos)) {
            return false;
        }
        readings.put(job, new Reading(revision, last == null ? nowNanos : last.firstNanos(), nowNanos));
        return true;
    }

    void forgetAllBut(List<J> running) {
        readings.keySet().retainAll(new HashSet<>(running));
    }
}
