package org.jobtally.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One process. Both {@code exitCode} and {@code signal} are null if it outlived the job.
 *
 * @param seq its number in the node's record, from 0, since pids repeat
 */
public record ProcessRow(
        String cluster,
        String jobId,
        int attempt,
        String node,
        long seq,
        @Nullable String step,
        int pid,
        int ppid,
        long uid,
        String command,
        String processName,
        @Nullable String script,
        Instant start,
        double elapsedSeconds,
        double cpuSeconds,
        double userSeconds,
        double systemSeconds,
        long peakRssBytes,
        long peakVmBytes,
        int threads,
        @Nullable Integer exitCode,
        @Nullable Integer signal,
        Activity activity) {}
