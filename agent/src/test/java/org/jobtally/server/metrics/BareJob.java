package org.jobtally.server.metrics;

import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Gaps;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.Usage;
import org.jobtally.testing.Copies;
import org.jobtally.testing.SampleJob;

/** A job's record with just the figures that the series read. */
final class BareJob {
    static final Instant START = Instant.parse("2026-01-05T09:00:00Z");
    static final long GIB = 1L << 30;

    private BareJob() {}

    /** A command that ran for ten seconds. */
    static CommandUse command(String name, long exits, double cpuSeconds, long wastedBytes) {
        return command(name, exits, cpuSeconds, wastedBytes, 10);
    }

    static CommandUse command(String name, long exits, double cpuSeconds, long wastedBytes, double seconds) {
        Usage usage = SampleJob.command(exits + 1, cpuSeconds, seconds, GIB / 2)
                .with(Figure.RUNNING, 1L)
                .with(Figure.WASTED_BYTES, wastedBytes)
                .with(Figure.WASTED_BYTE_SECONDS, wastedBytes * seconds);
        return new CommandUse(name, usage, List.of(), List.of());
    }

    static JobDetails details(String scheduler, String account, boolean wholeNode) {
        return JobDetails.of(scheduler)
                .with(Fact.ACCOUNT, account)
                .with(Fact.PARTITION, "main")
                .with(Fact.WHOLE_NODE, wholeNode);
    }

    static NodeRecord running(String jobId, CommandUse... commands) {
        return running(jobId, 1001, commands);
    }

    static NodeRecord running(String jobId, long uid, CommandUse... commands) {
        double cpuSeconds =
                Stream.of(commands).mapToDouble(CommandUse::cpuSeconds).sum();
        double waste =
                Stream.of(commands).mapToDouble(CommandUse::wastedByteSeconds).sum();
        Usage usage = Usage.UNKNOWN
                .with(Figure.CPUS_ALLOCATED, 4)
                .with(Figure.CPU_SECONDS, cpuSeconds)
                .with(Figure.REQUESTED_BYTES, 8 * GIB)
                .with(Figure.PEAK_BYTES, GIB)
                .with(Figure.SWAP_PEAK_BYTES, GIB / 8)
                .with(Figure.PEAK_FINAL, false)
                .with(Figure.WASTED_BYTE_SECONDS, waste);
        return new NodeRecord(
                NodeRecord.FORMAT,
                new JobIdentity("hpc", jobId, 0, uid, "ada"),
                "n1",
                "0-3",
                details("slurm", "lab", false),
                new Lifetime(State.RUNNING, null, null, START, null, 10),
                Gaps.NONE,
                usage,
                new NodeRecord.Breakdown(null, List.of(commands), List.of(), null));
    }

    static NodeRecord ended(String jobId, CommandUse... commands) {
        return Copies.with(running(jobId, commands), "state", State.ENDED);
    }
}
