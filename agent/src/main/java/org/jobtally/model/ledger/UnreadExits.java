package org.jobtally.model.ledger;

import java.util.Arrays;

/** The largest processes that ended in a time for which no reading of a cgroup speaks. */
final class UnreadExits {
    private static final int MAX_PROCESSES = 128;

    private long afterNanos;
    private long untilNanos = Long.MAX_VALUE;
    private long sharedBytes;
    /** Three to a process: start, end and peak. */
    private long[] spans = {};

    private int smallest;

    void add(long fromNanos, long toNanos, long bytes) {
        if (!covers(toNanos)) {
            return;
        }
        if (spans.length == 0 || (size(smallest) > 0 && spans.length < 3 * MAX_PROCESSES)) {
            smallest = spans.length;
            spans = Arrays.copyOf(spans, Math.max(3 * 4, spans.length * 2));
        }
        if (bytes > size(smallest)) {
            spans[smallest] = fromNanos;
            spans[smallest + 1] = toNanos;
            spans[smallest + 2] = bytes;
            findSmallest();
        }
    }

    /** A reading speaks for the processes that ended before it, and frees their places. */
    void startAt(long nanos, long unmappedSharedBytes) {
        afterNanos = Math.max(afterNanos, nanos);
        sharedBytes = unmappedSharedBytes;
        findSmallest();
    }

    /** Records can still come late. */
    UnreadExits endAt(long nanos) {
        untilNanos = nanos;
        findSmallest();
        return this;
    }

    /** Moves every time but the job's start and the open end. */
    void delay(long nanos) {
        afterNanos += afterNanos == 0 ? 0 : nanos;
        untilNanos += untilNanos == Long.MAX_VALUE ? 0 : nanos;
        for (int at = 0; at < spans.length; at += 3) {
            spans[at] += nanos;
            spans[at + 1] += nanos;
        }
    }

    /** The largest sum of those that were alive together, with the shared memory that is in no process's size. */
    long peakBytes(long bucketNanos) {
        if (spans.length == 0) {
            return 0;
        }
        ConcurrentPeak peak = new ConcurrentPeak();
        for (int at = 0; at < spans.length; at += 3) {
            peak.add(spans[at], spans[at + 1], size(at), bucketNanos);
        }
        long bytes = peak.bytes(bucketNanos);
        return bytes == 0 ? 0 : bytes + sharedBytes;
    }

    UnreadExits copy() {
        UnreadExits copy = new UnreadExits();
        copy.afterNanos = afterNanos;
        copy.untilNanos = untilNanos;
        copy.sharedBytes = sharedBytes;
        copy.spans = spans.clone();
        copy.smallest = smallest;
        return copy;
    }

    private void findSmallest() {
        for (int at = 0; at < spans.length; at += 3) {
            smallest = size(at) < size(smallest) ? at : smallest;
        }
    }

    private long size(int at) {
        return covers(spans[at + 1]) ? spans[at + 2] : 0;
    }

    private boolean covers(long endNanos) {
        return endNanos > afterNanos && endNanos <= untilNanos;
    }
}
