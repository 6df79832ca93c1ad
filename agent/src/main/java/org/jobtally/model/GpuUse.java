package org.jobtally.model;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One job's use of one GPU. Busy and idle time add up to the time that was sampled.
 *
 * @param shared whether others used it too, or it is cut into slices; then only the job's own processes count
 * @param used whether the job ever computed or held memory on it
 * @param unknownReason why some figures are null
 * @param latest null once the job has ended
 */
public record GpuUse(
        Gpu gpu,
        @Nullable Long peakMemoryBytes,
        @Nullable Double busySeconds,
        @Nullable Double idleSeconds,
        @Nullable Double energyJoules,
        boolean shared,
        @Nullable Boolean used,
        @Nullable String unknownReason,
        @Nullable Latest latest) {

    /** The last reading. The energy counter is the driver's own total, from which the next agent counts on. */
    public record Latest(
            @Nullable Long memoryUsedBytes, @Nullable Double energyCounterJoules) {}

    public static GpuUse unknown(Gpu gpu, boolean shared, String reason) {
        return new GpuUse(gpu, null, null, null, null, shared, null, reason, null);
    }

    /** The GPUs of stretches that followed each other on one node; null if none had any. */
    public static @Nullable List<GpuUse> overTime(List<NodeRecord> stretches) {
        Map<Integer, GpuUse> byIndex = new TreeMap<>();
        stretches.stream()
                .flatMap(stretch -> stretch.gpus().stream())
                .forEach(use -> byIndex.merge(use.gpu.index(), use, GpuUse::followedBy));
        return byIndex.isEmpty() ? null : List.copyOf(byIndex.values());
    }

    /** Whether it is known to have been busy for under 1% of the time. */
    public boolean stayedIdle() {
        return busySeconds != null && idleSeconds != null && busySeconds < 0.01 * (busySeconds + idleSeconds);
    }

    /** Its part of its node's figures. */
    public Usage usage() {
        return Usage.UNKNOWN
                .with(Figure.GPUS_ALLOCATED, 1)
                .with(Figure.GPUS_USED, used == null ? null : Integer.valueOf(used ? 1 : 0))
                .with(Figure.GPU_BUSY_SECONDS, busySeconds)
                .with(Figure.GPU_IDLE_SECONDS, idleSeconds)
                .with(Figure.GPU_PEAK_MEMORY_BYTES, peakMemoryBytes)
                .with(Figure.GPU_ENERGY_JOULES, energyJoules);
    }

    private GpuUse followedBy(GpuUse later) {
        Usage both = Usage.overTime(List.of(usage(), later.usage()));
        return new GpuUse(
                later.gpu,
                both.get(Figure.GPU_PEAK_MEMORY_BYTES),
                both.get(Figure.GPU_BUSY_SECONDS),
                both.get(Figure.GPU_IDLE_SECONDS),
                both.get(Figure.GPU_ENERGY_JOULES),
                shared || later.shared,
                Objects.equals(later.used, false) ? used : later.used,
                unknownReason != null ? unknownReason : later.unknownReason,
                later.latest);
    }
}
