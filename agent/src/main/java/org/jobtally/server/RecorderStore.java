package org.jobtally.server;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.report.Reports;
import org.jobtally.scheduler.JobStore;
import org.jobtally.store.local.Recorder;
import org.jspecify.annotations.Nullable;

/** Joins the scheduler's jobs to the node's store, and to the summary that end hooks get. */
record RecorderStore(Recorder recorder) implements JobStore {
    @Override
    public Map<NodeRecord, List<String>> interrupted() {
        return recorder.interrupted();
    }

    @Override
    public boolean track(TrackedJob job, Supplier<List<String>> identities) {
        return recorder.track(job, identities);
    }

    @Override
    public CompletableFuture<?> checkpoint(TrackedJob job) {
        return recorder.checkpoint(job);
    }

    @Override
    public CompletableFuture<Stored> finish(TrackedJob job, @Nullable Outcome outcome) {
        return recorder.finish(job, outcome)
                .thenApply(stored ->
                        new Stored(stored.record(), stored.file(), () -> Reports.nodeSummary(stored.record())));
    }
}
