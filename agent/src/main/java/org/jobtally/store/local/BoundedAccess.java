package org.jobtally.store.local;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/** Opens files on another thread and waits only so long, so that a hung disk ties up none of the agent's answers. */
final class BoundedAccess implements FileAccess {
    private final WorkerPool lane = new WorkerPool("store-reads", 1, 64);
    private final Duration patience;
    /** While an operation is overdue, the next are refused at once. */
    private volatile CompletableFuture<?> overdue = CompletableFuture.completedFuture(true);

    BoundedAccess(Duration patience) {
        this.patience = patience;
    }

    @Override
    public <T extends @Nullable Object> T call(Operation<T> operation) throws IOException {
        if (!overdue.isDone()) {
            throw new NoAnswer();
        }
        CompletableFuture<T> result = lane.call(operation::run);
        try {
            return result.get(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
        } catch (TimeoutException e) {
            overdue = result.thenAccept(BoundedAccess::discard);
            throw new NoAnswer();
        } catch (InterruptedException e) {
            var unused = result.thenAccept(BoundedAccess::discard);
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    private static void discard(@Nullable Object late) {
        if (late instanceof Closeable opened) {
            try {
                opened.close();
            } catch (IOException e) {
                // It was only open for reading.
            }
        }
    }

    /** A fault of the disk, not of one file. */
    static final class NoAnswer extends IOException {
        private static final long serialVersionUID = 1;

        NoAnswer() {
            super("it does not answer");
        }
    }
}
