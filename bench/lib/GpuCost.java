package org.jobtally.collect;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;

/** The agent's collector with 8 old jobs of one busy GPU each. It hears no exits, so all its time is the GPU sensor's. */
public class GpuCost {
    public static void main(String[] arguments) throws Exception {
        long seconds = Long.parseLong(arguments[1]);
        KernelLoop loop = KernelLoop.start();
        Collector collector = new Collector(loop.executor(), CollectorSettings.DEFAULT);
        List<TrackedJob> jobs = new ArrayList<>();
        for (int gpu = 0; gpu < 8; gpu++) {
            Process holder = new ProcessBuilder(arguments[0], "hold", "" + gpu, "1024", "90", "0").start();
            JobFacts facts = new JobFacts("slurm", "bench", "n1", "" + gpu);
            facts.set(Fact.USES_GPUS, true);
            facts.set(Fact.GPU_INDEXES, "" + gpu);
            loop.runAndWait(() -> {
                TrackedJob job = collector.open(facts);
                job.startedAt(Instant.now().minusSeconds(3600));
                job.member((int) holder.pid(), "batch", 0);
                job.factsChanged();
                jobs.add(job);
            });
        }
        long agent = ProcessHandle.current().pid();
        long helper = 0;
        int readings = 0;
        // A job has had these by the age of 3 minutes, and of 3 hours. The JVMs compile as they go.
        for (int warm : new int[] {80, 1100}) {
            for (; readings < warm; readings++) {
                loop.executor()
                        .submit(() -> collector.gpuMonitor.sample())
                        .get()
                        .get();
            }
            helper = ProcessHandle.current()
                    .children()
                    .filter(child -> child.info().command().orElse("").endsWith("java"))
                    .findAny()
                    .orElseThrow()
                    .pid();
            Thread.sleep(5000);
            Map<File, Long> before = new HashMap<>();
            cpuNanos(helper, before);
            cpuNanos(agent, before);
            Thread.sleep(seconds * 1000);
            long ofAgent = cpuNanos(agent, before);
            long ofHelper = cpuNanos(helper, before);
            System.out.printf(
                    "after %d readings, %% of a core: agent %.3f, helper %.3f%n",
                    warm, ofAgent / 1e7 / seconds, ofHelper / 1e7 / seconds);
        }
        Files.readAllLines(Path.of("/proc/" + helper + "/status")).stream()
                .filter(line -> line.matches("(VmRSS|RssAnon|Threads).*"))
                .forEach(line -> System.out.println("helper " + line));
        for (TrackedJob job : jobs) {
            double busy = job.snapshot(false).get().usage().get(Figure.GPU_BUSY_SECONDS);
            if (busy < seconds) {
                throw new AssertionError("a GPU was counted as busy for only " + busy + " s");
            }
        }
        System.exit(0);
    }

    /** What its threads, but for this program's own, have used since they were noted in the map. */
    private static long cpuNanos(long pid, Map<File, Long> noted) throws IOException {
        Path own = Path.of("/proc/thread-self").toRealPath();
        long sum = 0;
        for (File thread : new File("/proc/" + pid + "/task").listFiles()) {
            if (!thread.toPath().equals(own)) {
                long nanos = Long.parseLong(
                        Files.readString(thread.toPath().resolve("schedstat")).split(" ")[0]);
                sum += nanos - noted.getOrDefault(thread, 0L);
                noted.put(thread, nanos);
            }
        }
        return sum;
    }
}
