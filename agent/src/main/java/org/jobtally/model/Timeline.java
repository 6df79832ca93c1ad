package org.jobtally.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Means over equal buckets from the record's start. The last bucket may be shorter.
 *
 * @param usedBytes the memory that counts as used, never above the job's peak
 * @param commands the sum of each leading command's process peaks, which can exceed {@code usedBytes}
 */
public record Timeline(
        double bucketSeconds,
        List<Long> usedBytes,
        List<Double> busyCpus,
        List<Series> commands,
        @Nullable List<Double> busyGpus) {

    /** Of a job without GPUs. */
    public Timeline(double bucketSeconds, List<Long> usedBytes, List<Double> busyCpus, List<Series> commands) {
        this(bucketSeconds, usedBytes, busyCpus, commands, null);
    }

    public Timeline withBusyGpus(@Nullable List<Double> means) {
        return new Timeline(bucketSeconds, usedBytes, busyCpus, commands, means);
    }

    public record Series(String command, List<Long> rssBytes) {}
}
