package org.jobtally.server;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.server.metrics.Health;
import org.jspecify.annotations.Nullable;

/** What the agent's own process costs, under the names that Prometheus's clients use. */
final class ProcessHealth {
    /** So that one scrape's figures share a reading. */
    private static final long FRESH_NANOS = 100_000_000;

    private final int pid = (int) ProcessHandle.current().pid();
    private @Nullable ProcessSample sample;
    private long sampledNanos;

    private ProcessHealth() {}

    static List<Health> figures(Instant start, String version) {
        ProcessHealth own = new ProcessHealth();
        Runtime runtime = Runtime.getRuntime();
        return List.of(
                new Health("jobtally_build_info", "The agent's version.", Map.of("version", version), () -> 1),
                new Health(
                        "process_start_time_seconds",
                        "When the agent started, in Unix time.",
                        () -> start.toEpochMilli() / 1e3),
                new Health(
                        "process_cpu_seconds_total",
                        "The agent's CPU time.",
                        () -> own.figure(self -> (self.userNanos() + self.systemNanos()) / 1e9)),
                new Health(
                        "process_resident_memory_bytes",
                        "The agent's resident memory.",
                        () -> own.figure(ProcessSample::rssBytes)),
                new Health(
                        "jobtally_heap_used_bytes",
                        "The agent's Java heap in use, garbage included.",
                        () -> runtime.totalMemory() - runtime.freeMemory()));
    }

    private synchronized double figure(ToDoubleFunction<ProcessSample> figure) {
        if (sample == null || System.nanoTime() - sampledNanos > FRESH_NANOS) {
            sample = ProcFiles.SYSTEM.sample(pid);
            sampledNanos = System.nanoTime();
        }
        return sample == null ? Double.NaN : figure.applyAsDouble(sample);
    }
}
