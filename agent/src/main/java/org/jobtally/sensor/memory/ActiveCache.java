package org.jobtally.sensor.memory;

import java.util.Objects;

/**
 * The most cache that a job's cgroup had on the kernel's active list, where a second use puts a page. Reclaim also puts
 * there what it cannot take until it is written, so after reclaim a writer's backlog is left out.
 */
final class ActiveCache {
    private static final class Most {
        long activeBytes;
        long needWithActiveBytes;

        void add(long needBytes, long active) {
            activeBytes = Math.max(activeBytes, active);
            needWithActiveBytes = Math.max(needWithActiveBytes, needBytes + active);
        }
    }

    /** Both are kept, since a step's reading can tell of its limit after the job's has shown the effect. */
    private final Most all = new Most();

    private final Most lessBacklog = new Most();
    private long mostNeedBytes;
    private boolean reclaimed;

    void add(MemoryReading ofJob) {
        MemoryReading.Cache cache = ofJob.cache();
        all.add(ofJob.needBytes(), cache.reusedBytes());
        lessBacklog.add(ofJob.needBytes(), Math.max(0, cache.reusedBytes() - cache.backlogBytes()));
        mostNeedBytes = Math.max(mostNeedBytes, ofJob.needBytes());
        noteReclaim(ofJob);
    }

    void noteReclaim(MemoryReading ofJobOrStep) {
        reclaimed |= ofJobOrStep.nearLimit()
                || Objects.requireNonNullElse(ofJobOrStep.flows().evictedBytes(), 0L) > 0;
    }

    /** @param consumedBytes how much more the job read than it wrote, which may all be reuse, whatever its backlog */
    long reusedBytes(long mostMappedBytes, long consumedBytes) {
        long allBytes = beside(mostMappedBytes, all);
        return reclaimed ? Math.max(beside(mostMappedBytes, lessBacklog), Math.min(allBytes, consumedBytes)) : allBytes;
    }

    /** A file that is mapped again and again is active in between, and in the peak already. */
    private long beside(long mostMappedBytes, Most most) {
        long inPeak = Math.min(mostMappedBytes, mostNeedBytes + most.activeBytes - most.needWithActiveBytes);
        return most.activeBytes - inPeak;
    }
}
