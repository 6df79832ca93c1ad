package org.jobtally.collect;

import org.jspecify.annotations.Nullable;

/** One running process of a job, as just read. */
public record LiveProcess(
        int pid,
        int ppid,
        @Nullable String step,
        @Nullable Integer task,
        String command,
        long rssBytes,
        long vmBytes,
        long peakRssBytes,
        long cpuNanos,
        @Nullable Long gpuMemoryBytes) {}
