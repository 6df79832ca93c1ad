package org.jobtally.model;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a node's record, a job's report and a node in that report have in common. */
public interface JobRecord extends Measured {
    Lifetime lifetime();

    Gaps gaps();

    default State state() {
        return lifetime().state();
    }

    default @Nullable Outcome outcome() {
        return lifetime().outcome();
    }

    default @Nullable Integer exitCode() {
        return lifetime().exitCode();
    }

    default Instant start() {
        return lifetime().start();
    }

    default @Nullable Instant end() {
        return lifetime().end();
    }

    default double elapsedSeconds() {
        return lifetime().elapsedSeconds();
    }

    default List<String> incompleteReasons() {
        return gaps().incompleteReasons();
    }

    default long lostRecords() {
        return gaps().lostRecords();
    }

    default long ambiguousRecords() {
        return gaps().ambiguousRecords();
    }

    default boolean complete() {
        return incompleteReasons().isEmpty();
    }
}
