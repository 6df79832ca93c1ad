package org.jobtally.model;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Short ways to the most used memory {@link Figure}s. */
public record MemoryUse(Usage usage) {
    public @Nullable Long requestedBytes() {
        return usage.get(Figure.REQUESTED_BYTES);
    }

    public @Nullable Long peakBytes() {
        return usage.get(Figure.PEAK_BYTES);
    }

    public @Nullable Long peakAtLeastBytes() {
        return usage.get(Figure.PEAK_AT_LEAST_BYTES);
    }

    public @Nullable Long maxNodePeakBytes() {
        return usage.get(Figure.MAX_NODE_PEAK_BYTES);
    }

    public @Nullable PeakSource peakSource() {
        return usage.get(Figure.PEAK_SOURCE);
    }

    public @Nullable Long cgroupPeakBytes() {
        return usage.get(Figure.CGROUP_PEAK_BYTES);
    }

    public @Nullable Long cacheBytes() {
        return usage.get(Figure.CACHE_BYTES);
    }

    public @Nullable Long sharedBytes() {
        return usage.get(Figure.SHARED_BYTES);
    }

    public @Nullable Long peakRssBytes() {
        return usage.get(Figure.PEAK_RSS_BYTES);
    }

    public @Nullable Double wastedByteSeconds() {
        return usage.get(Figure.WASTED_BYTE_SECONDS);
    }

    public @Nullable Double idleByteSeconds() {
        return usage.get(Figure.IDLE_BYTE_SECONDS);
    }

    public @Nullable Long reusedFileBytes() {
        return usage.get(Figure.REUSED_FILE_BYTES);
    }

    /** False also where it is not known. */
    public boolean starved() {
        return Objects.equals(usage.get(Figure.STARVED), true);
    }

    public boolean peakFinal() {
        return Objects.equals(usage.get(Figure.PEAK_FINAL), true);
    }
}
