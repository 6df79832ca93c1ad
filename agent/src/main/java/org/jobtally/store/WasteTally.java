package org.jobtally.store;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.Stream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.Plausibility;
import org.jobtally.store.NodeWaste.Standing;
import org.jspecify.annotations.Nullable;

/**
 * Adds up a stream of records into a {@link WasteTable}, in bounded memory.
 *
 * <p>A job is the ended records of one cluster, id, attempt and uid. Its {@link Standing} says whether it
 * is ranked. It is incomplete if any record is, or if fewer
 * nodes reported than it had. A job's records should arrive close together: one that is split by more than {@link
 * #MAX_OPEN_ENTRIES} records and commands of others counts as two incomplete jobs, with the same total.
 */
public final class WasteTally implements Findings {
    public static final int MAX_OPEN_ENTRIES = 100_000;

    /** Further names add up as {@code other}. */
    public static final int MAX_NAMES = 100_000;

    private final WasteQuery query;
    private final Viewer viewer;
    private final Progress progress;
    private final Map<JobKey, OpenJob> open = new LinkedHashMap<>();
    private final Map<String, WasteTable.Row> named = new HashMap<>();
    private final PriorityQueue<WasteTable.Row> worstJobs = new PriorityQueue<>(WasteTable.Row.BY_WASTE.reversed());
    private final List<String> problems = new ArrayList<>();
    private int openEntries;
    private long records;
    private long skippedRecords;
    private long jobs;
    private long incompleteJobs;
    private long outOfMemoryJobs;
    private long unknownJobs;
    private long wholeNodeJobs;
    private double wastedSeconds;
    private double requestedSeconds;
    private double wholeNodeUnusedSeconds;

    private record JobKey(
            String cluster,
            String jobId,
            int attempt,
            @Nullable Long uid) {}

    private static final class OpenJob {
        final Map<String, Double> wasteByCommand = new HashMap<>();
        final Set<String> nodes = new HashSet<>(2);
        String displayId = "";

        @Nullable
        String user;

        @Nullable
        String account;

        int expectedNodes;
        boolean incomplete;
        Standing standing = Standing.ABSENT;
        double wastedSeconds;
        double requestedSeconds;

        int entries() {
            return nodes.size() + wasteByCommand.size();
        }
    }

    public WasteTally(WasteQuery query, Viewer viewer, Progress progress) {
        this.query = query;
        this.viewer = viewer;
        this.progress = progress;
    }

    /** Takes any record, and ignores one that is running, too old or not the viewer's. */
    @Override
    public void record(NodeRecord record) {
        if (viewer.sees(record) && Plausibility.check(record, this) && record.state() == State.ENDED) {
            add(NodeWaste.of(record, query.of()));
        }
    }

    /** For a source that has these without reading the records. */
    public void add(NodeWaste node) {
        progress.read(++records);
        JobIdentity id = node.identity();
        if (!viewer.sees(id.uid())
                || (query.uid() != null && !query.uid().equals(id.uid()))
                || (query.since() != null && node.end().isBefore(query.since()))) {
            return;
        }
        JobKey key = new JobKey(id.cluster(), id.jobId(), id.attempt(), id.uid());
        OpenJob job = open.computeIfAbsent(key, unused -> new OpenJob());
        openEntries -= job.entries();
        add(job, node);
        openEntries += job.entries();
        while (openEntries > MAX_OPEN_ENTRIES) {
            close(open.keySet().iterator().next());
        }
    }

    @Override
    public void problem(String message) {
        if (skippedRecords++ < WasteTable.MAX_PROBLEMS) {
            problems.add(message);
        }
    }

    /** No more records of the jobs so far will come. Saying so spares memory and its collection. */
    public void closeJobs() {
        List.copyOf(open.keySet()).forEach(this::close);
    }

    public WasteTable table() {
        closeJobs();
        return new WasteTable(
                WasteTable.SCHEMA,
                query.by(),
                query.of(),
                query.since(),
                jobs,
                incompleteJobs,
                wastedSeconds,
                requestedSeconds,
                new WasteTable.LeftOut(outOfMemoryJobs, unknownJobs, wholeNodeJobs, wholeNodeUnusedSeconds),
                Stream.concat(named.values().stream(), worstJobs.stream())
                        .sorted(WasteTable.Row.BY_WASTE)
                        .limit(query.limit())
                        .toList(),
                skippedRecords,
                List.copyOf(problems));
    }

    private void add(OpenJob job, NodeWaste node) {
        if (job.nodes.isEmpty() || job.displayId.equals(node.identity().jobId())) {
            job.displayId = node.displayId();
        }
        job.nodes.add(node.node());
        job.user = job.user != null ? job.user : node.identity().user();
        job.account = job.account != null ? job.account : node.account();
        job.expectedNodes = Math.max(job.expectedNodes, node.nodeCount());
        job.incomplete |= !node.complete();
        NodeWaste.Unused unused = node.unused();
        job.standing = unused.standing().compareTo(job.standing) > 0 ? unused.standing() : job.standing;
        job.wastedSeconds += unused.wastedSeconds();
        job.requestedSeconds += unused.requestedSeconds();
        if (query.by() == WasteQuery.By.COMMAND) {
            unused.charges()
                    .forEach(charge -> job.wasteByCommand.merge(charge.command(), charge.wastedSeconds(), Double::sum));
        }
    }

    private void close(JobKey key) {
        OpenJob job = Objects.requireNonNull(open.remove(key));
        openEntries -= job.entries();
        if (query.account() != null
                && !query.account().equals(Objects.requireNonNullElse(job.account, WasteTable.NONE))) {
            return;
        }
        switch (job.standing) {
            case ABSENT -> {}
            case RANKED -> rank(job, job.user != null ? job.user : Objects.toString(key.uid(), WasteTable.NONE));
            case WHOLE_NODE -> {
                wholeNodeJobs++;
                wholeNodeUnusedSeconds += job.wastedSeconds;
            }
            case UNKNOWN -> unknownJobs++;
            case OUT_OF_MEMORY -> outOfMemoryJobs++;
        }
    }

    private void rank(OpenJob job, String owner) {
        int incomplete = job.incomplete || job.nodes.size() < job.expectedNodes ? 1 : 0;
        double wasted = job.wastedSeconds;
        double requested = job.requestedSeconds;
        jobs++;
        incompleteJobs += incomplete;
        wastedSeconds += wasted;
        requestedSeconds += requested;
        switch (query.by()) {
            case COMMAND -> job.wasteByCommand.forEach((command, waste) -> addTo(command, incomplete, waste, null));
            case USER -> addTo(owner, incomplete, wasted, requested);
            case ACCOUNT ->
                addTo(Objects.requireNonNullElse(job.account, WasteTable.NONE), incomplete, wasted, requested);
            case JOB -> {
                worstJobs.add(new WasteTable.Row(job.displayId, owner, 1, incomplete, wasted, requested));
                if (worstJobs.size() > query.limit()) {
                    worstJobs.remove();
                }
            }
        }
    }

    private void addTo(String wanted, int incomplete, double wasted, @Nullable Double requested) {
        String name = named.size() < MAX_NAMES || named.containsKey(wanted) ? wanted : CommandUse.OTHER;
        named.merge(name, new WasteTable.Row(name, null, 1, incomplete, wasted, requested), WasteTally::sum);
    }

    private static WasteTable.Row sum(WasteTable.Row a, WasteTable.Row b) {
        Double requested = a.requestedSeconds();
        if (requested != null && b.requestedSeconds() != null) {
            requested += b.requestedSeconds();
        }
        return new WasteTable.Row(
                a.name(),
                null,
                a.jobs() + b.jobs(),
                a.incompleteJobs() + b.incompleteJobs(),
                a.wastedSeconds() + b.wastedSeconds(),
                requested);
    }
}
