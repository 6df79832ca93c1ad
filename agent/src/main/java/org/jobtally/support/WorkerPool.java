package org.jobtally.support;

import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * A few threads behind a bounded queue. Each thing that can hang gets a pool of its own, so that it holds up nothing
 * else. Threads start on demand and end when idle. With one thread, tasks run in order.
 */
public final class WorkerPool implements Executor {
    private static final long IDLE_SECONDS = 60;

    private final String name;
    private final ThreadPoolExecutor pool;

    public WorkerPool(String name, int threads, int maxWaiting) {
        this.name = name;
        pool = new ThreadPoolExecutor(
                threads, threads, IDLE_SECONDS, TimeUnit.SECONDS, new ArrayBlockingQueue<>(maxWaiting), task -> {
                    Thread thread = new Thread(task, "jt-" + name);
                    thread.setDaemon(true);
                    thread.setUncaughtExceptionHandler((failed, e) -> Log.error(name + " failed", e));
                    return thread;
                });
        pool.allowCoreThreadTimeOut(true);
    }

    /** Throws {@link RejectedExecutionException} if the queue is full. */
    @Override
    public void execute(Runnable task) {
        if (!offer(task)) {
            throw new RejectedExecutionException("the " + name + " queue is full");
        }
    }

    /** Queues a task, or returns false if the queue is full or the pool closed. */
    public boolean offer(Runnable task) {
        try {
            pool.execute(task);
            return true;
        } catch (RejectedExecutionException e) {
            return false;
        }
    }

    /** The task's result; a full queue fails the future. */
    public <T> CompletableFuture<T> call(Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        boolean queued = offer(() -> {
            try {
                result.complete(task.call());
            } catch (Exception | Error e) {
                result.completeExceptionally(e);
            }
        });
        if (!queued) {
            result.completeExceptionally(new RejectedExecutionException("the " + name + " queue is full"));
        }
        return result;
    }

    public int waiting() {
        return pool.getQueue().size();
    }

    /** Takes no more tasks, and says whether the queued ones finished in time. */
    public boolean close(Duration timeout) {
        pool.shutdown();
        try {
            return pool.awaitTermination(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
