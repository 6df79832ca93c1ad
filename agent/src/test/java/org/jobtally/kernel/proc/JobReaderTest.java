package org.jobtally.kernel.proc;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jobtally.kernel.KernelLoop;
import org.junit.jupiter.api.Test;

class JobReaderTest {
    private final EmbeddedChannel loop = new EmbeddedChannel();
    private final ArrayDeque<Runnable> threads = new ArrayDeque<>();
    private final JobReader reader = new JobReader(loop.eventLoop(), threads::add);

    @Test
    void aReadPastItsDeadlineFailsTheOthersUntilItReturns() {
        loop.freezeTime();
        CompletableFuture<Integer> hanging = reader.read(() -> 1);
        CompletableFuture<Integer> behind = reader.read(() -> 2);
        loop.advanceTimeBy(JobReader.DEADLINE.toNanos(), TimeUnit.NANOSECONDS);
        loop.runPendingTasks();

        assertFailed(hanging, TimeoutException.class);
        assertFailed(behind, TimeoutException.class);
        assertFailed(reader.read(() -> 3), TimeoutException.class);
        assertThat(threads).hasSize(1);

        runThreads();
        CompletableFuture<Integer> failing = reader.read(() -> {
            throw new IOException();
        });
        CompletableFuture<Integer> later = reader.read(() -> 4);
        runThreads();
        assertFailed(failing, IOException.class);
        assertThat(later).isCompletedWithValue(4);
    }

    @Test
    void aFullQueueRefusesAtOnce() {
        for (int i = 0; i <= JobReader.MAX_WAITING; i++) {
            assertThat(reader.read(() -> 1)).isNotDone();
        }
        assertFailed(reader.read(() -> 1), RejectedExecutionException.class);
    }

    @Test
    void aJobIsReadWhileThirtyOthersHang() throws InterruptedException {
        CountDownLatch fileServer = new CountDownLatch(1);
        try (KernelLoop kernel = KernelLoop.start()) {
            ReaderThreads shared = new ReaderThreads(kernel.executor());
            CountDownLatch read = new CountDownLatch(1);
            kernel.runAndWait(() -> {
                for (int job = 0; job < 30; job++) {
                    var unused =
                            new JobReader(kernel.executor(), shared).read(() -> fileServer.await(1, TimeUnit.HOURS));
                }
                var unused = new JobReader(kernel.executor(), shared).read(() -> {
                    read.countDown();
                    return 0;
                });
            });
            assertThat(read.await(1, TimeUnit.MINUTES)).isTrue();
        } finally {
            fileServer.countDown();
        }
    }

    private void runThreads() {
        while (!threads.isEmpty()) {
            threads.remove().run();
            loop.runPendingTasks();
        }
    }

    private static void assertFailed(CompletableFuture<?> read, Class<? extends Exception> cause) {
        assertThat(read)
                .failsWithin(Duration.ZERO)
                .withThrowableOfType(ExecutionException.class)
                .withCauseInstanceOf(cause);
    }
}
