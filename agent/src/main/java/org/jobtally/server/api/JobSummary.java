package org.jobtally.server.api;

import org.jobtally.model.JobIdentity;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/** One entry of {@code GET /v1/jobs}: a job's totals on this node. */
record JobSummary(
        JobIdentity identity, @Nullable String name, String node, Lifetime lifetime, boolean complete, Usage usage) {

    static JobSummary of(NodeRecord job) {
        return new JobSummary(
                job.identity(), job.details().name(), job.node(), job.lifetime(), job.complete(), job.usage());
    }
}
