package org.jobtally.kernel.events;

import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.events.KernelSockets.Batch;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Reads the kernel's sockets on the loop: in batches 10 ms apart while events come, since a wake-up costs several
 * times what a record does, and with no timer at all while none do. With no job open, batches are further apart.
 */
public final class KernelListener implements AutoCloseable {
    private static final long PAUSE_MICROS = 10_000;
    /** While nothing needs the events soon, and as far as the sockets hold a storm of that length. */
    private static final long MAX_PAUSE_MICROS = 100_000;
    /** Netty runs a task that is due at once without polling in between, which would starve other descriptors. */
    private static final long CATCH_UP_MICROS = 100;
    /** A storm that outruns the reader must not hold up a shutdown for ever. */
    private static final int MAX_FINAL_BATCHES = 128;

    private final KernelLoop loop;
    private final KernelSockets sockets;
    private final KernelProbe proof;
    private final KernelEvents events;
    private final long longPauseMicros;
    private final Runnable nextBatch = this::readAndPlanNext;
    private final Runnable hurry = this::endLongPause;
    private KernelLoop.@Nullable Watch watch;
    private @Nullable Future<?> longPause;
    private boolean paused;
    private boolean closed;

    private KernelListener(
            KernelLoop loop, KernelSockets sockets, KernelProbe proof, KernelEvents events, SocketPlan plan) {
        this.loop = loop;
        this.sockets = sockets;
        this.proof = proof;
        this.events = events;
        longPauseMicros = Math.max(PAUSE_MICROS, Math.min(MAX_PAUSE_MICROS, plan.holdsMicros()));
    }

    /** Blocks until a record of our own has arrived. Every exit after it returns is read or counted as lost. */
    public static KernelListener start(KernelLoop loop, KernelEvents events) throws Refusal {
        Machine machine = Machine.read();
        return start(loop, events, KernelProbe.obtain(machine), SocketPlan.of(machine));
    }

    static KernelListener start(KernelLoop loop, KernelEvents events, KernelProbe proof, SocketPlan plan)
            throws Refusal {
        KernelSockets sockets;
        try {
            sockets = new KernelSockets(plan, proof.processEvents(), events);
        } catch (IOException e) {
            throw Refusal.of(e);
        }
        KernelListener listener = new KernelListener(loop, sockets, proof, events, plan);
        try {
            loop.runAndWait(() -> {
                events.listening(proof.recordVersion(), proof.processEvents());
                listener.watch = loop.watch(sockets.fd(), listener::onReadable);
            });
        } catch (RuntimeException e) {
            sockets.close();
            throw e;
        }
        return listener;
    }

    public KernelProbe proof() {
        return proof;
    }

    /** Hands on what the sockets hold, then closes them. From any thread, and before the loop is closed. */
    @Override
    public void close() {
        try {
            loop.runAndWait(() -> {
                if (!closed) {
                    drain();
                    release();
                }
            });
        } catch (RejectedExecutionException e) {
            release();
        }
    }

    private void onReadable() {
        if (!paused) {
            readAndPlanNext();
        }
    }

    private void readAndPlanNext() {
        if (closed || watch == null) {
            return;
        }
        longPause = null;
        // Whatever is thrown, the next batch is planned: a paused listener with no timer would never read again.
        Batch batch = Batch.CAUGHT_UP;
        try {
            batch = read();
        } finally {
            planAfter(batch, watch);
        }
    }

    private void planAfter(Batch batch, KernelLoop.Watch readiness) {
        if (batch == Batch.EMPTY) {
            if (paused) {
                paused = false;
                readiness.resume();
            }
            return;
        }
        if (batch == Batch.CAUGHT_UP && events.canWait(hurry)) {
            longPause = readIn(longPauseMicros);
        } else {
            var unused = readIn(batch == Batch.BEHIND ? CATCH_UP_MICROS : PAUSE_MICROS);
        }
        if (!paused) {
            paused = true;
            readiness.pause();
        }
    }

    private void endLongPause() {
        if (longPause != null && longPause.cancel(false)) {
            var unused = readIn(0);
        }
    }

    private Future<?> readIn(long micros) {
        return loop.executor().schedule(nextBatch, micros, TimeUnit.MICROSECONDS);
    }

    private Batch read() {
        try {
            return sockets.readBatch();
        } catch (IOException | RuntimeException e) {
            Log.error("reading the kernel's events failed", e);
            return Batch.CAUGHT_UP;
        }
    }

    /** Two batches that catch up, since the second brings the process events of the first one's last records. */
    private void drain() {
        int caughtUp = 0;
        for (int i = 0; i < MAX_FINAL_BATCHES && caughtUp < 2; i++) {
            caughtUp += read() == Batch.BEHIND ? 0 : 1;
        }
    }

    private void release() {
        if (!closed) {
            closed = true;
            if (watch != null) {
                watch.close();
            }
            sockets.close();
        }
    }
}
