package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.jobtally.model.Activity;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Gaps;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jobtally.support.Json;
import org.jobtally.testing.Copies;
import org.jobtally.testing.SampleJob;

/** Records and processes with known figures. */
public final class Samples {
    public static final Instant START = Instant.parse("2026-01-05T09:00:00Z");

    private static final String[] COMMANDS = {"cc1", "as", "sh", "gcc", "make", "python"};

    private Samples() {}

    /** The record in the fixture of format 1, as another job's. */
    public static NodeRecord record(String jobId, String node, long uid) {
        return Copies.with(
                Copies.with(Fixture.RECORD, "identity", new JobIdentity("hpc", jobId, 0, uid, null)), "node", node);
    }

    public static NodeRecord task(NodeRecord record, String arrayJobId, int task) {
        return record.withDetails(
                record.details().with(Fact.ARRAY_JOB_ID, arrayJobId).with(Fact.ARRAY_TASK_ID, Integer.toString(task)));
    }

    /** Fills in a process of a build, with as much noise in each figure as real ones have. */
    public static ProcessFigures process(long seq, Random random, ProcessFigures process) {
        process.seq = seq;
        process.step = "batch";
        process.pid = (int) (1000 + seq + random.nextInt(50));
        process.ppid = process.pid - random.nextInt(900);
        process.uid = 1001;
        process.command = COMMANDS[random.nextInt(COMMANDS.length)];
        process.processName = process.command;
        process.script = process.command.equals("python") ? "train.py" : null;
        process.startOffsetNanos = seq * 5_000_000 + random.nextInt(1_000_000_000);
        process.elapsedNanos = random.nextInt(2_000_000_000);
        process.userNanos = random.nextInt(1_000_000_000);
        process.systemNanos = random.nextInt(100_000_000);
        process.peakRssBytes = 4096L * random.nextInt(50_000);
        process.peakVmBytes = 4096L * random.nextInt(100_000);
        process.threads = 1;
        process.exited = true;
        process.waitStatus = random.nextInt(50) == 0 ? 256 : 0;
        process.hasActivity = true;
        process.readBytes = 4096L * random.nextInt(10);
        process.writeBytes = 4096L * random.nextInt(100);
        process.majorFaults = random.nextInt(2);
        process.minorFaults = random.nextInt(20_000);
        process.contextSwitches = random.nextInt(100);
        return process;
    }

    /** Puts a job in a state directory, with that many rows. */
    public static StoredJob store(Path stateDir, NodeRecord record, int rows) throws IOException {
        RecordDirectory records = new StateLayout(stateDir).records();
        String stem = RecordNames.stem(record);
        Files.createDirectories(records.bucket(stem));
        RowWriter writer = new RowWriter(records.path(stem + RecordNames.ROWS));
        Random random = new Random(1);
        for (int seq = 0; seq < rows; seq++) {
            writer.accept(process(seq, random, new ProcessFigures()));
        }
        writer.flush().join();
        for (String member : RecordNames.members(record)) {
            Files.createDirectories(records.bucket(member));
            Files.write(records.path(member), new byte[0]);
        }
        return new StoredJob(record, Files.write(records.path(stem + RecordNames.RECORD), Json.toLine(record)));
    }

    private static final class Fixture {
        static final Usage USAGE = new Activity(1L, 2L, 3L, 4L, 5L)
                .usage()
                .with(Figure.PROCESSES, 3L)
                .with(Figure.CPUS_ALLOCATED, 4)
                .with(Figure.THREADS_PER_CORE, 1)
                .with(Figure.CPU_SECONDS, 7100.4)
                .with(Figure.UNATTRIBUTED_SECONDS, 0.2)
                .with(Figure.BUSIEST_CPUS, 2.0)
                .with(Figure.REQUESTED_BYTES, 8L << 30)
                .with(Figure.PEAK_BYTES, 1L << 30)
                .with(Figure.PEAK_AT_LEAST_BYTES, 1L << 30)
                .with(Figure.PEAK_SOURCE, PeakSource.CGROUP)
                .with(Figure.PEAK_FINAL, true)
                .with(Figure.CGROUP_PEAK_BYTES, 3L << 30)
                .with(Figure.CACHE_BYTES, 2L << 30)
                .with(Figure.SHARED_BYTES, 0L)
                .with(Figure.PEAK_RSS_BYTES, 1L << 30)
                .with(Figure.MEAN_PEAK_RSS_BYTES, 1L << 29)
                .with(Figure.WASTED_BYTES, 7_500_000_000L)
                .with(Figure.WASTED_BYTE_SECONDS, 2.7e13)
                .with(Figure.IDLE_BYTE_SECONDS, 0.0)
                .with(Figure.OOM_KILLS, 0L);
        static final NodeRecord RECORD = new NodeRecord(
                1,
                new JobIdentity("hpc", "4211", 0, 1001L, null),
                "n1",
                "0-3",
                SampleJob.DETAILS.with(Fact.CPUS_PER_TASK, 4),
                new Lifetime(State.ENDED, Outcome.COMPLETED, 0, START, START.plusSeconds(3600), 3600),
                Gaps.NONE,
                USAGE,
                new NodeRecord.Breakdown(
                        null,
                        List.of(new CommandUse(
                                "python",
                                SampleJob.command(3, 7100.4, 3600, 1L << 30).with(USAGE),
                                List.of(new CommandUse.Script("train.py", 3, 7100.4, 1L << 30)),
                                List.of(new CommandUse.PeakBand(1L << 30, 3)))),
                        List.of(new StepUse(
                                "batch",
                                START,
                                START.plusSeconds(3600),
                                USAGE.with(Figure.REQUESTED_BYTES, null),
                                true)),
                        new Timeline(
                                3600.0 / 256,
                                Collections.nCopies(256, 1L << 30),
                                Collections.nCopies(256, 1.97),
                                List.of(new Timeline.Series("python", Collections.nCopies(256, 1L << 30))))));
    }
}
