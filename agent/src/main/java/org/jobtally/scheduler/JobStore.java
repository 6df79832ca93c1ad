package org.jobtally.scheduler;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jspecify.annotations.Nullable;

/** Where the scheduler's jobs go. On the loop. */
public interface JobStore {
    /** An ended job. Its file is null while the disk has not taken it. */
    record Stored(NodeRecord record, @Nullable Path file, Supplier<String> summary) {}

    /** The jobs that an earlier agent left running, each with its last identities. */
    Map<NodeRecord, List<String>> interrupted();

    /** Says whether a checkpoint with those identities was taken up. They tell a job from a requeue under its id. */
    boolean track(TrackedJob job, Supplier<List<String>> identities);

    /** Completes once the job as it stands is on disk, or that has failed. Any thread. */
    CompletableFuture<?> checkpoint(TrackedJob job);

    CompletableFuture<Stored> finish(TrackedJob job, @Nullable Outcome outcome);
}
