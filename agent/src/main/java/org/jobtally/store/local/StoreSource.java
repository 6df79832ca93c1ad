package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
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

/** The ended jobs in a node's state directory. */
public final class StoreSource implements JobSource {
    private final StateLayout layout;
    private final Shelf shelf;
    private final Unsaved unsaved;

    public StoreSource(Path stateDir) {
        this(new StateLayout(stateDir), FileAccess.DIRECT, Unsaved.NONE);
    }

    StoreSource(StateLayout layout, FileAccess access, Unsaved unsaved) {
        this.layout = layout;
        this.shelf = new Shelf(layout.jobs(), access);
        this.unsaved = unsaved;
    }

    @Override
    public String location() {
        return "the state directory " + layout.root();
    }

    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        DiskFiles.Visitor reader = reader(record -> viewer.sees(record) && id.matches(record), findings);
        try {
            shelf.find(id, reader);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException {
        DiskFiles.Visitor reader = reader(record -> viewer.sees(record) && filter.matches(record), findings);
        try {
            shelf.walk(filter.since(), reader);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
        if (viewer.sees(record)) {
            if (!unsaved.awaitSaved(record)) {
                throw new IOException("the process rows of job " + record.jobId() + " on " + record.node()
                        + " still wait to be written in " + layout.root() + "; try again later");
            }
            try {
                shelf.rows(record, rows);
            } catch (BoundedAccess.NoAnswer e) {
                throw failure(e);
            }
        }
    }

    /** Gives the wanted records that are in memory, and returns what gives the others by their files' names. */
    private DiskFiles.Visitor reader(Predicate<NodeRecord> wanted, Findings findings) {
        Set<String> given = new HashSet<>();
        for (NodeRecord record : unsaved.records()) {
            if (wanted.test(record)) {
                given.add(RecordNames.stem(record) + RecordNames.RECORD);
                findings.record(record);
            }
        }
        return name -> {
            if (!name.endsWith(RecordNames.RECORD) || given.contains(name)) {
                return;
            }
            try {
                NodeRecord record = shelf.record(name);
                if (wanted.test(record)) {
                    findings.record(record);
                }
            } catch (NoSuchFileException e) {
                // Retention took it after the listing.
            } catch (BoundedAccess.NoAnswer e) {
                throw e;
            } catch (IOException e) {
                findings.problem(shelf.path(name) + " was skipped: " + DiskFiles.cause(e));
            }
        };
    }

    private IOException failure(IOException e) {
        return new IOException("cannot read " + location() + ": " + DiskFiles.cause(e), e);
    }
}
