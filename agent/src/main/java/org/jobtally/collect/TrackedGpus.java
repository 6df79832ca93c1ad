package org.jobtally.collect;

import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.model.Fact;
import org.jobtally.model.GpuNumbering;
import org.jobtally.sensor.gpu.GpuMonitor;
import org.jobtally.sensor.gpu.GpuRequest;
import org.jobtally.sensor.gpu.GpuRequest.Source;
import org.jobtally.sensor.gpu.GpuSensor;

/** A job as its GPU sensor sees it. */
record TrackedGpus(TrackedJob job, JobReader reader) implements GpuSensor.Job {
    static GpuSensor open(Collector collector, TrackedJob job) {
        if (collector.gpuMonitor == null) {
            collector.gpuMonitor = new GpuMonitor(collector.context.loop(), Map.of());
        }
        GpuSensor sensor = new GpuSensor(collector.gpuMonitor, new TrackedGpus(job, collector.newReader()));
        sensor.open();
        return sensor;
    }

    @Override
    public long ageNanos(long nowNanos) {
        return job.account.ageNanos(nowNanos);
    }

    @Override
    public boolean stopped() {
        return job.account.stopNanos != null;
    }

    @Override
    public GpuRequest request() {
        String given = job.facts().get(Fact.GPU_INDEXES);
        return given == null
                ? GpuRequest.of(job.facts().claimedGpus, Source.ENVIRONMENT)
                : GpuRequest.of(given, job.facts().isScheduled() ? Source.SCHEDULER : Source.USER);
    }

    @Override
    public GpuNumbering numbering() {
        Supplier<GpuNumbering> ofScheduler = job.facts().gpuNumbering;
        return ofScheduler != null
                ? ofScheduler.get()
                : job.facts().isScheduled() ? GpuNumbering.UNKNOWN : GpuNumbering.DRIVER;
    }

    @Override
    public CompletableFuture<Map<Integer, String>> commands() {
        return job.liveProcesses()
                .thenApply(processes -> processes.stream()
                        .collect(Collectors.toMap(LiveProcess::pid, LiveProcess::command, (earlier, later) -> later)));
    }

    @Override
    public <T> CompletableFuture<T> offLoop(Callable<T> read) {
        return reader.read(read);
    }
}
