package org.jobtally.model;

import org.jspecify.annotations.Nullable;

/** A node's record or a job's report, with short ways into its identity. */
public interface Identified {
    JobIdentity identity();

    default String cluster() {
        return identity().cluster();
    }

    default String jobId() {
        return identity().jobId();
    }

    default int attempt() {
        return identity().attempt();
    }

    default @Nullable Long uid() {
        return identity().uid();
    }

    default @Nullable String user() {
        return identity().user();
    }
}
