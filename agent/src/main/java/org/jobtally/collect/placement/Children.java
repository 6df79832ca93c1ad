package org.jobtally.collect.placement;

/** For how long the program that a process runs has had a child, by the fork events, and how large they grew. */
final class Children {
    /** The largest peak among its descendants. */
    long peakBytes;

    private long programSinceNanos;
    private int alive;
    private long aliveSinceNanos;
    private long earlierNanos;

    /** A program does not wait for what an earlier one left running, such as a {@code tee}. */
    void reset(long nanos) {
        programSinceNanos = nanos;
        peakBytes = 0;
        alive = 0;
        earlierNanos = 0;
    }

    void forked(long nanos) {
        if (isOwn(nanos) && alive++ == 0) {
            aliveSinceNanos = nanos;
        }
    }

    void ended(long forkNanos, long nanos) {
        if (isOwn(forkNanos) && alive > 0 && --alive == 0) {
            earlierNanos += Math.max(0, nanos - aliveSinceNanos);
        }
    }

    long nanosUntil(long nanos) {
        return earlierNanos + (alive > 0 ? Math.max(0, nanos - aliveSinceNanos) : 0);
    }

    private boolean isOwn(long forkNanos) {
        return forkNanos - programSinceNanos >= 0;
    }
}
