package org.jobtally.model;

import org.jspecify.annotations.Nullable;

/**
 * A job's CPUs and their use on one node.
 *
 * @param allocated logical CPUs
 * @param threadsPerCore how many of those share one core
 * @param seconds the CPU time of the job's processes
 * @param unattributedSeconds what the cgroup counted beyond the processes and the scheduler's helpers
 * @param busiestCpus CPUs kept busy in the busiest sustained stretch
 */
public record CpuUse(
        @Nullable Integer allocated,
        @Nullable Integer threadsPerCore,
        @Nullable Double seconds,
        @Nullable Double unattributedSeconds,
        @Nullable Double busiestCpus) {}
