package org.jobtally.store;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;
import org.jobtally.model.merge.Attempt;
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.Plausibility;

/** Turns a stream of records into one row a job, as soon as all its nodes have come. */
final class RowFold implements Findings {
    /** A command or a step is one, and a record four. Past it, the job that has waited longest is given as it is. */
    private static final int MAX_OPEN_ENTRIES = 100_000;

    private final Grouping grouping;
    private final Consumer<JobRow> rows;
    private final Consumer<String> problems;
    private final Map<JobIdentity, List<NodeRecord>> open = new LinkedHashMap<>();
    private int openEntries;

    RowFold(Grouping grouping, Consumer<JobRow> rows, Consumer<String> problems) {
        this.grouping = grouping;
        this.rows = rows;
        this.problems = problems;
    }

    @Override
    public void record(NodeRecord record) {
        if (!Plausibility.check(record, this)) {
            return;
        }
        JobIdentity job = record.withUser(null).identity();
        List<NodeRecord> records = open.computeIfAbsent(job, unused -> new ArrayList<>());
        records.add(record.withTimeline(null));
        openEntries += entries(record);
        Integer nodes = record.details().nodeCount();
        if (nodes != null
                && records.size() >= nodes
                && records.stream().map(NodeRecord::node).distinct().count() >= nodes) {
            close(job);
        }
        while (openEntries > MAX_OPEN_ENTRIES) {
            close(open.keySet().iterator().next());
        }
    }

    @Override
    public void problem(String message) {
        problems.accept(message);
    }

    void finish() {
        List.copyOf(open.keySet()).forEach(this::close);
    }

    private void close(JobIdentity job) {
        List<NodeRecord> records = Objects.requireNonNull(open.remove(job));
        openEntries -= records.stream().mapToInt(RowFold::entries).sum();
        // An id that has wrapped around stands for several jobs.
        Attempt.group(records).forEach(attempt -> rows.accept(JobRow.of(attempt.records(), grouping)));
    }

    private static int entries(NodeRecord record) {
        return 4 + record.commands().size() + record.steps().size();
    }
}
