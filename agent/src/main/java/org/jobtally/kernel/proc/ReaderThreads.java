package org.jobtally.kernel.proc;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The threads that all {@link JobReader}s share: two, and more only in place of those that hang. Each reader has at most
 * one task here, which bounds the queue and gives the jobs equal turns. On the loop only.
 */
public final class ReaderThreads implements Executor {
    private static final int THREADS = 2;
    /** Half of the unit's TasksMax. With this many reads hanging, all others miss their deadline. */
    private static final int MAX_THREADS = 256;

    private static final long SLOW_NANOS = 100_000_000;
    private static final long IDLE_SECONDS = 60;

    private final ScheduledExecutorService loop;
    private final Map<Thread, Long> busySinceNanos = new ConcurrentHashMap<>();
    private final ThreadPoolExecutor pool = new ThreadPoolExecutor(
            THREADS,
            THREADS,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            new DefaultThreadFactory("jt-reader", true));
    private boolean checkPending;

    public ReaderThreads(ScheduledExecutorService loop) {
        this.loop = loop;
        pool.setMaximumPoolSize(MAX_THREADS);
        pool.allowCoreThreadTimeOut(true);
    }

    @Override
    public void execute(Runnable task) {
        pool.execute(() -> {
            busySinceNanos.put(Thread.currentThread(), System.nanoTime());
            try {
                task.run();
            } finally {
                busySinceNanos.remove(Thread.currentThread());
            }
        });
        checkLater();
    }

    private void checkLater() {
        if (!checkPending && !pool.getQueue().isEmpty()) {
            checkPending = true;
            var unused = loop.schedule(this::replaceSlowThreads, SLOW_NANOS, TimeUnit.NANOSECONDS);
        }
    }

    /** Two for each, so that even hundreds of hanging reads are passed in a second or two. */
    private void replaceSlowThreads() {
        checkPending = false;
        long nowNanos = System.nanoTime();
        long slow = busySinceNanos.values().stream()
                .filter(sinceNanos -> nowNanos - sinceNanos >= SLOW_NANOS)
                .count();
        pool.setCorePoolSize((int) Math.min(MAX_THREADS, THREADS + 2 * slow));
        checkLater();
    }
}
