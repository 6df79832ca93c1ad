package org.jobtally.model;

import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** Which attempt of which job, and whose. */
public record JobIdentity(
        String cluster,
        String jobId,
        int attempt,
        @Nullable Long uid,
        @Nullable String user) implements Json.Inline {}
