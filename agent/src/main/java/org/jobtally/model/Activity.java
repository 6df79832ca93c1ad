package org.jobtally.model;

import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** The I/O, fault and switch counters of a process, or their sums. */
public record Activity(
        @Nullable Long readBytes,
        @Nullable Long writeBytes,
        @Nullable Long majorFaults,
        @Nullable Long minorFaults,
        @Nullable Long contextSwitches)
        implements Json.Inline {

    public static final Activity UNKNOWN = new Activity(null, null, null, null, null);

    public Usage usage() {
        return Usage.UNKNOWN
                .with(Figure.READ_BYTES, readBytes)
                .with(Figure.WRITE_BYTES, writeBytes)
                .with(Figure.MAJOR_FAULTS, majorFaults)
                .with(Figure.MINOR_FAULTS, minorFaults)
                .with(Figure.CONTEXT_SWITCHES, contextSwitches);
    }
}
