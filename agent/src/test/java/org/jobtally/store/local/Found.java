package org.jobtally.store.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;

/** What a source gave. */
public final class Found implements Findings {
    public final List<NodeRecord> records = new ArrayList<>();
    public final List<String> problems = new ArrayList<>();

    public static Found in(JobSource source, String id, Viewer viewer) throws IOException {
        Found found = new Found();
        source.find(JobId.parse(id), viewer, found);
        return found;
    }

    public static Found in(JobSource source, String id) throws IOException {
        return in(source, id, Viewer.ALL);
    }

    public static Found all(JobSource source) throws IOException {
        Found found = new Found();
        source.scan(JobFilter.since(null), Viewer.ALL, found);
        return found;
    }

    public static List<ProcessRow> rows(JobSource source, NodeRecord record) throws IOException {
        List<ProcessRow> rows = new ArrayList<>();
        source.processes(record, Viewer.ALL, rows::add);
        return rows;
    }

    public List<String> ids() {
        return records.stream().map(NodeRecord::jobId).sorted().toList();
    }

    public NodeRecord only() {
        assertThat(problems).isEmpty();
        assertThat(records).hasSize(1);
        return records.get(0);
    }

    @Override
    public void record(NodeRecord record) {
        records.add(record);
    }

    @Override
    public void problem(String message) {
        problems.add(message);
    }
}
