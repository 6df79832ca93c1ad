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

    /**
     * Whether a job's start shows this clock to be right. A node can boot with its clock years ahead, but Slurm then gives
     * it no job, since its credentials have expired.
     */
    public boolean isConfirmedBy(Instant jobStart) {
        return !jobStart.isBefore(started);
    }

    @Override
    public Instant get() {
        Instant steady = started.plusNanos(System.nanoTime() - startedNanos);
        Instant now = wall.get();
        return now.isBefore(steady) ? now : steady;
    }
}
