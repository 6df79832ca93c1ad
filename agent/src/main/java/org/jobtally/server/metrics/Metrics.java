package org.jobtally.server.metrics;

import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.server.http.HttpFailure;
import org.jobtally.server.http.Response;
import org.jobtally.store.Viewer;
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
    /** Users who are answered from one reading. Those who see all are never turned away. */
    private static final int MAX_VIEWERS = 64;

    /** Reads the running jobs, blocking. It may leave out a job for up to a minute, which then keeps its values. */
    @FunctionalInterface
    public interface Sampler {
        void sample(Consumer<JobSample> samples) throws IOException;
    }

    private final WorkerPool worker = new WorkerPool("metrics", 1, 2 * MAX_WAITING_JOBS);
    /** It belongs to the worker. */
    private final SeriesTable table;

    private final boolean userNames;
    private final Sampler sampler;
    private final List<Health> health;
    private @Nullable Exposition exposition;
    private final Map<Viewer, CompletableFuture<Response>> answers = new HashMap<>();
    private CompletableFuture<Exposition> reading = CompletableFuture.failedFuture(new IOException("not read yet"));
    private volatile long readNanos = System.nanoTime() - SHARED_NANOS;

    /** @param agentStart jobs that are older add to the node's totals only what they do from now on */
    public Metrics(Config config, Instant agentStart, Sampler sampler, List<Health> health) {
        this.table = new SeriesTable(config, agentStart, System::nanoTime);
        this.userNames = config.get(MetricsKeys.USER_NAMES);
        this.sampler = sampler;
        this.health = health;
    }

    /** Takes a job's last record. From any thread; it never waits. */
    public void ended(NodeRecord record) {
        if (worker.waiting() >= MAX_WAITING_JOBS || !worker.offer(() -> table.update(new JobSample(record, 0L, 0L)))) {
            Log.warn("jobs end faster than /metrics takes them, so it lacks the last values of some");
        }
    }

    public synchronized CompletableFuture<Response> scrape(Viewer viewer) {
        if (reading.isDone() && System.nanoTime() - readNanos >= SHARED_NANOS) {
            answers.clear();
            reading = worker.call(this::read);
        }
        if (!viewer.seesAll() && answers.size() >= MAX_VIEWERS) {
            throw HttpFailure.tooMany("too many users ask at once; try again");
        }
        return answers.computeIfAbsent(
                viewer, unused -> reading.thenCompose(from -> worker.call(() -> render(from, viewer))));
    }

    private Exposition read() throws IOException {
        try {
            // A reload replaces the figures of the archive and of ClickHouse.
            if (exposition == null || !exposition.health.equals(health)) {
                exposition = new Exposition(table, userNames, health);
            }
            sampler.sample(table::update);
            table.expire();
            return exposition;
        } finally {
            readNanos = System.nanoTime();
        }
    }

    /** Whoever runs jobs is a user, also at a site that gives people the uids of system accounts. */
    private Response render(Exposition from, Viewer viewer) {
        boolean user = viewer.uid() != 0 && table.hasJobOf(viewer.uid());
        return new Response.Whole(
                200, Exposition.CONTENT_TYPE, from.render(user ? new Viewer(viewer.uid(), false) : viewer));
    }
}
