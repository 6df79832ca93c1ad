package org.jobtally.sensor.memory;

import java.util.concurrent.CompletableFuture;

/** Stands watch over a quiet cgroup in place of readings, and rings when its need may be changing. On the loop. */
interface Alarm extends AutoCloseable {

    /** Told after each reading taken while no alarm is set: whether to set one now. */
    interface Setter {
        boolean isQuiet(MemoryReading before, MemoryReading now, long roomBytes);

        /** Completes on the loop, and fails if the kernel refuses. */
        CompletableFuture<Alarm> set(MemoryReading now, long roomBytes, Runnable ring);
    }

    /** Whether it guards a cgroup that reads like this; the cgroup may have moved on while it was being set. */
    boolean covers(MemoryReading now);

    /** What it saw since it was set. Ask after taking the reading that ends the interval. */
    Witness witness(MemoryReading now);

    @Override
    void close();
}
