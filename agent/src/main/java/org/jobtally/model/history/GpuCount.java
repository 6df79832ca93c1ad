package org.jobtally.model.history;

import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The GPUs that a group's runs used. As for one job, the advice never leaves out one that was used. */
final class GpuCount {
    private Instant latestStart = Instant.MIN;
    private int latestPerNode;
    private int mostUsed;
    private int wholeRuns;

    void add(JobRow row, PastRun run) {
        int allocated = Objects.requireNonNullElse(row.gpu().gpuAllocated(), 0);
        Integer used = row.gpu().gpuUsed();
        // A row has the sum over its nodes, and one of them may have used all that.
        mostUsed = Math.max(mostUsed, used == null ? allocated : used);
        wholeRuns += used != null && run.result() == PastRun.Result.WHOLE ? 1 : 0;
        if (row.lifetime().start().isAfter(latestStart)) {
            latestStart = row.lifetime().start();
            latestPerNode = allocated / run.nodes();
        }
    }

    /** For each node; null where the latest run's request should stay. */
    @Nullable
    Integer next() {
        return wholeRuns >= Spread.LEAST_RUNS && mostUsed < latestPerNode ? Integer.valueOf(mostUsed) : null;
    }
}
