package org.jobtally.sensor.memory;

import java.util.concurrent.CompletableFuture;

/** Replaces the readings of a quiet cgroup, and fires when its need may be changing. On the loop. */
interface Trigger extends AutoCloseable {

    /** Told after each reading taken while no trigger is set: whether to set one now. */
    interface Setter {
        boolean isQuiet(MemoryReading before, MemoryReading now, long roomBytes);

        /** Completes on the loop, and fails if the kernel refuses. */
        CompletableFuture<Trigger> set(MemoryReading now, long roomBytes, Runnable fired);
    }

    /** Whether it holds for a cgroup that reads like this; the cgroup may have moved on while it was being set. */
    boolean covers(MemoryReading now);

    /** What it saw since it was set. Ask after taking the reading that ends the interval. */
    Interval interval(MemoryReading now);

    @Override
    void close();
}
