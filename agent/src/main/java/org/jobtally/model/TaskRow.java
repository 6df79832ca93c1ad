package org.jobtally.model;

import java.time.Instant;
import org.jobtally.support.Json;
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
        Use use,
        Instant sampledAt,
        Load load,
        Names names) {

    /** Sums over the processes. GPU memory is null if none of them is known to be on a GPU. */
    public record Use(
            int processes,
            long rssBytes,
            long vmBytes,
            long peakRssBytes,
            double cpuSeconds,
            @Nullable Long gpuMemoryBytes)
            implements Json.Inline {}

    /**
     * How much of what it was given it uses now.
     *
     * @param limitBytes its step's, or else its job's on this node
     * @param limitShare in which the pages that forks share with their parent count once
     */
    public record Load(
            @Nullable Long limitBytes,
            @Nullable Double limitShare,
            @Nullable Double busyCpus) implements Json.Inline {}

    /**
     * What its owner knows it by.
     *
     * @param name the job's
     * @param script of the row's command
     * @param largestProgram the command and script of the process that holds the most
     */
    public record Names(
            @Nullable String name,
            @Nullable String script,
            @Nullable String largestProgram) implements Json.Inline {}

    public enum Level {
        TASK,
        STEP,
        NODE
    }
}
