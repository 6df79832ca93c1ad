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

    boolean isDue(J job) {
        Reading last = readings.get(job);
        return last == null || !last.serves(revisionOf.applyAsLong(job), nanoClock.getAsLong());
    }

    /** Call it just before the reading. */
    void read(J job) {
        long nowNanos = nanoClock.getAsLong();
        Reading last = readings.get(job);
        readings.put(
                job, new Reading(revisionOf.applyAsLong(job), last == null ? nowNanos : last.firstNanos(), nowNanos));
    }

    void forgetAllBut(List<J> running) {
        readings.keySet().retainAll(new HashSet<>(running));
    }
}
