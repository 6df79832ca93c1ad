package org.jobtally.store.clickhouse;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** Pauses that double after each failure, drawn at random so that a cluster's nodes do not return together. */
final class Backoff {
    private static final Duration FIRST = Duration.ofSeconds(1);
    private static final Duration LONGEST = Duration.ofMinutes(5);

    private Duration ceiling = FIRST;

    /** From half of a time to all of it. */
    static Duration jitter(Duration time) {
        return Duration.ofMillis(ThreadLocalRandom.current().nextLong(time.toMillis() / 2, time.toMillis() + 1));
    }

    Duration next() {
        Duration pause = jitter(ceiling);
        ceiling = Collections.min(List.of(ceiling.multipliedBy(2), LONGEST));
        return pause;
    }

    void reset() {
        ceiling = FIRST;
    }
}
