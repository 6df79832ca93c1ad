package org.jobtally.model.ledger;

import java.util.Arrays;
import java.util.List;

/** Amounts per time bucket. It holds only the buckets from its first use to its last. */
final class Series {
    static final int MAX_BUCKETS = 256;

    private static final double[] EMPTY = {};

    record Saved(int first, List<Double> amounts) {}

    private int first;
    private double[] amounts = EMPTY;

    double get(int bucket) {
        int index = bucket - first;
        return index >= 0 && index < amounts.length ? amounts[index] : 0;
    }

    double sum() {
        return Arrays.stream(amounts).sum();
    }

    /** Adds {@code level} for each nanosecond of a span. */
    void add(long fromNanos, long toNanos, long bucketNanos, double level) {
        add(fromNanos, toNanos, bucketNanos, level, Double.MAX_VALUE);
    }

    void add(long fromNanos, long toNanos, long bucketNanos, double level, double mostPerBucket) {
        if (toNanos <= fromNanos) {
            return;
        }
        int from = (int) (fromNanos / bucketNanos);
        int to = (int) ((toNanos - 1) / bucketNanos);
        reserve(from, to);
        for (int bucket = from; bucket <= to; bucket++) {
            long overlap = Math.min(toNanos, (bucket + 1) * bucketNanos) - Math.max(fromNanos, bucket * bucketNanos);
            amounts[bucket - first] = Math.min(mostPerBucket, amounts[bucket - first] + level * (double) overlap);
        }
    }

    /** Merges each pair of buckets, for when they double in width. */
    void halve() {
        if (amounts.length == 0) {
            return;
        }
        double[] merged = new double[(first + amounts.length - 1) / 2 - first / 2 + 1];
        for (int i = 0; i < amounts.length; i++) {
            merged[(first + i) / 2 - first / 2] += amounts[i];
        }
        first /= 2;
        amounts = merged;
    }

    Series copy() {
        Series copy = new Series();
        copy.first = first;
        copy.amounts = amounts.clone();
        return copy;
    }

    Saved save() {
        return new Saved(first, Arrays.stream(amounts).boxed().toList());
    }

    static Series restore(Saved saved) {
        if (saved.first() < 0 || saved.first() > MAX_BUCKETS - saved.amounts().size()) {
            throw new IllegalArgumentException("a series runs past bucket " + MAX_BUCKETS);
        }
        Series series = new Series();
        series.first = saved.first();
        series.amounts =
                saved.amounts().stream().mapToDouble(Double::doubleValue).toArray();
        return series;
    }

    private void reserve(int from, int to) {
        if (amounts.length == 0) {
            first = from;
        }
        int end = first + amounts.length;
        if (from >= first && to < end) {
            return;
        }
        int newFirst = Math.min(first, from);
        int newEnd = to < end ? end : Math.min(MAX_BUCKETS, to + 1 + amounts.length / 2);
        double[] grown = new double[newEnd - newFirst];
        System.arraycopy(amounts, 0, grown, first - newFirst, amounts.length);
        first = newFirst;
        amounts = grown;
    }
}
