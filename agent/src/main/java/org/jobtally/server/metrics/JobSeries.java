package org.jobtally.server.metrics;

import java.time.Instant;
import java.util.Objects;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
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
    String accountName = "";
    String partition = "";
    String cpuset = "";
    boolean ended;
    long seenNanos;

    @Nullable
    Integer allocatedCpus;

    @Nullable
    Double cpuSeconds;

    @Nullable
    Long requestedBytes;

    @Nullable
    Long peakBytes;

    @Nullable
    Long rssBytes;

    @Nullable
    Long vmBytes;

    @Nullable
    Double wastedByteSeconds;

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
        accountName = LabelText.of(record.details().account());
        partition = LabelText.of(record.details().partition());
        cpuset = Objects.requireNonNullElse(record.cpuset(), "");
        ended = record.state() == State.ENDED;
        seenNanos = nowNanos;
        allocatedCpus = record.cpu().allocated();
        requestedBytes = record.memory().requestedBytes();
        peakBytes = record.memory().peakBytes();
        rssBytes = sample.rssBytes();
        vmBytes = sample.vmBytes();
        wastedByteSeconds =
                record.details().wholeNode() ? null : record.memory().wastedByteSeconds();
        double before = Objects.requireNonNullElse(cpuSeconds, 0.0);
        Double now = record.cpu().seconds();
        if (now == null || now < before) {
            return 0;
        }
        cpuSeconds = now;
        return now - before;
    }
}
