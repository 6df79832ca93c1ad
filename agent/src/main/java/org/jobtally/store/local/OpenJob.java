package org.jobtally.store.local;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jobtally.collect.TrackedJob;
import org.jspecify.annotations.Nullable;

/** A job that is being recorded. The kernel loop owns it. */
final class OpenJob {
    final TrackedJob tracked;
    final Supplier<List<String>> identities;
    final RunningFiles files;
    final RowWriter rows;

    /** The rows that the last checkpoint covered; -1 if it failed, or there was none. */
    long savedRows = -1;

    int ticksSinceSaved;

    /** The latest checkpoint, which never fails: false if the disk did not take it. */
    CompletableFuture<Boolean> saving = CompletableFuture.completedFuture(true);
    /** Set once the job is ending. */
    @Nullable
    CompletableFuture<StoredJob> stored;

    OpenJob(TrackedJob tracked, Supplier<List<String>> identities, RunningFiles files, RowWriter rows) {
        this.tracked = tracked;
        this.identities = identities;
        this.files = files;
        this.rows = rows;
    }

    boolean hasUnsavedRows() {
        return rows.acceptedRows() != savedRows;
    }
}
