package org.jobtally.server.metrics;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jobtally.model.Figure;
import org.jobtally.model.GpuUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/** The latest values of one job's series. It keeps no record, so that a thousand of them stay small. */
final class JobSeries {
    final String jobId;
    final Instant start;
    /** False for a job past the cap, which counts under {@code jobid="other"}. */
    final boolean shown;

    final JobCommands commands;
    final NodeTotals.Account account;

    @Nullable
    Long uid;

    String user = "";
    String name = "";
    String accountName = "";
    String partition = "";
    String cpuset = "";
    boolean ended;
    long seenNanos;

    Usage usage = Usage.UNKNOWN;
    List<GpuUse> gpus = List.of();

    @Nullable
    Long rssBytes;

    @Nullable
    Long vmBytes;

    /** Its series as last written, and whether it was updated since. */
    List<Lines.Line> lines = List.of();

    boolean changed;

    JobSeries(NodeRecord record, boolean shown, int commandPlaces, NodeTotals.Account account) {
        this.jobId = LabelText.of(record.jobId());
        this.start = record.start();
        this.shown = shown;
        this.commands = new JobCommands(commandPlaces);
        this.account = account;
    }

    /** Takes the job's own figures, and returns the CPU seconds that it gained. */
    double update(JobSample sample, long nowNanos) {
        NodeRecord record = sample.record();
        uid = record.uid();
        user = LabelText.of(record.user() != null ? record.user() : Objects.toString(record.uid(), ""));
        name = LabelText.of(record.details().name());
        accountName = LabelText.of(record.details().account());
        partition = LabelText.of(record.details().partition());
        cpuset = Objects.requireNonNullElse(record.cpuset(), "");
        ended = record.state() == State.ENDED;
        seenNanos = nowNanos;
        changed = true;
        rssBytes = sample.rssBytes();
        vmBytes = sample.vmBytes();
        gpus = record.gpus();
        Usage before = usage;
        usage = record.details().wholeNode() ? record.usage().with(Figure.WASTED_BYTE_SECONDS, null) : record.usage();
        for (Figure<?> figure : JobFamilies.FIGURES.keySet()) {
            if (Family.isCounter(figure.metricName())) {
                keepFromFalling(figure, before);
            }
        }
        return cpuSeconds(usage) - cpuSeconds(before);
    }

    private <T> void keepFromFalling(Figure<T> counter, Usage before) {
        usage = usage.atLeast(counter, before.get(counter));
    }

    private static double cpuSeconds(Usage usage) {
        return Objects.requireNonNullElse(usage.get(Figure.CPU_SECONDS), 0.0);
    }
}
