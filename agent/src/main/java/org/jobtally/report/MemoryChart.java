package org.jobtally.report;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jobtally.model.Timeline;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.Amounts;
import org.jobtally.support.Durations;
import org.jobtally.support.Sizes;

/** Memory over time, stacked by command, against the request. */
final class MemoryChart {
    private static final int WIDTH = 880;
    private static final int HEIGHT = 270;
    private static final int LEFT = 64;
    private static final int RIGHT = WIDTH - 8;
    private static final int TOP = 20;
    private static final int BOTTOM = HEIGHT - 24;
    private static final int TICKS = 4;
    private static final int MOST_SERIES = 6;
    private static final int LABEL_HEIGHT = 16;
    /** A series that never reaches this share of the highest use would be a colour in the legend and nowhere else. */
    private static final double LEAST_SHARE = 0.01;

    private final JobReport job;
    private final Timeline timeline;
    private final long topBytes;
    private final StringBuilder svg = new StringBuilder();
    private final StringBuilder legend = new StringBuilder();

    MemoryChart(JobReport job, Timeline timeline) {
        this.job = job;
        this.timeline = timeline;
        this.topBytes = Math.max(
                Collections.max(timeline.usedBytes()),
                Math.max(
                        Objects.requireNonNullElse(job.memory().requestedBytes(), 0L),
                        Objects.requireNonNullElse(job.memory().peakBytes(), 0L)));
    }

    String html() {
        Long requestedBytes = job.memory().requestedBytes();
        Long peakBytes = job.memory().peakBytes();
        int buckets = timeline.usedBytes().size();
        if (requestedBytes != null) {
            double[] request = new double[buckets];
            Arrays.fill(request, (double) requestedBytes);
            area("unused", "requested, not in use", request);
        }
        axes();
        stack();
        String nodes =
                job.nodes().size() > 1 ? " on " + Amounts.count(job.nodes().size(), "node") : "";
        if (requestedBytes != null) {
            level("request", "requested " + Sizes.format(requestedBytes) + nodes, requestedBytes, LEFT + 6, "start");
        }
        if (peakBytes != null) {
            level("peak", "needed " + Verdict.peak(job.memory()) + nodes, peakBytes, RIGHT - 6, "end");
        }
        return "<svg viewBox=\"0 0 " + WIDTH + " " + HEIGHT
                + "\" role=\"img\" aria-label=\"Memory in use over time, by command\">\n" + svg + "</svg>\n"
                + "<p class=\"legend\">" + legend + "</p>\n";
    }

    /**
     * The commands' peaks can add up to more than was used, as when they share pages, and are then scaled to fit. Each
     * area reaches down to the axis, so they are drawn from the highest.
     */
    private void stack() {
        List<Long> used = timeline.usedBytes();
        long highestBytes = Collections.max(used);
        List<Timeline.Series> shown = timeline.commands().stream()
                .filter(series -> series.rssBytes().stream().anyMatch(bytes -> bytes >= LEAST_SHARE * highestBytes))
                .limit(MOST_SERIES)
                .toList();
        double[] scale = new double[used.size()];
        double[] height = new double[used.size()];
        for (int i = 0; i < scale.length; i++) {
            scale[i] = Math.min(1, used.get(i) / Math.max(1, sumAt(timeline.commands(), i)));
            height[i] = used.get(i).doubleValue();
        }
        area("rest", "other memory", height);
        for (int count = shown.size(); count > 0; count--) {
            List<Timeline.Series> below = shown.subList(0, count);
            Arrays.setAll(height, i -> scale[i] * sumAt(below, i));
            area("c" + count, shown.get(count - 1).command(), height);
        }
    }

    private static double sumAt(List<Timeline.Series> series, int bucket) {
        return series.stream()
                .mapToDouble(one -> one.rssBytes().get(bucket).doubleValue())
                .sum();
    }

    private void area(String style, String name, double[] bytes) {
        svg.append("<path class=\"").append(style).append("\" d=\"M" + LEFT + " " + BOTTOM);
        String lastY = "";
        for (int i = 0; i < bytes.length; i++) {
            String y = y(bytes[i]);
            if (!y.equals(lastY)) {
                svg.append('H')
                        .append(x(i * timeline.bucketSeconds()))
                        .append('V')
                        .append(y);
                lastY = y;
            }
        }
        svg.append("H" + RIGHT + "V" + BOTTOM + "Z\"><title>")
                .append(Html.escape(name))
                .append("</title></path>\n");
        legend.insert(0, "<span><i class=\"" + style + "\"></i>" + Html.escape(name) + "</span> ");
    }

    private void axes() {
        for (int tick = 0; tick <= TICKS; tick++) {
            double bytes = (double) topBytes * tick / TICKS;
            double seconds = job.elapsedSeconds() * tick / TICKS;
            line("grid", bytes);
            text("axis", Integer.toString(LEFT - 8), y(bytes), "end", tick == 0 ? "0" : Sizes.format((long) bytes));
            text(
                    "axis",
                    x(seconds),
                    Integer.toString(BOTTOM + LABEL_HEIGHT),
                    tick == 0 ? "start" : tick == TICKS ? "end" : "middle",
                    tick == 0 ? "start" : Durations.format(seconds));
        }
    }

    private void level(String style, String label, long bytes, int x, String anchor) {
        line(style, (double) bytes);
        text("label", Integer.toString(x), y((double) bytes), anchor, label);
    }

    private void line(String style, double bytes) {
        svg.append("<path class=\"" + style + "\" d=\"M" + LEFT + " " + y(bytes) + "H" + RIGHT + "\"/>\n");
    }

    private void text(String style, String x, String y, String anchor, String text) {
        svg.append("<text class=\"" + style + "\" x=\"" + x + "\" y=\"" + y + "\" text-anchor=\"" + anchor + "\">")
                .append(Html.escape(text))
                .append("</text>\n");
    }

    private String x(double seconds) {
        return Html.number(LEFT + (RIGHT - LEFT) * Math.min(1, seconds / job.elapsedSeconds()));
    }

    private String y(double bytes) {
        return Html.number(BOTTOM - (BOTTOM - TOP) * bytes / topBytes);
    }
}
