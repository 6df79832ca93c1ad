package org.jobtally.collect;

import org.jspecify.annotations.Nullable;

/**
 * One running process of a job, as just read.
 *
 * @param ownRssBytes without what a fork shares with its parent
 */
public record LiveProcess(
        int pid,
        int ppid,
        @Nullable String step,
        @Nullable Integer task,
        String command,
        @Nullable String script,
        long rssBytes,
        long ownRssBytes,
        long vmBytes,
        long peakRssBytes,
        long cpuNanos,
        @Nullable Long gpuMemoryBytes) {}
