package org.jobtally.model;

import java.time.Instant;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/**
 * When a job ran and how it ended.
 *
 * @param end null while the job runs
 * @param elapsedSeconds from the start to the end, or to the moment of the record while the job runs
 */
public record Lifetime(
        State state,
        @Nullable Outcome outcome,
        @Nullable Integer exitCode,
        Instant start,
        @Nullable Instant end,
        double elapsedSeconds)
        implements Json.Inline {}
