package org.jobtally.server.metrics;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.server.http.Response;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jobtally.support.config.Config;
import org.jspecify.annotations.Nullable;

/**
 * Answers scrapes on a thread of its own. Scrapes that come together share one reading, so that no number of them
 * costs the node more than one a second.
 */
public final class Metrics {
    private static final long SHARED_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final int MAX_WAITING_JOBS = 4096;

    /** Reads the running jobs, blocking. It may leave out a job for up to a minute, which then keeps its values. */
    @FunctionalInterface
    public interface Sampler {
        void sample(Consumer<JobSample> samples) throws IOException;
    }

    private final WorkerPool lane = new WorkerPool("metrics", 1, MAX_WAITING_JOBS);
    private final SeriesTable table;
    private final boolean userNames;
    private final Sampler sampler;
    private final List<Health> health;
    private @Nullable Exposition exposition;
    private @Nullable CompletableFuture<Response> latest;
    private volatile long renderedNanos;

    /** @param agentStart jobs that are older add to the node's totals only what they do from now on */
    public Metrics(Config config, Instant agentStart, Sampler sampler, List<Health> health) {
        this.table = new SeriesTable(SeriesLimits.from(config), agentStart, System::nanoTime);
        this.userNames = config.get(MetricsKeys.USER_NAMES);
        this.sampler = sampler;
        this.health = health;
    }

    /** Takes a job's last record. From any thread; it never waits. */
    public void ended(NodeRecord record) {
        if (lane.waiting() >= MAX_WAITING_JOBS - 1 || !lane.offer(() -> update(new JobSample(record, 0L, 0L)))) {
            Log.warn("jobs end faster than /metrics takes them, so it lacks the last values of some");
        }
    }

    public synchronized CompletableFuture<Response> scrape() {
        if (latest == null || (latest.isDone() && System.nanoTime() - renderedNanos >= SHARED_NANOS)) {
            latest = new CompletableFuture<>();
            CompletableFuture<Response> answer = latest;
            lane.execute(() -> {
                try {
                    answer.complete(new Response.Whole(200, Exposition.CONTENT_TYPE, render()));
                } catch (IOException | RuntimeException | Error e) {
                    answer.completeExceptionally(e);
                }
            });
        }
        return latest;
    }

    private byte[] render() throws IOException {
        try {
            if (exposition == null) {
                exposition = new Exposition(table, userNames, health);
            }
            sampler.sample(this::update);
            synchronized (table) {
                table.expire();
                return exposition.render();
            }
        } finally {
            renderedNanos = System.nanoTime();
        }
    }

    private void update(JobSample sample) {
        synchronized (table) {
            table.update(sample);
        }
    }
}
