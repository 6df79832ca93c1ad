package org.jobtally.store.local;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs a task again after a failure, later each time and with jitter. No timer is set while nothing has failed. */
public final class Retry {
    private final long firstMillis;
    private final long lastMillis;
    private final Runnable task;
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private volatile long delayMillis;

    /** @param task must not block */
    public Retry(Duration first, Duration last, Runnable task) {
        this.firstMillis = first.toMillis();
        this.lastMillis = last.toMillis();
        this.task = task;
        delayMillis = firstMillis;
    }

    public void failed() {
        if (scheduled.compareAndSet(false, true)) {
            long delay = delayMillis;
            delayMillis = Math.min(lastMillis, 2 * delay);
            long jittered = ThreadLocalRandom.current().nextLong(delay / 2, delay + 1);
            CompletableFuture.delayedExecutor(jittered, TimeUnit.MILLISECONDS, Runnable::run)
                    .execute(() -> {
                        scheduled.set(false);
                        task.run();
                    });
        }
    }

    public void succeeded() {
        delayMillis = firstMillis;
    }
}
