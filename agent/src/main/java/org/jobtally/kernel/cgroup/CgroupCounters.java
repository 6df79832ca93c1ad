package org.jobtally.kernel.cgroup;

import static org.jobtally.model.Known.larger;

import org.jspecify.annotations.Nullable;

/**
 * A cgroup's counters since it was made, its descendants included; null where the kernel gives none.
 *
 * @param peakBytes the kernel's high-water mark, which counts page cache
 */
public record CgroupCounters(
        @Nullable Long cpuNanos,
        @Nullable Long peakBytes,
        @Nullable Long oomKills) {

    public static final CgroupCounters UNKNOWN = new CgroupCounters(null, null, null);

    /** The larger of each pair, so that a cgroup that has gone, wholly or in part, leaves its last good values. */
    public CgroupCounters max(CgroupCounters other) {
        return new CgroupCounters(
                larger(cpuNanos, other.cpuNanos), larger(peakBytes, other.peakBytes), larger(oomKills, other.oomKills));
    }
}
