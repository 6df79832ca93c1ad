package org.jobtally.store.local;

import java.time.Instant;
import java.util.function.Supplier;

/** The time by which files expire. It never runs ahead of the uptime, so a clock that jumps forward deletes nothing. */
public final class RetentionClock implements Supplier<Instant> {
    private final Supplier<Instant> wall;
    private final Instant started;
    private final long startedNanos = System.nanoTime();

    public RetentionClock(Supplier<Instant> wall) {
        this.wall = wall;
        started = wall.get();
    }

    @Override
    public Instant get() {
        Instant steady = started.plusNanos(System.nanoTime() - startedNanos);
        Instant now = wall.get();
        return now.isBefore(steady) ? now : steady;
    }
}
