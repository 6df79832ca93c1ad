package org.jobtally.store.clickhouse;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What the sender's thread sleeps on. It wakes for a new job, at a deadline, or to close. */
final class Alarm {
    private boolean rung;
    private boolean closing;

    synchronized void ring() {
        rung = true;
        notifyAll();
    }

    synchronized void close() {
        closing = true;
        notifyAll();
    }

    synchronized boolean isClosing() {
        return closing;
    }

    /** Until it rings, or has since the last call. With no limit, no timer runs. */
    synchronized void awaitRing(@Nullable Duration limit) {
        await(limit, true);
        rung = false;
    }

    /** For the whole time, unless it closes. */
    synchronized void pause(Duration time) {
        await(time, false);
    }

    private synchronized void await(@Nullable Duration limit, boolean untilRung) {
        long start = System.nanoTime();
        try {
            while (!closing && !(untilRung && rung)) {
                if (limit == null) {
                    wait();
                    continue;
                }
                long leftNanos = limit.toNanos() - (System.nanoTime() - start);
                if (leftNanos <= 0) {
                    return;
                }
                TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
            }
        } catch (InterruptedException e) {
            closing = true;
            Thread.currentThread().interrupt();
        }
    }
}
