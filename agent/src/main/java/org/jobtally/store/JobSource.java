package org.jobtally.store;

import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.TaskRow;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;
import org.jobtally.model.merge.Findings;
import org.jspecify.annotations.Nullable;

/**
 * A place that holds jobs. It gives a viewer only what that viewer may see. An {@link IOException} means that the place
 * as a whole failed, and its message is one line for the user.
 */
public interface JobSource {
    /** For "looked in ...": {@code the archive /shared/jobtally}. */
    String location();

    /** Streams every record that the id {@link JobId#matches}, of any attempt, owner and state. The caller chooses. */
    void find(JobId id, Viewer viewer, Findings findings) throws IOException;

    /** Streams the rows of a record that {@link #find} gave; it may have lost its timeline since. */
    void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException;

    /** Streams the ended records that the filter {@link JobFilter#matches}, a job's close together. */
    void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException;

    /** Streams the records so far of one owner's running jobs. Most places have none. */
    default void running(long uid, Viewer viewer, Findings findings) throws IOException {}

    /** The jobs of this node alone, where this source gives the cluster's: what is left when those cannot be read. */
    default Optional<JobSource> ownNode() {
        return Optional.empty();
    }

    /** One row for each job of {@link #scan}, in any order. */
    default void rows(
            JobFilter filter, Viewer viewer, Grouping grouping, Consumer<JobRow> rows, Consumer<String> problems)
            throws IOException {
        RowFold fold = new RowFold(grouping, rows, problems);
        scan(filter, viewer, fold);
        fold.finish();
    }

    /** A fold over {@link #scan}, which a server may do itself by the same rules. */
    default WasteTable waste(WasteQuery query, Viewer viewer, Progress progress) throws IOException {
        WasteTally tally = new WasteTally(query, viewer, progress);
        scan(query.filter(), viewer, tally);
        return tally.table();
    }

    /** The latest task rows of running jobs: of one job, or with a null id of all. Most places keep none. */
    default void tasks(@Nullable JobId id, Viewer viewer, Consumer<TaskRow> rows) throws IOException {}
}
