package org.jobtally.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.support.Log;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class KernelLoopTest {
    private static final byte[] ONE =
            ByteBuffer.allocate(8).order(ByteOrder.nativeOrder()).putLong(1).array();

    private final KernelLoop loop = KernelLoop.start();
    private final Semaphore calls = new Semaphore(0);
    private int eventfd;

    @BeforeEach
    void makeEventfd() throws IOException {
        eventfd = Libc.eventfd();
    }

    @AfterEach
    void close() {
        loop.close();
        Libc.close(eventfd);
    }

    @Test
    @SuppressWarnings("FutureReturnValueIgnored")
    void whatATaskOrTimerThrowsIsLoggedWithItsStackAndAPeriodicOneGoesOn() throws Exception {
        PrintStream stderr = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
        try {
            ScheduledExecutorService timers = loop.executor();
            timers.execute(() -> fail(new ArithmeticException()));
            timers.schedule((Runnable) () -> fail(new IllegalStateException()), 1, TimeUnit.MILLISECONDS);
            timers.schedule(() -> fail(new ClassCastException()), 1, TimeUnit.MILLISECONDS);
            timers.scheduleWithFixedDelay(() -> fail(new ArrayStoreException()), 1, 1, TimeUnit.MILLISECONDS);
            assertThat(calls.tryAcquire(10, 20, TimeUnit.SECONDS)).isTrue();
            Shell.await(
                    "four stack traces",
                    () -> Stream.of("Arithmetic", "IllegalState", "ClassCast", "ArrayStore")
                            .allMatch(name -> log.toString(StandardCharsets.UTF_8)
                                    .matches("(?s).*" + name + "Exception[^\\n]*\\n[^\\n]*KernelLoopTest.*")));
        } finally {
            loop.close();
            Log.flush();
            System.setErr(stderr);
        }
    }

    private boolean fail(RuntimeException fault) {
        calls.release();
        throw fault;
    }

    @Test
    void callsBackAgainAfterAPause() throws Exception {
        KernelLoop.Watch watch = loop.watch(eventfd, this::consume);
        signalAndAwait();

        loop.runAndWait(watch::pause);
        Libc.write(eventfd, ONE);
        assertThat(calls.tryAcquire(50, TimeUnit.MILLISECONDS)).isFalse();
        loop.runAndWait(watch::resume);
        assertThat(calls.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
    }

    @Test
    void aClosedWatchIsSilentAndLeavesItsDescriptorForTheNext() throws Exception {
        loop.watch(eventfd, this::consume).close();
        Libc.write(eventfd, ONE);
        assertThat(calls.tryAcquire(50, TimeUnit.MILLISECONDS)).isFalse();

        loop.watch(eventfd, this::consume);
        assertThat(calls.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
    }

    @Test
    void outlivesACallBackThatThrows() throws Exception {
        loop.watch(eventfd, () -> {
            consume();
            throw new IllegalStateException("as the test wants");
        });
        signalAndAwait();
        signalAndAwait();
    }

    @Test
    void aWatchMayBeClosedAfterItsLoop() throws Exception {
        KernelLoop.Watch watch = loop.watch(eventfd, this::consume);
        loop.close();
        watch.close();
        assertThat(Libc.write(eventfd, ONE)).isEqualTo(8);
    }

    @Test
    void aReadySetNamesItsReadableMembers() throws Exception {
        int quiet = Libc.eventfd();
        int second = Libc.eventfd();
        try (ReadySet ready = new ReadySet(3)) {
            ready.add(eventfd, 5);
            ready.add(quiet, 6);
            ready.add(second, -1);
            assertThat(ready.poll()).isZero();
            Libc.write(eventfd, ONE);
            Libc.write(second, ONE);
            assertThat(IntStream.range(0, ready.poll()).map(ready::key)).containsExactlyInAnyOrder(5, -1);
        } finally {
            Libc.close(quiet);
            Libc.close(second);
        }
    }

    private void signalAndAwait() throws Exception {
        Libc.write(eventfd, ONE);
        assertThat(calls.tryAcquire(1, TimeUnit.MINUTES)).isTrue();
    }

    private void consume() {
        try {
            Libc.read(eventfd, new byte[8]);
            calls.release();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
