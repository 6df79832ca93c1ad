package org.jobtally.sensor.memory;

import java.util.Objects;
import java.util.function.LongSupplier;
import org.jobtally.model.Figure;
import org.jobtally.model.Known;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/**
 * The most that a job can have needed, from readings and what may have happened between them. It does no I/O.
 *
 * <p>Each interval has two bounds, and the smaller holds. By <em>headroom</em>, the need was at most the highest usage
 * less the least cache. By <em>turnover</em>, it was at most the need at the start plus what was gained, and the need
 * at the end plus what was freed. Cache seen at any other time is never subtracted.
 */
final class PeakBound {
    /** The kernel gathers the figures of {@code memory.stat} on each CPU, and adds them up in batches. */
    static final long LAG_BYTES = 4 << 20;

    private static final long MIN_TOLERANCE_BYTES = 16 << 20;
    private static final int PARTS_OF_NEED = 16;
    private static final int PARTS_OF_REQUEST = 512;
    private static final long UNBOUNDED = Long.MAX_VALUE;

    private final boolean fresh;
    private final LongSupplier requestBytes;
    private @Nullable MemoryReading last;
    private @Nullable Long highWaterBytes;
    private long peakBytes;
    private long mostNeedBytes;
    private long mostHeldBytes;
    private long mostDroppableBytes;
    private long mostCacheBytes;
    private long mostSharedBytes;
    private long mostSwapBytes;

    /** @param fresh whether the first reading comes as the job starts */
    PeakBound(boolean fresh, LongSupplier requestBytes) {
        this.requestBytes = requestBytes;
        this.fresh = fresh;
    }

    /**
     * Takes the next reading.
     *
     * @return how many times as long the next interval may be, at this one's pace, before the peak is overstated
     */
    double add(MemoryReading now, Interval interval) {
        MemoryReading before = last;
        last = now;
        keepMaxima(now);
        long peakBefore = peakBytes;
        peakBytes = Math.max(peakBytes, now.needBytes());
        Long highWater = now.highWaterBytes();
        if (highWater != null && (before == null || mostDroppableBytes <= littleBytes(highWater))) {
            peakBytes = Math.max(peakBytes, highWater);
        }
        if (before == null) {
            return 1;
        }
        long ends = Math.max(before.needBytes(), now.needBytes());
        long evicted = switch (interval.cache()) {
            case KEPT -> 0;
            case MAYBE_RECLAIMED -> evictedBytes(before, now);
            case MAYBE_REPLACED -> before.droppableBytes();
        };
        long headroom = byHeadroom(before, now, interval.ceilingBytes(), evicted);
        boolean newHigh = !Objects.equals(before.highWaterBytes(), highWater);
        // A new high while the cache stood still is the need's doing, whether or not the counters saw it.
        boolean needSpiked = newHigh && Math.abs(now.droppableBytes() - before.droppableBytes()) <= toleranceBytes();
        long bound = Math.min(headroom, byTurnover(before, now));
        bound = bound == UNBOUNDED ? ends : Math.max(bound, ends);
        if (needSpiked && highWater != null) {
            bound = Math.max(bound, highWater - Math.max(before.droppableBytes(), now.droppableBytes()));
        }
        peakBytes = Math.max(peakBytes, bound);

        boolean haveSeenTheWorst = !newHigh && evicted == 0 && headroom <= peakBytes + toleranceBytes() / 2;
        if (haveSeenTheWorst || bound == ends) {
            return Double.POSITIVE_INFINITY;
        }
        return (targetBytes(peakBefore) - now.needBytes()) / 2.0 / (bound - ends);
    }

    /** How far the need may rise from the last reading before the peak would be overstated by more than it is. */
    long roomBytes() {
        return targetBytes(peakBytes) - (last == null ? 0 : last.needBytes());
    }

    /** For a step: its need so far was at most its job's, which must have been read since. */
    void limitTo(PeakBound job) {
        peakBytes = job.isKnown() ? Math.min(peakBytes, job.peakBytes) : peakBytes;
    }

    /** For a step: whether its job's bound serves it as well as its own would. */
    boolean isNear(PeakBound job) {
        return job.isKnown() && peakBytes + MIN_TOLERANCE_BYTES >= job.peakBytes;
    }

    @Nullable
    Long peakBytes() {
        return isKnown() ? cappedBytes() : null;
    }

    Usage usage() {
        if (last == null) {
            return Usage.UNKNOWN;
        }
        return Usage.UNKNOWN
                .with(Figure.PEAK_BYTES, peakBytes())
                .with(Figure.PEAK_AT_LEAST_BYTES, Math.min(mostHeldBytes, cappedBytes()))
                .with(Figure.CGROUP_PEAK_BYTES, highWaterBytes)
                .with(Figure.CACHE_BYTES, mostCacheBytes)
                .with(Figure.SHARED_BYTES, mostSharedBytes);
    }

    /** Without a high-water mark, nothing tells of the time before the first reading. */
    private boolean isKnown() {
        return last != null && (fresh || highWaterBytes != null);
    }

    private long cappedBytes() {
        return Math.min(peakBytes + LAG_BYTES, highWaterBytes == null ? UNBOUNDED : highWaterBytes + mostSwapBytes);
    }

    private void keepMaxima(MemoryReading now) {
        if (now.highWaterBytes() != null) {
            highWaterBytes = Known.larger(highWaterBytes, Math.max(now.highWaterBytes(), now.usageBytes()));
        }
        mostNeedBytes = Math.max(mostNeedBytes, now.needBytes());
        mostHeldBytes = Math.max(mostHeldBytes, now.heldBytes());
        mostDroppableBytes = Math.max(mostDroppableBytes, now.droppableBytes());
        mostCacheBytes = Math.max(mostCacheBytes, now.cacheBytes());
        mostSharedBytes = Math.max(mostSharedBytes, now.sharedBytes());
        mostSwapBytes = Math.max(mostSwapBytes, now.swapBytes());
    }

    /** At a limit, a spike pushes cache out, and new cache can take the spike's place before the next reading. */
    private static long evictedBytes(MemoryReading before, MemoryReading now) {
        Long evicted = MemoryReading.rise(before.evictedBytes(), now.evictedBytes());
        if (evicted != null || !now.nearLimit()) {
            return Objects.requireNonNullElse(evicted, 0L);
        }
        return Objects.requireNonNullElse(
                MemoryReading.rise(before.freedBytes(), now.freedBytes()), before.droppableBytes());
    }

    private static long byHeadroom(MemoryReading before, MemoryReading now, @Nullable Long ceiling, long evicted) {
        Long highWater = now.highWaterBytes();
        if (highWater == null) {
            return UNBOUNDED;
        }
        long highest = ceiling == null ? highWater : Math.min(highWater, ceiling);
        long leastCache = Math.max(0, Math.min(before.droppableBytes() - evicted, now.droppableBytes()));
        return highest - leastCache + Math.max(before.swapBytes(), now.swapBytes());
    }

    private static long byTurnover(MemoryReading before, MemoryReading now) {
        Long gained = MemoryReading.rise(before.gainedBytes(), now.gainedBytes());
        Long freed = MemoryReading.rise(before.freedBytes(), now.freedBytes());
        // Shared memory can be freed in huge pages that no counter follows.
        long sharedDrop = Math.max(0, before.sharedBytes() - now.sharedBytes());
        return Math.min(
                gained == null ? UNBOUNDED : before.needBytes() + gained,
                freed == null ? UNBOUNDED : now.needBytes() + freed + sharedDrop);
    }

    private long targetBytes(long peak) {
        return Math.max(peak, mostNeedBytes + toleranceBytes());
    }

    /** An overstatement that is not worth more readings. */
    private long toleranceBytes() {
        return Math.max(littleBytes(mostNeedBytes), requestBytes.getAsLong() / PARTS_OF_REQUEST);
    }

    private static long littleBytes(long besideBytes) {
        return Math.max(MIN_TOLERANCE_BYTES, besideBytes / PARTS_OF_NEED);
    }
}
