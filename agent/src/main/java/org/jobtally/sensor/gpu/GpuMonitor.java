package org.jobtally.sensor.gpu;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/** Samples the node's GPUs for all its GPU jobs at once. With none, there is no helper and no timer. On the loop. */
public final class GpuMonitor {
    private static final long SHORTEST_NANOS = 250_000_000;
    /** The driver keeps its own samples for longer than this. */
    private static final long LONGEST_NANOS = 10_000_000_000L;

    private static final int SAMPLES_PER_AGE = 16;
    private static final Duration DEADLINE = Duration.ofSeconds(15);
    /** Without persistence mode, the driver takes seconds to wake each GPU. */
    private static final Duration FIRST_DEADLINE = Duration.ofSeconds(60);

    /** It doubles with each failure in a row, since a helper's start takes half a second of CPU time. */
    private static final Duration FIRST_RETRY = Duration.ofSeconds(30);

    private static final int MAX_DOUBLINGS = 7;
    /** How long a job's end waits for its last reading. */
    private static final Duration END_WAIT = Duration.ofSeconds(2);

    final List<GpuSensor> sensors = new ArrayList<>();

    private final ScheduledExecutorService loop;
    private final Map<String, String> helperEnvironment;
    private final WorkerPool worker = new WorkerPool("gpu", 1, 1);
    private @Nullable GpuConnection connection;
    private @Nullable Future<?> timer;
    /** Until it has returned, no other read and so no other helper starts. */
    private boolean reading;

    private @Nullable CompletableFuture<Boolean> wanted;
    private @Nullable String failure;
    private int failuresInARow;

    public GpuMonitor(ScheduledExecutorService loop, Map<String, String> helperEnvironment) {
        this.loop = loop;
        this.helperEnvironment = helperEnvironment;
    }

    /** Completes on the loop when the sensors have a reading from after now, or that takes too long. */
    public CompletableFuture<Boolean> sample() {
        if (failure != null) {
            return CompletableFuture.completedFuture(false);
        }
        if (wanted == null) {
            CompletableFuture<Boolean> next = new CompletableFuture<>();
            var unused = loop.schedule(() -> next.complete(false), END_WAIT.toNanos(), TimeUnit.NANOSECONDS);
            wanted = next;
        }
        CompletableFuture<Boolean> result = wanted;
        read();
        return result;
    }

    /** Why the last reading failed; null if it did not. */
    @Nullable
    String failure() {
        return failure;
    }

    void add(GpuSensor sensor) {
        sensors.add(sensor);
        failure = reading ? failure : null;
        var unused = sample();
    }

    void remove(GpuSensor sensor) {
        sensors.remove(sensor);
        if (sensors.isEmpty()) {
            disconnect();
        }
    }

    private void read() {
        if (reading || sensors.isEmpty()) {
            return;
        }
        reading = true;
        CompletableFuture<Boolean> done = Objects.requireNonNullElseGet(wanted, CompletableFuture::new);
        wanted = null;
        Duration deadline = connection == null ? FIRST_DEADLINE : DEADLINE;
        GpuConnection used = connection != null ? connection : new GpuConnection(helperEnvironment);
        connection = used;
        setTimer(deadline.toNanos(), () -> fail("the GPU driver did not answer within " + deadline.toSeconds() + " s"));
        var unused = worker.call(used::read)
                .whenCompleteAsync(
                        (answer, error) -> Log.guarded("reading the GPUs", () -> returned(used, answer, error, done))
                                .run(),
                        loop);
    }

    private void returned(
            GpuConnection used,
            GpuHelper.@Nullable Answer answer,
            @Nullable Throwable error,
            CompletableFuture<Boolean> done) {
        reading = false;
        boolean current = used.equals(connection);
        if (current && answer == null) {
            fail(error instanceof IOException ? String.valueOf(error.getMessage()) : String.valueOf(error));
        }
        if (!current || answer == null) {
            done.complete(false);
            if (!sensors.isEmpty()) {
                setTimer(
                        failure == null ? 0 : FIRST_RETRY.toNanos() << Math.min(failuresInARow++, MAX_DOUBLINGS),
                        this::read);
            }
            return;
        }
        failure = null;
        failuresInARow = 0;
        long nowNanos = answer.nanos();
        long youngestNanos = Long.MAX_VALUE;
        List<CompletableFuture<?>> taken = new ArrayList<>();
        for (GpuSensor sensor : sensors) {
            youngestNanos =
                    Math.min(youngestNanos, sensor.job.stopped() ? Long.MAX_VALUE : sensor.job.ageNanos(nowNanos));
        }
        long intervalNanos = Math.max(SHORTEST_NANOS, Math.min(LONGEST_NANOS, youngestNanos / SAMPLES_PER_AGE));
        setTimer(wanted != null ? 0 : intervalNanos, this::read);
        sensors.forEach(sensor -> taken.add(sensor.take(answer.gpus(), nowNanos)));
        var unused = CompletableFuture.allOf(taken.toArray(CompletableFuture<?>[]::new))
                .whenComplete((all, failed) -> done.complete(true));
    }

    private void fail(String reason) {
        Log.warn("GPU figures are unknown: " + reason);
        failure = reason;
        disconnect();
    }

    private void disconnect() {
        if (timer != null) {
            timer.cancel(false);
        }
        if (connection != null) {
            connection.close();
        }
        connection = null;
        wanted = null;
    }

    private void setTimer(long nanos, Runnable task) {
        if (timer != null) {
            timer.cancel(false);
        }
        timer = loop.schedule(task, nanos, TimeUnit.NANOSECONDS);
    }
}
