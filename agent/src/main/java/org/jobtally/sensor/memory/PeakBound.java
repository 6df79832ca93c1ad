package org.jobtally.sensor.memory;

import java.util.Objects;
import java.util.function.LongSupplier;
import org.jobtally.kernel.cgroup.NodeMemory;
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
 *
 * <p>Cache that comes and goes loosens both. A process gains memory only by page faults, though, so while the cache
 * moves and shared memory stands still, the faults alone are the gain. That leaves out a file in shared memory that
 * lives for less than one interval, for which see {@link #mayHaveShared}.
 */
final class PeakBound {
    private static final long MIN_TOLERANCE_BYTES = 16 << 20;
    private static final int PARTS_OF_NEED = 16;
    private static final int PARTS_OF_REQUEST = 512;
    /** For how many intervals cache counts as moving, and shared memory, once it was seen to. */
    private static final int CACHE_INTERVALS = 3;

    private static final int SHARED_INTERVALS = 50;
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
    private long mostLazyBytes;
    private long lagBytes = NodeMemory.LEAST_LAG_BYTES;
    private int cacheMoving;
    private int sharedMoving;
    /** The last interval's bound, and what it would have been with all gains counted. */
    private long lastBoundBytes;

    private long lastStrictBytes;
    private long maybeSharedBytes;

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
        boolean newHigh = !Objects.equals(before.highWaterBytes(), highWater);
        long headroom = byHeadroom(before, now, interval.ceilingBytes(), evicted);
        long bound = Math.min(headroom, byTurnover(before, now));
        lastStrictBytes = bound == UNBOUNDED ? ends : Math.max(bound, ends);
        long faults = byFaults(before, now, interval, evicted);
        bound = Math.max(ends, Math.min(lastStrictBytes, faults));
        lastBoundBytes = bound;
        maybeSharedBytes = 0;
        // A new high while the cache stands still is the need's doing, whether or not the counters saw it. Cache that
        // comes and goes can be alike at both ends by chance.
        boolean cacheStill =
                faults == UNBOUNDED && Math.abs(now.droppableBytes() - before.droppableBytes()) <= toleranceBytes();
        if (newHigh && cacheStill && highWater != null) {
            bound = Math.max(bound, highWater - Math.max(before.droppableBytes(), now.droppableBytes()));
        }
        peakBytes = Math.max(peakBytes, bound);

        boolean haveSeenTheWorst = !newHigh && evicted == 0 && headroom <= peakBytes + toleranceBytes() / 2;
        if (haveSeenTheWorst || bound == ends) {
            return Double.POSITIVE_INFINITY;
        }
        return (targetBytes(peakBefore) - now.needBytes()) / 2.0 / (bound - ends);
    }

    /**
     * A process has just exited that was too short for a reading, and wrote this much that did not go to storage. It may
     * be in shared memory, in the last interval or in the present one.
     */
    void mayHaveShared(long bytes) {
        maybeSharedBytes += bytes;
        peakBytes = Math.max(peakBytes, Math.min(lastStrictBytes, lastBoundBytes + maybeSharedBytes));
    }

    /** The job has come to rest, so the next interval may be long, and cache that moved before explains nothing in it. */
    void restFromNow() {
        cacheMoving = 0;
    }

    /** Sets how far the kernel's counters can be behind, which the peak allows for. */
    void allowLag(long bytes) {
        lagBytes = bytes;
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
                .with(Figure.SHARED_BYTES, mostSharedBytes)
                .with(Figure.LAZY_FREE_BYTES, mostLazyBytes);
    }

    /** Without a high-water mark, nothing tells of the time before the first reading. */
    private boolean isKnown() {
        return last != null && (fresh || highWaterBytes != null);
    }

    private long cappedBytes() {
        return Math.min(peakBytes + lagBytes, highWaterBytes == null ? UNBOUNDED : highWaterBytes + mostSwapBytes);
    }

    private void keepMaxima(MemoryReading now) {
        if (now.highWaterBytes() != null) {
            highWaterBytes = Known.larger(highWaterBytes, Math.max(now.highWaterBytes(), now.usageBytes()));
        }
        mostNeedBytes = Math.max(mostNeedBytes, now.needBytes());
        mostHeldBytes = Math.max(mostHeldBytes, now.heldBytes());
        mostDroppableBytes = Math.max(mostDroppableBytes, now.droppableBytes());
        mostCacheBytes = Math.max(mostCacheBytes, now.cache().bytes());
        mostSharedBytes = Math.max(mostSharedBytes, now.sharedBytes());
        mostSwapBytes = Math.max(mostSwapBytes, now.swapBytes());
        mostLazyBytes = Math.max(mostLazyBytes, now.lazyBytes());
    }

    /** At a limit, a spike pushes cache out, and new cache can take the spike's place before the next reading. */
    private static long evictedBytes(MemoryReading before, MemoryReading now) {
        Long evicted =
                MemoryReading.rise(before.flows().evictedBytes(), now.flows().evictedBytes());
        if (evicted != null || !now.nearLimit()) {
            return Objects.requireNonNullElse(evicted, 0L);
        }
        return Objects.requireNonNullElse(
                MemoryReading.rise(before.flows().freedBytes(), now.flows().freedBytes()), before.droppableBytes());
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
        Long gained =
                MemoryReading.rise(before.flows().gainedBytes(), now.flows().gainedBytes());
        Long freed = MemoryReading.rise(before.flows().freedBytes(), now.flows().freedBytes());
        // Shared memory can be freed in huge pages that no counter follows.
        long sharedDrop = Math.max(0, before.sharedBytes() - now.sharedBytes());
        long givenBack = Math.max(0, now.lazyBytes() - before.lazyBytes());
        return Math.min(
                gained == null ? UNBOUNDED : before.needBytes() + gained,
                freed == null ? UNBOUNDED : now.needBytes() + freed + sharedDrop + givenBack);
    }

    private long byFaults(MemoryReading before, MemoryReading now, Interval interval, long evicted) {
        boolean cacheMoved =
                evicted > 0 || differ(before.cache().bytes(), now.cache().bytes());
        cacheMoving = cacheMoved ? CACHE_INTERVALS : Math.max(0, cacheMoving - 1);
        sharedMoving =
                differ(before.sharedBytes(), now.sharedBytes()) ? SHARED_INTERVALS : Math.max(0, sharedMoving - 1);
        Long faulted =
                MemoryReading.rise(before.flows().faultedBytes(), now.flows().faultedBytes());
        return faulted == null
                        || cacheMoving == 0
                        || sharedMoving > 0
                        || interval.cache() == Interval.Cache.MAYBE_REPLACED
                ? UNBOUNDED
                : before.needBytes() + faulted + maybeSharedBytes;
    }

    private static boolean differ(long oneBytes, long otherBytes) {
        return Math.abs(oneBytes - otherBytes) > NodeMemory.LEAST_LAG_BYTES;
    }

    private long targetBytes(long peak) {
        return Math.max(peak, mostNeedBytes + toleranceBytes());
    }

    /** An overstatement that is not worth more readings. */
    private long toleranceBytes() {
        return Math.max(Math.max(lagBytes, littleBytes(mostNeedBytes)), requestBytes.getAsLong() / PARTS_OF_REQUEST);
    }

    private static long littleBytes(long besideBytes) {
        return Math.max(MIN_TOLERANCE_BYTES, besideBytes / PARTS_OF_NEED);
    }
}
