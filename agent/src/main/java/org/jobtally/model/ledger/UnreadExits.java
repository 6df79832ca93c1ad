package org.jobtally.model.ledger;

import java.util.Arrays;

/** The largest processes that ended after the cgroup was last read, in case it is gone before the next reading. */
final class UnreadExits {
    private static final int MAX_PROCESSES = 128;

    /** Three to a process: start, end and peak. */
    private long[] spans = {};

    private int smallest;

    void add(long fromNanos, long toNanos, long bytes, long readNanos) {
        if (toNanos <= readNanos) {
            return;
        }
        if (spans.length == 0 || (size(smallest, readNanos) > 0 && spans.length < 3 * MAX_PROCESSES)) {
            smallest = spans.length;
            spans = Arrays.copyOf(spans, Math.max(3 * 4, spans.length * 2));
        }
        if (bytes > size(smallest, readNanos)) {
            spans[smallest] = fromNanos;
            spans[smallest + 1] = toNanos;
            spans[smallest + 2] = bytes;
            findSmallest(readNanos);
        }
    }

    /** A reading frees the places of the processes that ended before it. */
    void findSmallest(long readNanos) {
        for (int at = 0; at < spans.length; at += 3) {
            smallest = size(at, readNanos) < size(smallest, readNanos) ? at : smallest;
        }
    }

    /** The largest sum of those that were alive together. */
    long peakBytes(long readNanos, long bucketNanos) {
        ConcurrentPeak peak = new ConcurrentPeak();
        for (int at = 0; at < spans.length; at += 3) {
            peak.add(spans[at], spans[at + 1], size(at, readNanos), bucketNanos);
        }
        return peak.bytes(bucketNanos);
    }

    private long size(int at, long readNanos) {
        return spans[at + 1] > readNanos ? spans[at + 2] : 0;
    }
}
