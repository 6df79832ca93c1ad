package org.jobtally.model;

import org.jspecify.annotations.Nullable;

/**
 * What the scheduler or the job's environment says of a job. Any text here may be the owner's claim.
 *
 * @param scheduler {@code slurm}, another layout's name, or {@link #RUN}
 * @param tasks the ranks that were asked for on this node
 * @param memPerCpuBytes set only where memory was asked for per CPU
 * @param wholeNode the scheduler gave the job every core and at least 90% of the memory
 */
public record JobDetails(
        String scheduler,
        @Nullable String name,
        @Nullable String account,
        @Nullable String partition,
        @Nullable String arrayJobId,
        @Nullable String arrayTaskId,
        @Nullable String hetJobId,
        @Nullable Integer hetJobOffset,
        @Nullable String nodeList,
        @Nullable Integer nodeCount,
        @Nullable Integer tasks,
        @Nullable Integer cpusPerTask,
        @Nullable Long memPerCpuBytes,
        boolean usesGpus,
        boolean wholeNode) {

    /** The scheduler of a job that {@code jobtally run} started. */
    public static final String RUN = "run";
}
