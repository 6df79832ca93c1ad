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
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.Plausibility;
import org.jspecify.annotations.Nullable;

/**
 * Adds up a stream of records into a {@link WasteTable}, in bounded memory.
 *
 * <p>A job is the ended records of one cluster, id, attempt and uid. It is left out if any of its nodes ran out of
 * memory, has an unknown peak, request or waste, or was given whole. It is incomplete if any record is, or if fewer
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
    private double wastedByteSeconds;
    private double requestedByteSeconds;
    private double wholeNodeUnusedByteSeconds;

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
        boolean outOfMemory;
        boolean unknown;
        boolean wholeNode;
        double wastedByteSeconds;
        double requestedByteSeconds;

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
        progress.read(++records);
        if (!viewer.sees(record)
                || !Plausibility.check(record, this)
                || !JobFilter.since(query.since()).matches(record)) {
            return;
        }
        JobKey key = new JobKey(record.cluster(), record.jobId(), record.attempt(), record.uid());
        OpenJob job = open.computeIfAbsent(key, unused -> new OpenJob());
        openEntries -= job.entries();
        add(job, record);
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

    public WasteTable table() {
        List.copyOf(open.keySet()).forEach(this::close);
        return new WasteTable(
                WasteTable.SCHEMA,
                query.by(),
                query.since(),
                jobs,
                incompleteJobs,
                wastedByteSeconds,
                requestedByteSeconds,
                new WasteTable.LeftOut(outOfMemoryJobs, unknownJobs, wholeNodeJobs, wholeNodeUnusedByteSeconds),
                Stream.concat(named.values().stream(), worstJobs.stream())
                        .sorted(WasteTable.Row.BY_WASTE)
                        .limit(query.limit())
                        .toList(),
                skippedRecords,
                List.copyOf(problems));
    }

    private void add(OpenJob job, NodeRecord record) {
        JobDetails details = record.details();
        if (job.nodes.isEmpty() || job.displayId.equals(record.jobId())) {
            job.displayId = JobId.displayOf(record.jobId(), details);
        }
        job.nodes.add(record.node());
        job.user = job.user != null ? job.user : record.user();
        job.account = job.account != null ? job.account : details.account();
        job.expectedNodes = Math.max(job.expectedNodes, Objects.requireNonNullElse(details.nodeCount(), 0));
        job.incomplete |= !record.complete();
        job.outOfMemory |= record.outcome() == Outcome.OUT_OF_MEMORY;
        job.wholeNode |= details.wholeNode();
        MemoryUse memory = record.memory();
        if (memory.requestedBytes() == null || memory.peakBytes() == null || memory.wastedByteSeconds() == null) {
            job.unknown = true;
            return;
        }
        job.wastedByteSeconds += memory.wastedByteSeconds();
        job.requestedByteSeconds += memory.requestedBytes() * record.elapsedSeconds();
        if (query.by() == WasteQuery.By.COMMAND) {
            record.commands().forEach(use -> charge(job, use.command(), use.wastedByteSeconds()));
            charge(job, WasteTable.IDLE, memory.idleByteSeconds());
        }
    }

    private static void charge(OpenJob job, String command, @Nullable Double byteSeconds) {
        if (byteSeconds != null && byteSeconds > 0) {
            job.wasteByCommand.merge(command, byteSeconds, Double::sum);
        }
    }

    private void close(JobKey key) {
        OpenJob job = Objects.requireNonNull(open.remove(key));
        openEntries -= job.entries();
        if (job.outOfMemory) {
            outOfMemoryJobs++;
        } else if (job.unknown) {
            unknownJobs++;
        } else if (job.wholeNode) {
            wholeNodeJobs++;
            wholeNodeUnusedByteSeconds += job.wastedByteSeconds;
        } else {
            rank(job, job.user != null ? job.user : Objects.toString(key.uid(), WasteTable.NONE));
        }
    }

    private void rank(OpenJob job, String owner) {
        int incomplete = job.incomplete || job.nodes.size() < job.expectedNodes ? 1 : 0;
        double wasted = job.wastedByteSeconds;
        double requested = job.requestedByteSeconds;
        jobs++;
        incompleteJobs += incomplete;
        wastedByteSeconds += wasted;
        requestedByteSeconds += requested;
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
        Double requested = a.requestedByteSeconds();
        if (requested != null && b.requestedByteSeconds() != null) {
            requested += b.requestedByteSeconds();
        }
        return new WasteTable.Row(
                a.name(),
                null,
                a.jobs() + b.jobs(),
                a.incompleteJobs() + b.incompleteJobs(),
                a.wastedByteSeconds() + b.wastedByteSeconds(),
                requested);
    }
}
