package org.jobtally.model.history;

import java.util.Objects;

/**
 * What a job asks for. A part that is unknown, or left to the site's default, is 0.
 *
 * @param bytes for a node
 * @param perCpuBytes where the job asks that way
 * @param cpus for each task
 * @param tasks on a node
 */
public record ResourceRequest(long bytes, long perCpuBytes, long seconds, int cpus, int tasks) {
    static ResourceRequest of(JobRow row) {
        long bytes = Objects.requireNonNullElse(row.memory().memoryRequestedBytes(), 0L);
        long perCpuBytes = Objects.requireNonNullElse(row.memory().memoryPerCpuBytes(), 0L);
        int cpus = Objects.requireNonNullElse(row.cpu().cpusPerTask(), 0);
        int slots = perCpuBytes == 0 ? 0 : (int) Math.min(1 << 24, bytes / perCpuBytes / Math.max(1, cpus));
        return new ResourceRequest(
                bytes,
                perCpuBytes,
                Objects.requireNonNullElse(row.timeLimitSeconds(), 0L),
                cpus,
                Objects.requireNonNullElse(row.cpu().tasks(), slots));
    }

    /** Without the parts in which the other differs. */
    ResourceRequest sharedWith(ResourceRequest other) {
        return new ResourceRequest(
                bytes == other.bytes ? bytes : 0,
                perCpuBytes,
                seconds == other.seconds ? seconds : 0,
                cpus == other.cpus ? cpus : 0,
                tasks);
    }
}
