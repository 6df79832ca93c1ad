package org.jobtally.store.local;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.Viewer;

/**
 * Keeps a hung file system from hanging whoever reads it. A system call there cannot be interrupted, so each read gets a
 * thread of its own, and is abandoned once it makes no progress. A long read that goes on is never cut short, and the
 * time that its consumer takes does not count.
 */
public final class ReadTimeout {
    /** With this many users' reads stuck, all are refused at once. */
    private static final int MAX_STUCK_THREADS = 64;

    private static final ThreadLocal<Watchdog> CURRENT = new ThreadLocal<>();

    @FunctionalInterface
    public interface Read<C> {
        void into(C consumer) throws IOException;
    }

    private static final class Watchdog {
        private int silentSeconds;
        private boolean abandoned;

        /** An abandoned read that wakes up ends here, before it can deliver anything. */
        synchronized void progress(Runnable delivery) {
            if (abandoned) {
                throw new CancellationException();
            }
            delivery.run();
            silentSeconds = 0;
        }

        synchronized boolean abandonAfter(int seconds) {
            abandoned = ++silentSeconds >= seconds;
            return abandoned;
        }
    }

    private final String location;
    private final int seconds;

    /** By the uid that asked, who is refused at once until that read returns. */
    private final Map<Long, Thread> stuck = new ConcurrentHashMap<>();

    public ReadTimeout(String location, int seconds) {
        this.location = location;
        this.seconds = seconds;
    }

    /** Tells the watchdog of the calling thread, if it has one, that the file system has answered. */
    static void progress() {
        Watchdog watchdog = CURRENT.get();
        if (watchdog != null) {
            watchdog.progress(() -> {});
        }
    }

    public void search(Viewer viewer, Findings findings, Read<Findings> read) throws IOException {
        search(
                viewer,
                deliver -> read.into(Findings.of(
                        record -> deliver.execute(() -> findings.record(record)),
                        problem -> deliver.execute(() -> findings.problem(problem)))));
    }

    /** The read hands each of its results to the executor, which runs none once the read is abandoned. */
    public void search(Viewer viewer, Read<Executor> read) throws IOException {
        this.<Runnable>stream(viewer, Runnable::run, deliver -> {
            try {
                read.into(deliver::accept);
            } catch (IOException e) {
                throw new IOException("cannot read " + location + ": " + DiskFiles.cause(e), e);
            }
        });
    }

    public <T> void stream(Viewer viewer, Consumer<T> items, Read<Consumer<T>> read) throws IOException {
        stuck.values().removeIf(thread -> !thread.isAlive());
        if (stuck.containsKey(viewer.uid()) || stuck.size() >= MAX_STUCK_THREADS) {
            throw timedOut();
        }
        Watchdog watchdog = new Watchdog();
        FutureTask<Boolean> task = new FutureTask<>(() -> {
            CURRENT.set(watchdog);
            read.into(item -> watchdog.progress(() -> items.accept(item)));
            return true;
        });
        Thread thread = new Thread(task, "jt-read");
        thread.setDaemon(true);
        thread.start();
        while (!isDoneWithinASecond(task)) {
            if (watchdog.abandonAfter(seconds)) {
                stuck.put(viewer.uid(), thread);
                throw timedOut();
            }
        }
    }

    private static boolean isDoneWithinASecond(FutureTask<Boolean> task) throws IOException {
        try {
            return task.get(1, TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            return false;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException failure) {
                throw failure;
            }
            if (e.getCause() instanceof Error failure) {
                throw failure;
            }
            throw (RuntimeException) Objects.requireNonNull(e.getCause());
        }
    }

    private IOException timedOut() {
        return new IOException(location + " does not answer: its file system has hung for " + seconds + " s or more");
    }
}
