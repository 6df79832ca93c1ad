package org.jobtally.server.api;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.store.Viewer;

/** The jobs of {@code GET /v1/jobs}: those that run here, and the last to end since the agent started. */
public final class JobList {
    /** Older ones are found by id. */
    static final int MAX_ENDED = 256;

    private static final int SCHEMA = 1;

    /** Gives the record so far of each running job that the viewer sees, blocking. */
    @FunctionalInterface
    public interface Running {
        void forEach(Viewer viewer, Consumer<NodeRecord> records) throws IOException;
    }

    record Answer(int schema, List<JobSummary> jobs) {}

    private final Running running;
    private final ArrayDeque<JobSummary> ended = new ArrayDeque<>();

    public JobList(Running running) {
        this.running = running;
    }

    public synchronized void ended(NodeRecord record) {
        ended.add(JobSummary.of(record));
        if (ended.size() > MAX_ENDED) {
            ended.remove();
        }
    }

    /** Oldest first. A job that ends while the list is made is in it once, as ended. */
    Answer seenBy(Viewer viewer) throws IOException {
        Map<List<Object>, JobSummary> jobs = new HashMap<>();
        Consumer<JobSummary> add =
                job -> jobs.put(List.of(job.identity().jobId(), job.lifetime().start()), job);
        running.forEach(viewer, record -> add.accept(JobSummary.of(record)));
        synchronized (this) {
            ended.stream().filter(job -> viewer.sees(job.identity().uid())).forEach(add);
        }
        return new Answer(
                SCHEMA,
                jobs.values().stream()
                        .sorted(Comparator.comparing(
                                (JobSummary job) -> job.lifetime().start()))
                        .toList());
    }
}
