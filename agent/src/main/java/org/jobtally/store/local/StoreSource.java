package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jspecify.annotations.Nullable;

/** The ended jobs in a node's state directory. */
public final class StoreSource implements JobSource {
    private static final int TIMEOUT_SECONDS = 5;

    final ReadTimeout timeout;
    private final StateLayout layout;
    private final RecordDirectory records;

    /** In the agent, the jobs that still wait in memory for the disk. */
    private final @Nullable EndedJobs ended;

    public StoreSource(Path stateDir) {
        this(new StateLayout(stateDir), null);
    }

    StoreSource(StateLayout layout, @Nullable EndedJobs ended) {
        this.layout = layout;
        this.records = layout.records();
        this.ended = ended;
        this.timeout = new ReadTimeout(location(), TIMEOUT_SECONDS);
    }

    @Override
    public String location() {
        return "the state directory " + layout.root();
    }

    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        search(viewer, id::matches, findings, names -> records.find(id, names));
    }

    @Override
    public void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException {
        search(viewer, filter::matches, findings, names -> records.walk(filter.since(), names));
    }

    @Override
    public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
        if (!viewer.sees(record)) {
            return;
        }
        if (ended != null && !ended.awaitSaved(record)) {
            throw new IOException("the process rows of job " + record.jobId() + " on " + record.node()
                    + " still wait to be written in " + layout.root() + "; try again later");
        }
        timeout.stream(viewer, rows, sink -> RecordDirectory.rows(List.of(records), record, location(), sink));
    }

    /** Memory comes first, so that a job that reaches the disk meanwhile is not missed in both. */
    private void search(
            Viewer viewer, Predicate<NodeRecord> matches, Findings findings, ReadTimeout.Read<DiskFiles.Visitor> files)
            throws IOException {
        Predicate<NodeRecord> wanted = matches.and(viewer::sees);
        Set<String> given = new HashSet<>();
        for (NodeRecord record : ended == null ? List.<NodeRecord>of() : ended.unsaved()) {
            if (wanted.test(record)) {
                given.add(RecordNames.stem(record) + RecordNames.RECORD);
                findings.record(record);
            }
        }
        timeout.search(
                viewer,
                findings,
                found -> files.into(name -> {
                    if (name.endsWith(RecordNames.RECORD) && !given.contains(name)) {
                        records.tryRead(name, () -> records.record(name), found::problem)
                                .filter(wanted)
                                .ifPresent(found::record);
                    }
                }));
    }
}
