package org.jobtally.sensor.memory;

import org.jspecify.annotations.Nullable;

/**
 * A cgroup's memory at one moment.
 *
 * @param highWaterBytes the most usage ever, cache included; null on v2 before Linux 5.19
 * @param needBytes all that cannot be dropped, and what is swapped out
 * @param heldBytes anonymous and shared memory alone
 * @param droppableBytes cache that no process has mapped, and {@code lazyBytes}
 * @param lazyBytes given back with {@code MADV_FREE}, which the kernel takes only when it is short
 * @param nearLimit whether usage has come close to the hard limit, where reclaim begins
 */
record MemoryReading(
        @Nullable Long highWaterBytes,
        long usageBytes,
        long needBytes,
        long heldBytes,
        long droppableBytes,
        long sharedBytes,
        long swapBytes,
        long lazyBytes,
        Cache cache,
        Flows flows,
        boolean nearLimit) {

    /**
     * Page cache, without shared memory.
     *
     * @param reusedBytes not mapped, and used twice; 0 where the kernel does not tell
     * @param backlogBytes not written yet, if that is so much that reclaim can come upon it; else 0
     */
    record Cache(long bytes, long mappedBytes, long reusedBytes, long backlogBytes) {}

    /**
     * Running totals.
     *
     * @param gainedBytes rises by at least as much as the need does
     * @param faultedBytes the same, but for files written to shared memory
     * @param freedBytes rises by at least as much as the need falls
     * @param evictedBytes cache that reclaim took; null on v1, which keeps no count
     * @param refaultedBytes cache that came back after reclaim had taken it, from this cgroup or another
     */
    record Flows(
            @Nullable Long gainedBytes,
            @Nullable Long faultedBytes,
            @Nullable Long freedBytes,
            @Nullable Long evictedBytes,
            @Nullable Long refaultedBytes) {}

    /** Null if either is unknown, or the total fell, as it does on old kernels when a child cgroup is freed. */
    static @Nullable Long rise(@Nullable Long before, @Nullable Long after) {
        return before == null || after == null || after < before ? null : after - before;
    }
}
