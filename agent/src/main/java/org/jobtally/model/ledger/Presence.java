package org.jobtally.model.ledger;

import org.jspecify.annotations.Nullable;

/** When some processes were alive, and the sum of their sizes. */
record Presence(Series rssByteNanos, Coverage active) {
    record Saved(Series.Saved rssByteNanos, Series.Saved activeNanos) {}

    Presence() {
        this(new Series(), new Coverage(new Series()));
    }

    static Presence restore(@Nullable Saved saved) {
        return saved == null
                ? new Presence()
                : new Presence(Series.restore(saved.rssByteNanos()), new Coverage(Series.restore(saved.activeNanos())));
    }

    Saved save() {
        return new Saved(rssByteNanos.save(), active.nanos().save());
    }

    void add(long fromNanos, long toNanos, long bucketNanos, long bytes) {
        rssByteNanos.add(fromNanos, toNanos, bucketNanos, (double) bytes);
        active.add(fromNanos, toNanos, bucketNanos);
    }

    void halve() {
        rssByteNanos.halve();
        active.nanos().halve();
    }

    Presence copy() {
        return new Presence(rssByteNanos.copy(), active.copy());
    }
}
