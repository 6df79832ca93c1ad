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
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.Plausibility;

/** Turns a stream of records into one row a job, as soon as all its nodes have come. */
final class RowFold implements Findings {
    /** Past it, the job that has waited longest is given as it is, incomplete. */
    private static final int MAX_OPEN_RECORDS = 20_000;

    private final Grouping grouping;
    private final Consumer<JobRow> rows;
    private final Consumer<String> problems;
    private final Map<JobIdentity, List<NodeRecord>> open = new LinkedHashMap<>();
    private int openRecords;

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
        openRecords++;
        int nodes = Objects.requireNonNullElse(record.details().nodeCount(), 1);
        if (records.size() >= nodes
                && records.stream().map(NodeRecord::node).distinct().count() >= nodes) {
            close(job);
        }
        while (openRecords > MAX_OPEN_RECORDS) {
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
        openRecords -= records.size();
        rows.accept(JobRow.of(records, grouping));
    }
}
