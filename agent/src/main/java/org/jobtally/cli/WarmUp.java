package org.jobtally.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.List;
import org.jobtally.cli.run.JobRun;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.Gaps;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.State;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jobtally.model.merge.Merge;
import org.jobtally.report.Format;
import org.jobtally.report.Reports;
import org.jobtally.support.Sizes;

/**
 * Reports on a made-up job, to nowhere, while the command waits for the real one. Nearly all of a report's time goes
 * to linking its code, which is done once for all threads.
 */
final class WarmUp implements Runnable {
    private final boolean forRun;

    private WarmUp(boolean forRun) {
        this.forRun = forRun;
    }

    static void startFor(String command) {
        boolean forRun = command.equals("run");
        if (forRun || (command.equals("report") && Runtime.getRuntime().availableProcessors() > 1)) {
            Thread thread = new Thread(new WarmUp(forRun), "jt-warm-up");
            thread.setDaemon(true);
            thread.start();
        }
    }

    @Override
    public void run() {
        try {
            if (forRun) {
                JobRun.bindNativeCalls();
            }
            report(OutputStream.nullOutputStream());
        } catch (IOException | LinkageError ignored) {
            // The command meets the same failure, and explains it.
        }
    }

    static void report(OutputStream out) throws IOException {
        Usage usage = Usage.UNKNOWN
                .with(Figure.PROCESSES, 1L)
                .with(Figure.RUNNING, 0L)
                .with(Figure.FAILED, 0L)
                .with(Figure.LAUNCHER, false)
                .with(Figure.CPUS_ALLOCATED, 2)
                .with(Figure.CPU_SECONDS, 600.0)
                .with(Figure.BUSIEST_CPUS, 1.0)
                .with(Figure.ACTIVE_SECONDS, 600.0)
                .with(Figure.REQUESTED_BYTES, 2 * Sizes.GIB)
                .with(Figure.PEAK_BYTES, Sizes.GIB)
                .with(Figure.PEAK_SOURCE, PeakSource.CGROUP)
                .with(Figure.PEAK_FINAL, true)
                .with(Figure.PEAK_RSS_BYTES, Sizes.GIB)
                .with(Figure.MEAN_PEAK_RSS_BYTES, Sizes.GIB)
                .with(Figure.WASTED_BYTES, Sizes.GIB)
                .with(Figure.WASTED_BYTE_SECONDS, 600.0 * Sizes.GIB);
        List<Long> bytes = List.of(Sizes.GIB, Sizes.GIB, Sizes.GIB, Sizes.GIB);
        NodeRecord record = new NodeRecord(
                NodeRecord.FORMAT,
                new JobIdentity("cluster", "1", 0, 0L, "user"),
                "node",
                null,
                JobDetails.of("slurm"),
                new Lifetime(State.ENDED, Outcome.COMPLETED, 0, Instant.EPOCH, Instant.ofEpochSecond(600), 600),
                Gaps.NONE,
                usage,
                new NodeRecord.Breakdown(
                        null,
                        List.of(new CommandUse("command", usage, List.of(), List.of())),
                        List.of(),
                        new Timeline(
                                150,
                                bytes,
                                List.of(1.0, 1.0, 1.0, 1.0),
                                List.of(new Timeline.Series("command", bytes)))));
        Reports.write(Format.TEXT, Merge.of(List.of(record)), out, false);
    }
}
