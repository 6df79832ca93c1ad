package org.jobtally.model.ledger;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * The largest sum of the peaks of processes alive together: a job's peak where there is no cgroup to ask. It is exact
 * for the largest processes; the rest count by their mean over each bucket.
 */
final class ConcurrentPeak {
    private static final int MAX_EXACT = 4096;

    private record Span(long fromNanos, long toNanos, long bytes) implements Comparable<Span> {
        @Override
        public int compareTo(Span other) {
            return Long.compare(bytes, other.bytes);
        }
    }

    private record Change(long nanos, long bytes) {}

    private final PriorityQueue<Span> largest;
    final Series restByteNanos;

    ConcurrentPeak() {
        this(new PriorityQueue<>(), new Series());
    }

    private ConcurrentPeak(PriorityQueue<Span> largest, Series restByteNanos) {
        this.largest = largest;
        this.restByteNanos = restByteNanos;
    }

    void add(long fromNanos, long toNanos, long bytes, long bucketNanos) {
        if (largest.size() == MAX_EXACT) {
            if (bytes <= largest.element().bytes()) {
                restByteNanos.add(fromNanos, toNanos, bucketNanos, (double) bytes);
                return;
            }
            Span smallest = largest.remove();
            restByteNanos.add(smallest.fromNanos(), smallest.toNanos(), bucketNanos, (double) smallest.bytes());
        }
        largest.add(new Span(fromNanos, Math.max(toNanos, fromNanos + 1), bytes));
    }

    long bytes(long bucketNanos) {
        List<Change> changes = new ArrayList<>();
        for (Span span : largest) {
            changes.add(new Change(span.fromNanos(), span.bytes()));
            changes.add(new Change(span.toNanos(), -span.bytes()));
        }
        long restBefore = 0;
        for (int bucket = 0; bucket < Series.MAX_BUCKETS; bucket++) {
            long rest = Math.round(restByteNanos.get(bucket) / (double) bucketNanos);
            changes.add(new Change(bucket * bucketNanos, rest - restBefore));
            restBefore = rest;
        }
        // Ends sort before starts, so that neighbours do not overlap.
        changes.sort(Comparator.comparingLong(Change::nanos).thenComparingLong(Change::bytes));
        long level = 0;
        long peak = 0;
        for (Change change : changes) {
            level += change.bytes();
            peak = Math.max(peak, level);
        }
        return peak;
    }

    ConcurrentPeak copy() {
        return new ConcurrentPeak(new PriorityQueue<>(largest), restByteNanos.copy());
    }
}
