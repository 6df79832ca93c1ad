package org.jobtally.sensor.memory;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the time between two readings.
 *
 * @param ceilingBytes usage stayed below this
 */
record Interval(@Nullable Long ceilingBytes, Cache cache) {
    private static final long MAX_UNWATCHED_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    enum Cache {
        /** It was never less than at both ends. */
        KEPT,
        /** The same, but for what reclaim took. */
        MAYBE_RECLAIMED,
        /** There was time to delete it, use the room, and write it again. */
        MAYBE_REPLACED
    }

    static Interval unwatchedFor(long nanos) {
        return new Interval(null, nanos <= MAX_UNWATCHED_NANOS ? Cache.MAYBE_RECLAIMED : Cache.MAYBE_REPLACED);
    }

    /** With the highest usage that the kernel saw in it, if that is known. */
    Interval upTo(@Nullable Long highestBytes) {
        return highestBytes == null ? this : new Interval(highestBytes, cache);
    }
}
