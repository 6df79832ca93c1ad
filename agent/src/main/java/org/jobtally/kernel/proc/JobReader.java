package org.jobtally.kernel.proc;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Reads what can hang, for one job: off the loop, in order, one read at a time. A read that hangs so holds one thread
 * and this reader alone. A reader costs nothing while idle and needs no closing. On the loop only.
 */
public final class JobReader {
    /** For each read, from when it is handed to the threads. A long task is to be cut into several reads. */
    public static final Duration DEADLINE = Duration.ofSeconds(3);

    /** About 10 ms of work. */
    public static final int PROCESSES_A_READ = 256;

    /** Above the ranks of one job on one node, each of which may ask at once. */
    static final int MAX_WAITING = 4096;

    private final ScheduledExecutorService loop;
    private final Executor threads;
    private final ArrayDeque<Read<?>> waiting = new ArrayDeque<>(0);
    private @Nullable Read<?> running;
    private boolean stuck;

    /** @param threads the node's {@link ReaderThreads} */
    public JobReader(ScheduledExecutorService loop, Executor threads) {
        this.loop = loop;
        this.threads = threads;
    }

    /**
     * Completes on the loop, with the task's result or exception. Once a read is past the deadline, it and all others
     * fail with {@link TimeoutException}, at once, until it returns. A full queue gives {@link
     * RejectedExecutionException}.
     */
    public <T extends @Nullable Object> CompletableFuture<T> read(Callable<T> task) {
        Read<T> read = new Read<>(task);
        if (stuck) {
            read.timeOut();
        } else if (waiting.size() == MAX_WAITING) {
            read.result.completeExceptionally(new RejectedExecutionException("too many reads are waiting"));
        } else {
            waiting.addLast(read);
            startNext();
        }
        return read.result;
    }

    private void startNext() {
        if (running == null && !waiting.isEmpty()) {
            Read<?> read = waiting.removeFirst();
            running = read;
            Future<?> deadline = loop.schedule(this::timeOut, DEADLINE.toNanos(), TimeUnit.NANOSECONDS);
            threads.execute(() -> {
                Runnable completion = read.run();
                try {
                    loop.execute(() -> returned(deadline, completion));
                } catch (RejectedExecutionException loopEnded) {
                    // Nobody is left to tell.
                }
            });
        }
    }

    private void returned(Future<?> deadline, Runnable completion) {
        deadline.cancel(false);
        running = null;
        stuck = false;
        startNext();
        completion.run();
    }

    private void timeOut() {
        stuck = true;
        for (Read<?> read = running; read != null; read = waiting.pollFirst()) {
            read.timeOut();
        }
    }

    private static final class Read<T extends @Nullable Object> {
        final Callable<T> task;
        final CompletableFuture<T> result = new CompletableFuture<>();

        Read(Callable<T> task) {
            this.task = task;
        }

        /** Gives what is left to do on the loop. */
        Runnable run() {
            try {
                T value = task.call();
                return () -> result.complete(value);
            } catch (Exception | VirtualMachineError | LinkageError e) {
                return () -> result.completeExceptionally(e);
            }
        }

        void timeOut() {
            result.completeExceptionally(new TimeoutException("no answer within " + DEADLINE.toSeconds() + " s"));
        }
    }
}
