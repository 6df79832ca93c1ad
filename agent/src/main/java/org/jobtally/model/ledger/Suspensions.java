package org.jobtally.model.ledger;

import org.jspecify.annotations.Nullable;

/** The time in each bucket for which the scheduler had the job suspended. */
final class Suspensions {
    /** @param sinceNanos the start of a suspension that has not ended */
    record Saved(Series.Saved nanos, @Nullable Long sinceNanos) {}

    private Series nanos = new Series();
    private @Nullable Long sinceNanos;

    boolean isOpen() {
        return sinceNanos != null;
    }

    void set(long nowNanos, boolean suspended, long bucketNanos) {
        if (sinceNanos != null) {
            nanos.add(Math.max(0, sinceNanos), nowNanos, bucketNanos, 1);
        }
        sinceNanos = suspended ? Long.valueOf(nowNanos) : null;
    }

    Series nanos() {
        return nanos;
    }

    /** Null for a job that was never suspended. */
    @Nullable
    Saved save() {
        Series.Saved saved = nanos.save();
        return sinceNanos == null && saved.amounts().isEmpty() ? null : new Saved(saved, sinceNanos);
    }

    void restore(@Nullable Saved saved) {
        if (saved != null) {
            nanos = Series.restore(saved.nanos());
            sinceNanos = saved.sinceNanos();
        }
    }
}
