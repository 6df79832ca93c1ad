package org.jobtally.sensor.memory;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Holds timed readings to a rate. Past it, every interval stretches alike, and peaks err higher. On the loop. */
final class ReadingBudget {
    static final int READINGS_PER_SECOND = 200;

    private final Map<Object, Double> wantedRates = new HashMap<>();
    private double wantedRate;

    /** The wait that a reader gets, if it wants a reading this often. */
    long grantNanos(Object reader, long wantedNanos) {
        double rate = 1e9 / wantedNanos;
        wantedRate += rate - Objects.requireNonNullElse(wantedRates.put(reader, rate), 0.0);
        return Math.round(wantedNanos * Math.max(1, wantedRate / READINGS_PER_SECOND));
    }

    void release(Object reader) {
        wantedRate -= Objects.requireNonNullElse(wantedRates.remove(reader), 0.0);
    }
}
