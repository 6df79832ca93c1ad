package org.jobtally.model.ledger;

/** A job's time so far, cut into equal buckets of which the last may be shorter. */
record Buckets(long widthNanos, long endNanos) {
    int count() {
        return (int) ((endNanos + widthNanos - 1) / widthNanos);
    }

    double lengthNanos(int bucket) {
        return (double) Math.min(widthNanos, endNanos - bucket * widthNanos);
    }
}
