package org.jobtally.sensor.gpu;

import java.util.ArrayList;
import java.util.List;
import org.jobtally.model.Timeline;

/** Busy GPU time over a job's life, in buckets that widen as it goes on. */
final class BusySeries {
    /** Twice as many as a record's timeline has. */
    private static final int BUCKETS = 512;

    private final double[] seconds = new double[BUCKETS];
    private double bucketSeconds = 1 / 16.0;

    void add(double fromSeconds, double toSeconds, double gpus) {
        while (toSeconds > BUCKETS * bucketSeconds) {
            for (int i = 0; i < BUCKETS; i++) {
                seconds[i] = 2 * i < BUCKETS ? seconds[2 * i] + seconds[2 * i + 1] : 0;
            }
            bucketSeconds *= 2;
        }
        for (int i = first(fromSeconds); i < BUCKETS && i * bucketSeconds < toSeconds; i++) {
            seconds[i] += gpus * overlap(i, fromSeconds, toSeconds);
        }
    }

    void add(BusySeries other, double untilSeconds) {
        for (int i = 0; i < BUCKETS && i * other.bucketSeconds < untilSeconds; i++) {
            double length = other.overlap(i, 0, untilSeconds);
            add(i * other.bucketSeconds, i * other.bucketSeconds + length, other.seconds[i] / length);
        }
    }

    /** The mean for each of a timeline's buckets. Those past the last reading repeat it. */
    List<Double> means(Timeline timeline, double untilSeconds) {
        List<Double> means = new ArrayList<>();
        for (int bucket = 0; bucket < timeline.busyCpus().size(); bucket++) {
            double to = Math.min(untilSeconds, (bucket + 1) * timeline.bucketSeconds());
            double from = Math.max(0, Math.min(to - bucketSeconds, bucket * timeline.bucketSeconds()));
            double sum = 0;
            for (int i = first(from); i < BUCKETS && i * bucketSeconds < to; i++) {
                sum += seconds[i] * overlap(i, from, to) / overlap(i, 0, untilSeconds);
            }
            means.add(to > from ? Math.round(sum / (to - from) * 100) / 100.0 : 0);
        }
        return List.copyOf(means);
    }

    private int first(double fromSeconds) {
        return (int) (Math.max(0, fromSeconds) / bucketSeconds);
    }

    private double overlap(int bucket, double from, double to) {
        return Math.min(to, (bucket + 1) * bucketSeconds) - Math.max(from, bucket * bucketSeconds);
    }
}
