package org.jobtally.model.merge;

import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Timeline;
import org.jspecify.annotations.Nullable;

/** Sums the timelines of records on one time axis. */
final class Timelines {
    private static final int MAX_SERIES = 12;

    private Timelines() {}

    /** From the first record's start, in at most that many buckets. Null if any record has no timeline. */
    static @Nullable Timeline merge(List<NodeRecord> records, int mostBuckets) {
        Instant start = Merge.startOf(records);
        double elapsedSeconds = Merge.elapsedSecondsOf(records);
        double bucketSeconds = 0;
        Map<String, Double> weights = new TreeMap<>();
        for (NodeRecord record : records) {
            Timeline timeline = record.timeline();
            if (timeline == null || timeline.bucketSeconds() <= 0) {
                return null;
            }
            bucketSeconds = Math.max(bucketSeconds, timeline.bucketSeconds());
            for (Timeline.Series series : timeline.commands()) {
                // By squares, so that a tall spike ranks beside a long plateau.
                double squares = series.rssBytes().stream()
                        .mapToDouble(bytes -> (double) bytes * bytes)
                        .sum();
                weights.merge(series.command(), squares * timeline.bucketSeconds(), Double::sum);
            }
        }
        // Doubling keeps the edges of the buckets where they were.
        while (elapsedSeconds / bucketSeconds > mostBuckets) {
            bucketSeconds *= 2;
        }
        Axis axis = new Axis(bucketSeconds, elapsedSeconds);
        double[] used = axis.zeros();
        double[] busy = axis.zeros();
        double[] busyGpus = axis.zeros();
        Map<String, double[]> commands = new LinkedHashMap<>();
        weights.entrySet().stream()
                .sorted(Comparator.comparingDouble(weight -> -weight.getValue()))
                .limit(MAX_SERIES)
                .forEach(weight -> commands.put(weight.getKey(), axis.zeros()));
        for (NodeRecord record : records) {
            Timeline timeline = Objects.requireNonNull(record.timeline());
            Axis from = new Axis(timeline.bucketSeconds(), record.elapsedSeconds());
            double offsetSeconds = Merge.secondsBetween(start, record.start());
            axis.add(used, timeline.usedBytes(), from, offsetSeconds);
            axis.add(busy, timeline.busyCpus(), from, offsetSeconds);
            axis.add(busyGpus, Objects.requireNonNullElse(timeline.busyGpus(), List.of()), from, offsetSeconds);
            for (Timeline.Series series : timeline.commands()) {
                double[] sums = commands.get(series.command());
                if (sums != null) {
                    axis.add(sums, series.rssBytes(), from, offsetSeconds);
                }
            }
        }
        boolean knowsGpus =
                Totals.ACROSS_NODES.usage(records, NodeRecord::usage).get(Figure.GPU_BUSY_SECONDS) != null;
        return new Timeline(
                bucketSeconds,
                rounded(used),
                thousandths(busy),
                commands.entrySet().stream()
                        .map(series -> new Timeline.Series(series.getKey(), rounded(series.getValue())))
                        .toList(),
                knowsGpus ? thousandths(busyGpus) : null);
    }

    private static List<Double> thousandths(double[] values) {
        return Arrays.stream(values)
                .mapToObj(value -> Math.round(value * 1000) / 1000.0)
                .toList();
    }

    private static List<Long> rounded(double[] values) {
        return Arrays.stream(values).mapToObj(Math::round).toList();
    }

    private record Axis(double bucketSeconds, double elapsedSeconds) {
        double[] zeros() {
            return new double[Math.max(1, (int) Math.ceil(elapsedSeconds / bucketSeconds - 1e-9))];
        }

        double edge(int bucket) {
            return Math.min(elapsedSeconds, bucket * bucketSeconds);
        }

        /** Adds each mean to the buckets that it overlaps, by the share of each that it covers. */
        void add(double[] sums, List<? extends Number> means, Axis from, double offsetSeconds) {
            for (int source = 0; source < means.size(); source++) {
                double begin = offsetSeconds + from.edge(source);
                double end = offsetSeconds + from.edge(source + 1);
                for (int at = Math.max(0, (int) (begin / bucketSeconds)); at < sums.length && edge(at) < end; at++) {
                    double overlap = Math.min(end, edge(at + 1)) - Math.max(begin, edge(at));
                    if (overlap > 0) {
                        sums[at] += means.get(source).doubleValue() * (overlap / (edge(at + 1) - edge(at)));
                    }
                }
            }
        }
    }
}
