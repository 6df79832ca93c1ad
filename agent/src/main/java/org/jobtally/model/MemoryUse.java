package org.jobtally.model;

import org.jspecify.annotations.Nullable;

/**
 * A job's memory and its use on one node.
 *
 * @param peakBytes what the job needed, without cache that could be dropped; errs high
 * @param peakAtLeastBytes what it is known to have held at one time; errs low
 * @param peakFinal whether the cgroup was read after the job's last process
 * @param sharedBytes the most seen in shared memory and tmpfs files
 * @param wastedByteSeconds the commands' waste plus {@code idleByteSeconds}
 */
public record MemoryUse(
        @Nullable Long requestedBytes,
        @Nullable Long peakBytes,
        @Nullable Long peakAtLeastBytes,
        @Nullable PeakSource peakSource,
        boolean peakFinal,
        @Nullable Long cgroupPeakBytes,
        @Nullable Long cacheBytes,
        @Nullable Long sharedBytes,
        @Nullable Double wastedByteSeconds,
        @Nullable Double idleByteSeconds) {}
