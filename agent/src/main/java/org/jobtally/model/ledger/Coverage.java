package org.jobtally.model.ledger;

/**
 * The time in each bucket during which at least one of many spans ran.
 *
 * <p>Spans arrive about in the order of their ends, so it is enough to remember the latest unbroken run. A span that
 * also covers older runs fills those buckets anyway, and only the bucket in which it starts can count too much.
 */
final class Coverage {
    private final Series coveredNanos;
    private long runStartNanos;
    private long runEndNanos;

    Coverage(Series coveredNanos) {
        this.coveredNanos = coveredNanos;
    }

    void add(long fromNanos, long toNanos, long bucketNanos) {
        if (toNanos < runStartNanos) {
            cover(fromNanos, toNanos, bucketNanos);
        } else if (fromNanos > runEndNanos) {
            cover(fromNanos, toNanos, bucketNanos);
            runStartNanos = fromNanos;
            runEndNanos = toNanos;
        } else {
            cover(fromNanos, runStartNanos, bucketNanos);
            cover(runEndNanos, toNanos, bucketNanos);
            runStartNanos = Math.min(runStartNanos, fromNanos);
            runEndNanos = Math.max(runEndNanos, toNanos);
        }
    }

    Series nanos() {
        return coveredNanos;
    }

    Coverage copy() {
        Coverage copy = new Coverage(coveredNanos.copy());
        copy.runStartNanos = runStartNanos;
        copy.runEndNanos = runEndNanos;
        return copy;
    }

    private void cover(long fromNanos, long toNanos, long bucketNanos) {
        coveredNanos.add(fromNanos, toNanos, bucketNanos, 1, (double) bucketNanos);
    }
}
