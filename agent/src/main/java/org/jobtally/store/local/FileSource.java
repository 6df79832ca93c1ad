package org.jobtally.store.local;

import java.io.IOException;
import java.time.Instant;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.JobSource;
import org.jobtally.store.Progress;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jobtally.store.WasteTally;
import org.jspecify.annotations.Nullable;

/** A source of jobs that is a tree of files, which can also be read whole. */
public interface FileSource extends JobSource {
    /** Streams the ended records that the viewer may see. It may leave out those that ended before {@code since}. */
    void walk(@Nullable Instant since, Viewer viewer, Findings findings) throws IOException;

    @Override
    default WasteTable waste(WasteQuery query, Viewer viewer, Progress progress) throws IOException {
        WasteTally tally = new WasteTally(query, viewer, progress);
        walk(query.since(), viewer, tally);
        return tally.table();
    }
}
