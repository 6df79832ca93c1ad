package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;

/** What a source found. */
final class Found implements Findings {
    final List<NodeRecord> records = new ArrayList<>();
    final List<String> problems = new ArrayList<>();

    static Found in(JobSource source, String id, Viewer viewer) throws IOException {
        Found found = new Found();
        source.find(JobId.parse(id), viewer, found);
        return found;
    }

    static List<ProcessRow> rows(JobSource source, NodeRecord record, Viewer viewer) throws IOException {
        List<ProcessRow> rows = new ArrayList<>();
        source.processes(record, viewer, rows::add);
        return rows;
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
