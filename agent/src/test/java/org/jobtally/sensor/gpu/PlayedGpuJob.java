package org.jobtally.sensor.gpu;

import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jobtally.model.GpuNumbering;
import org.jobtally.model.NodeRecord;
import org.jobtally.testing.SampleJob;

/** A job of the GPU sensor's, whose clock and processes a test sets. */
final class PlayedGpuJob implements GpuSensor.Job {
    final Map<Integer, String> commands = new ConcurrentHashMap<>();
    final GpuSensor sensor;
    long startNanos;
    Long stopNanos;

    private final GpuRequest request;

    PlayedGpuJob(GpuMonitor monitor, String indexes, GpuRequest.Source source) {
        request = GpuRequest.of(indexes, source);
        sensor = new GpuSensor(monitor, this);
    }

    NodeRecord record(SampleJob job) {
        return sensor.figures(false).addTo(job.record());
    }

    @Override
    public long ageNanos(long nowNanos) {
        return (stopNanos == null ? nowNanos : stopNanos) - startNanos;
    }

    @Override
    public boolean stopped() {
        return stopNanos != null;
    }

    @Override
    public GpuRequest request() {
        return request;
    }

    @Override
    public GpuNumbering numbering() {
        return GpuNumbering.DRIVER;
    }

    @Override
    public CompletableFuture<Map<Integer, String>> commands() {
        return CompletableFuture.completedFuture(commands);
    }

    @Override
    public <T> CompletableFuture<T> offLoop(Callable<T> read) {
        try {
            return CompletableFuture.completedFuture(read.call());
        } catch (Exception e) {
            return CompletableFuture.failedFuture(e);
        }
    }
}
