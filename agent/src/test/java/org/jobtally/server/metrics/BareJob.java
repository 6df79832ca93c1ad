package org.jobtally.server.metrics;

import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jobtally.model.Activity;
import org.jobtally.model.CommandUse;
import org.jobtally.model.CpuUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.PeakSource;
import org.jobtally.model.State;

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
        return new CommandUse(
                name,
                exits + 1,
                1,
                0,
                false,
                cpuSeconds,
                seconds,
                GIB / 2,
                GIB / 2,
                wastedBytes,
                wastedBytes * seconds,
                Activity.UNKNOWN,
                List.of(),
                List.of());
    }

    static JobDetails details(String scheduler, String account, boolean wholeNode) {
        return new JobDetails(
                scheduler, null, account, "main", null, null, null, null, null, 1, 1, 4, null, false, wholeNode);
    }

    static NodeRecord running(String jobId, CommandUse... commands) {
        return running(jobId, 1001, commands);
    }

    static NodeRecord running(String jobId, long uid, CommandUse... commands) {
        double cpuSeconds =
                Stream.of(commands).mapToDouble(CommandUse::cpuSeconds).sum();
        double waste =
                Stream.of(commands).mapToDouble(CommandUse::wastedByteSeconds).sum();
        return new NodeRecord(
                NodeRecord.FORMAT,
                "hpc",
                jobId,
                0,
                uid,
                "ada",
                "n1",
                "0-3",
                details("slurm", "lab", false),
                State.RUNNING,
                null,
                null,
                START,
                null,
                10,
                List.of(),
                0,
                0,
                1L,
                new CpuUse(4, 1, cpuSeconds, 0.0, 1.0),
                new MemoryUse(8 * GIB, GIB, GIB, PeakSource.CGROUP, false, GIB, 0L, 0L, waste, 0.0),
                Activity.UNKNOWN,
                0L,
                null,
                List.of(commands),
                List.of(),
                null);
    }

    static NodeRecord ended(String jobId, CommandUse... commands) {
        return running(jobId, commands).with("state", State.ENDED);
    }
}
