package org.jobtally.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The live processes of one task, or the total of a step or of a job on a node. */
public record TaskRow(
        Level level,
        String jobId,
        String node,
        @Nullable String step,
        @Nullable Integer task,
        @Nullable Integer pid,
        @Nullable String command,
        int processes,
        long rssBytes,
        long vmBytes,
        long peakRssBytes,
        double cpuSeconds,
        Instant sampledAt) {

    public enum Level {
        TASK,
        STEP,
        NODE
    }
}
