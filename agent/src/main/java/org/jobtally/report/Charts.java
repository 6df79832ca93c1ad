package org.jobtally.report;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jobtally.model.Figure;
import org.jobtally.model.Timeline;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.Amounts;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** The charts of one job. */
final class Charts {
    private static final int FEWEST_BUCKETS = 4;
    private static final double LEAST_SECONDS = 0.5;
    private static final int MOST_SERIES = 6;

    /** A series that never reaches this share of the highest use would be a colour in the legend and nowhere else. */
    private static final double LEAST_SHARE = 0.01;

    /** A reading can come a little late, and show more than there was. */
    private static final double NOISE = 0.2;

    private final JobReport job;
    private final Timeline timeline;
    private final String nodes;

    private Charts(JobReport job, Timeline timeline) {
        this.job = job;
        this.timeline = timeline;
        nodes = job.nodes().size() > 1 ? " on " + Amounts.count(job.nodes().size(), "node") : "";
    }

    static List<Chart> of(JobReport job) {
        Timeline timeline = job.timeline();
        if (timeline == null
                || job.elapsedSeconds() < LEAST_SECONDS
                || timeline.usedBytes().size() < FEWEST_BUCKETS
                || Collections.max(timeline.usedBytes()) <= 0) {
            return List.of();
        }
        Charts charts = new Charts(job, timeline);
        List<Chart> all = new ArrayList<>(List.of(
                charts.memory(),
                charts.busy("CPU", timeline.busyCpus(), job.cpu().allocated())));
        if (timeline.busyGpus() != null) {
            all.add(charts.busy("GPU", timeline.busyGpus(), job.usage().get(Figure.GPUS_ALLOCATED)));
        }
        return all;
    }

    /** How many of the job's devices were busy, on a scale of whole ones. */
    private Chart busy(String device, List<Double> busy, @Nullable Integer allocated) {
        return new Chart(
                device + "s busy",
                Amounts::decimal,
                timeline.bucketSeconds(),
                job.elapsedSeconds(),
                List.of(new Chart.Layer("busy", "c1", busy)),
                Math.max(1, Math.ceil(Collections.max(busy) - NOISE)),
                allocated == null
                        ? null
                        : new Chart.Level("given " + Amounts.count(allocated, device) + nodes, allocated),
                null);
    }

    /** The commands' peaks can add up to more than was used, as when they share pages, and are then scaled to fit. */
    private Chart memory() {
        List<Long> used = timeline.usedBytes();
        long highestBytes = Collections.max(used);
        List<Timeline.Series> shown = timeline.commands().stream()
                .filter(series -> series.rssBytes().stream().anyMatch(bytes -> bytes >= LEAST_SHARE * highestBytes))
                .limit(MOST_SERIES)
                .toList();
        List<Chart.Layer> layers = new ArrayList<>(List.of(new Chart.Layer("other memory", "rest", used)));
        for (int count = shown.size(); count > 0; count--) {
            List<Timeline.Series> below = shown.subList(0, count);
            List<Double> heights = IntStream.range(0, used.size())
                    .mapToObj(i ->
                            sumAt(below, i) * Math.min(1, used.get(i) / Math.max(1, sumAt(timeline.commands(), i))))
                    .toList();
            layers.add(new Chart.Layer(shown.get(count - 1).command(), "c" + count, heights));
        }
        Long requestedBytes = job.memory().requestedBytes();
        Long peakBytes = job.memory().peakBytes();
        String needed = Verdict.ranOutOfMemory(job) ? "reached " : "needed ";
        return new Chart(
                "Memory in use",
                bytes -> Sizes.format((long) bytes),
                timeline.bucketSeconds(),
                job.elapsedSeconds(),
                layers,
                (double) highestBytes,
                requestedBytes == null
                        ? null
                        : new Chart.Level("requested " + Sizes.format(requestedBytes) + nodes, (double) requestedBytes),
                peakBytes == null
                        ? null
                        : new Chart.Level(needed + Verdict.peak(job.memory()) + nodes, (double) peakBytes));
    }

    private static double sumAt(List<Timeline.Series> series, int bucket) {
        double sum = 0;
        for (Timeline.Series one : series) {
            sum += one.rssBytes().get(bucket);
        }
        return sum;
    }
}
