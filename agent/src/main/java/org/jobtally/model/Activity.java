package org.jobtally.model;

import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** Counters that jobs, nodes, commands and processes all carry. */
public record Activity(
        @Nullable Long readBytes,
        @Nullable Long writeBytes,
        @Nullable Long majorFaults,
        @Nullable Long minorFaults,
        @Nullable Long contextSwitches)
        implements Json.Inline {

    public static final Activity UNKNOWN = new Activity(null, null, null, null, null);
}
