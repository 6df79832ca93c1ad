package org.jobtally.model;

import java.time.Instant;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/**
 * One process. Both {@code exitCode} and {@code signal} are null if it outlived the job.
 *
 * @param seq its number in the node's record, from 0, since pids repeat
 */
public record ProcessRow(
        Origin origin,
        long seq,
        @Nullable String step,
        int pid,
        int ppid,
        long uid,
        Program program,
        Instant start,
        Cost cost,
        @Nullable Integer exitCode,
        @Nullable Integer signal,
        Activity activity) {

    /** The record that it belongs to. */
    public record Origin(String cluster, String jobId, int attempt, String node) implements Json.Inline {}

    public record Program(
            String command, String processName, @Nullable String script) implements Json.Inline {}

    public record Cost(
            double elapsedSeconds,
            double cpuSeconds,
            double userSeconds,
            double systemSeconds,
            long peakRssBytes,
            long peakVmBytes,
            int threads)
            implements Json.Inline {}

    public String node() {
        return origin.node();
    }

    public String command() {
        return program.command();
    }

    public @Nullable String script() {
        return program.script();
    }

    public double elapsedSeconds() {
        return cost.elapsedSeconds();
    }

    public double cpuSeconds() {
        return cost.cpuSeconds();
    }

    public long peakRssBytes() {
        return cost.peakRssBytes();
    }
}
