package org.jobtally.store;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/**
 * Empties a queue of ended jobs into a disk, the archive or ClickHouse. After a failure it runs again, later each time.
 * No timer is set while nothing waits. Any thread may call it, and no call blocks.
 */
public final class RetryingTask {
    private static final long FIRST_PAUSE_MILLIS = 1000;

    @FunctionalInterface
    public interface Work {
        /** Does all that waits, or throws with one line for the log. */
        void run() throws IOException;
    }

    private final String meanwhile;
    private final WorkerPool thread;
    private final long longestPauseMillis;
    private final Work work;
    private final AtomicBoolean queued = new AtomicBoolean();
    private final AtomicBoolean timerSet = new AtomicBoolean();
    private final AtomicLong failures = new AtomicLong();
    private long pauseMillis = FIRST_PAUSE_MILLIS;
    private volatile @Nullable String problem;

    /**
     * @param meanwhile follows a failure in the log: {@code ended jobs wait in the spool}
     * @param thread a pool of one; closing it ends the retries
     */
    public RetryingTask(String meanwhile, WorkerPool thread, Duration longestPause, Work work) {
        this.meanwhile = meanwhile;
        this.thread = thread;
        this.longestPauseMillis = longestPause.toMillis();
        this.work = work;
    }

    /** Also during a pause. Calls that come before the run starts share it. */
    public void runNow() {
        if (queued.compareAndSet(false, true) && !thread.offer(this::run)) {
            queued.set(false);
            if (thread.waiting() > 0) {
                runAfter(Duration.ofMillis(FIRST_PAUSE_MILLIS));
            }
        }
    }

    /** After half the delay to all of it, so that nodes do not come together. A timer that is already set stands. */
    public void runAfter(Duration delay) {
        if (timerSet.compareAndSet(false, true)) {
            long millis = ThreadLocalRandom.current().nextLong(delay.toMillis() / 2, delay.toMillis() + 1);
            CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, Runnable::run)
                    .execute(() -> {
                        timerSet.set(false);
                        runNow();
                    });
        }
    }

    public long failures() {
        return failures.get();
    }

    /** Why the last run failed; null if it did not. */
    public @Nullable String problem() {
        return problem;
    }

    private void run() {
        queued.set(false);
        try {
            work.run();
            if (problem != null) {
                Log.info("recovered from: " + problem);
            }
            problem = null;
            pauseMillis = FIRST_PAUSE_MILLIS;
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            String cause = DiskFiles.cause(e);
            if (!(e instanceof IOException)) {
                Log.error(meanwhile, e);
            } else if (!cause.equals(problem)) {
                Log.warn(cause + "; " + meanwhile);
            }
            problem = cause;
            failures.incrementAndGet();
            runAfter(Duration.ofMillis(pauseMillis));
            pauseMillis = Math.min(longestPauseMillis, 2 * pauseMillis);
        }
    }
}
