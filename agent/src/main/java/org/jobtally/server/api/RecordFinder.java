package org.jobtally.server.api;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.RecordKey;
import org.jobtally.model.State;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;

/**
 * Finds the one record whose rows a client wants. The record must come from a source, never from the client, who could
 * name any owner. Clients ask node by node, so the last searches are remembered: 1,000 nodes cost one search.
 */
final class RecordFinder {
    private static final int MAX_SEARCHES = 4;
    /** Of all remembered searches together. */
    private static final int MAX_RECORDS = RecordKey.MAX_PER_JOB;

    private static final long REMEMBER_NANOS = TimeUnit.MINUTES.toNanos(5);

    record Which(String jobId, String node, Instant start) {}

    private record Search(Viewer viewer, JobId id, long nanos, Map<Which, NodeRecord> found) {}

    private final JobSource source;
    private final ArrayDeque<Search> searches = new ArrayDeque<>();

    RecordFinder(JobSource source) {
        this.source = source;
    }

    Optional<NodeRecord> find(JobId id, Viewer viewer, Which wanted) throws IOException {
        Optional<NodeRecord> known = remembered(id, viewer, wanted);
        if (known.isPresent()) {
            return known;
        }
        Map<Which, NodeRecord> found = new HashMap<>();
        Consumer<NodeRecord> keep = record -> {
            Which which = new Which(record.jobId(), record.node(), record.start());
            if (found.size() < MAX_RECORDS || which.equals(wanted)) {
                found.put(which, record.withBreakdown(new NodeRecord.Breakdown(null, List.of(), List.of(), null)));
            }
        };
        // The client had the problems with the records.
        source.find(id, viewer, Findings.of(keep, problem -> {}));
        if (found.size() > 1) {
            remember(new Search(viewer, id, System.nanoTime(), found));
        }
        return Optional.ofNullable(found.get(wanted));
    }

    private synchronized Optional<NodeRecord> remembered(JobId id, Viewer viewer, Which wanted) {
        searches.removeIf(search -> System.nanoTime() - search.nanos() > REMEMBER_NANOS);
        return searches.stream()
                .filter(search -> search.viewer().equals(viewer) && search.id().equals(id))
                .flatMap(search -> Stream.ofNullable(search.found().get(wanted)))
                .filter(record -> record.state() == State.ENDED)
                .findFirst();
    }

    private synchronized void remember(Search search) {
        searches.removeIf(
                old -> old.viewer().equals(search.viewer()) && old.id().equals(search.id()));
        searches.addFirst(search);
        while (searches.size() > MAX_SEARCHES || (searches.size() > 1 && heldRecords() > MAX_RECORDS)) {
            searches.removeLast();
        }
    }

    private int heldRecords() {
        return searches.stream().mapToInt(search -> search.found().size()).sum();
    }
}
