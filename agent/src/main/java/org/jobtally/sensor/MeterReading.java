package org.jobtally.sensor;

import org.jobtally.model.Figure;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/**
 * A cgroup's figures since the job's start; null where the kernel does not give one.
 *
 * @param peakBytes the most that was needed, without cache that could be dropped; errs high
 * @param peakAtLeastBytes the largest anonymous and shared memory of one reading
 * @param cacheBytes the most page cache seen, shared memory left out
 */
public record MeterReading(
        @Nullable Long peakBytes,
        @Nullable Long peakAtLeastBytes,
        @Nullable Long cgroupPeakBytes,
        @Nullable Long cacheBytes,
        @Nullable Long sharedBytes,
        @Nullable Long cpuNanos,
        @Nullable Long oomKills) {

    public static final MeterReading UNKNOWN = new MeterReading(null, null, null, null, null, null, null);

    public Usage usage() {
        return Usage.UNKNOWN
                .with(Figure.PEAK_BYTES, peakBytes)
                .with(Figure.PEAK_AT_LEAST_BYTES, peakAtLeastBytes)
                .with(Figure.CGROUP_PEAK_BYTES, cgroupPeakBytes)
                .with(Figure.CACHE_BYTES, cacheBytes)
                .with(Figure.SHARED_BYTES, sharedBytes)
                .with(Figure.CPU_SECONDS, cpuNanos == null ? null : Double.valueOf(cpuNanos / 1e9))
                .with(Figure.OOM_KILLS, oomKills);
    }
}
