package org.jobtally.sensor.memory;

import org.jspecify.annotations.Nullable;

/**
 * A cgroup's memory at one moment.
 *
 * @param highWaterBytes the most usage ever, cache included; null on v2 before Linux 5.19
 * @param needBytes all that cannot be dropped, and what is swapped out
 * @param heldBytes anonymous and shared memory alone
 * @param droppableBytes cache that no process has mapped
 * @param cacheBytes page cache, mapped or not, without shared memory
 * @param gainedBytes a running total that rises by at least as much as the need does
 * @param freedBytes a running total that rises by at least as much as the need falls
 * @param evictedBytes a running total of cache that reclaim took; null on v1, which keeps none
 * @param nearLimit whether usage has come close to the hard limit, where reclaim begins
 */
record MemoryReading(
        @Nullable Long highWaterBytes,
        long usageBytes,
        long needBytes,
        long heldBytes,
        long droppableBytes,
        long cacheBytes,
        long sharedBytes,
        long swapBytes,
        @Nullable Long gainedBytes,
        @Nullable Long freedBytes,
        @Nullable Long evictedBytes,
        boolean nearLimit) {

    /** Null if either is unknown, or the total fell, as it does on old kernels when a child cgroup is freed. */
    static @Nullable Long rise(@Nullable Long before, @Nullable Long after) {
        return before == null || after == null || after < before ? null : after - before;
    }
}
