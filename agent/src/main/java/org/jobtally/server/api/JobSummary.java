package org.jobtally.server.api;

import java.time.Instant;
import org.jobtally.model.CpuUse;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.State;
import org.jspecify.annotations.Nullable;

/** One entry of {@code GET /v1/jobs}: a job's totals on this node. */
record JobSummary(
        String cluster,
        String jobId,
        int attempt,
        @Nullable Long uid,
        @Nullable String user,
        @Nullable String name,
        String node,
        State state,
        @Nullable Outcome outcome,
        Instant start,
        @Nullable Instant end,
        double elapsedSeconds,
        boolean complete,
        @Nullable Long processes,
        CpuUse cpu,
        MemoryUse memory) {

    static JobSummary of(NodeRecord job) {
        return new JobSummary(
                job.cluster(),
                job.jobId(),
                job.attempt(),
                job.uid(),
                job.user(),
                job.details().name(),
                job.node(),
                job.state(),
                job.outcome(),
                job.start(),
                job.end(),
                job.elapsedSeconds(),
                job.complete(),
                job.processes(),
                job.cpu(),
                job.memory());
    }
}
