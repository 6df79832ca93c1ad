package org.jobtally.server;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.server.metrics.Health;

/** What the agent's own process costs, under the names that Prometheus's clients use. */
final class ProcessHealth {
    private ProcessHealth() {}

    static List<Health> figures(Instant start, String version) {
        int pid = (int) ProcessHandle.current().pid();
        Runtime runtime = Runtime.getRuntime();
        return List.of(
                new Health("jobtally_build_info", "The agent's version.", Map.of("version", version), () -> 1),
                new Health(
                        "process_start_time_seconds",
                        "When the agent started, in Unix time.",
                        () -> start.toEpochMilli() / 1e3),
                new Health("process_cpu_seconds_total", "The agent's CPU time.", () -> {
                    ProcessSample self = ProcFiles.SYSTEM.sample(pid);
                    return self == null ? Double.NaN : (self.userNanos() + self.systemNanos()) / 1e9;
                }),
                new Health("process_resident_memory_bytes", "The agent's resident memory.", () -> {
                    ProcessSample self = ProcFiles.SYSTEM.sample(pid);
                    return self == null ? Double.NaN : self.rssBytes();
                }),
                new Health(
                        "jobtally_heap_used_bytes",
                        "The agent's Java heap in use, garbage included.",
                        () -> runtime.totalMemory() - runtime.freeMemory()));
    }
}
