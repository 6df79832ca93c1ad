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
import org.jobtally.model.CpuUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.support.Json;
import org.jobtally.support.RecordShape;

/** Records and processes with known figures. */
public final class Samples {
    public static final Instant START = Instant.parse("2026-01-05T09:00:00Z");

    private static final String[] COMMANDS = {"cc1", "as", "sh", "gcc", "make", "python"};

    private Samples() {}

    /** The record in the fixture of format 1, as another job's. */
    public static NodeRecord record(String jobId, String node, long uid) {
        return Fixture.RECORD.with("jobId", jobId).with("node", node).with("uid", uid);
    }

    public static NodeRecord detail(NodeRecord record, String component, Object value) {
        return record.with("details", RecordShape.with(JobDetails.class, record.details(), component, value));
    }

    public static NodeRecord task(NodeRecord record, String arrayJobId, int task) {
        return detail(detail(record, "arrayJobId", arrayJobId), "arrayTaskId", Integer.toString(task));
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

    /** Puts a job on a state directory's shelf, with that many rows. */
    public static StoredJob store(Path stateDir, NodeRecord record, int rows) throws IOException {
        Shelf shelf = new StateLayout(stateDir).shelf();
        String stem = RecordNames.stem(record);
        Files.createDirectories(shelf.bucket(stem));
        RowWriter writer = new RowWriter(shelf.path(stem + RecordNames.ROWS));
        Random random = new Random(1);
        for (int seq = 0; seq < rows; seq++) {
            writer.accept(process(seq, random, new ProcessFigures()));
        }
        writer.flush().join();
        for (String member : RecordNames.members(record)) {
            Files.createDirectories(shelf.bucket(member));
            Files.write(shelf.path(member), new byte[0]);
        }
        return new StoredJob(record, Files.write(shelf.path(stem + RecordNames.RECORD), Json.toLine(record)));
    }

    private static final class Fixture {
        static final NodeRecord RECORD = new NodeRecord(
                1,
                "hpc",
                "4211",
                0,
                1001L,
                null,
                "n1",
                "0-3",
                new JobDetails(
                        "slurm", "train", "physics", "main", null, null, null, null, "n1", 1, 1, 4, null, false, false),
                State.ENDED,
                Outcome.COMPLETED,
                0,
                START,
                START.plusSeconds(3600),
                3600,
                List.of(),
                0,
                0,
                3L,
                new CpuUse(4, 1, 7100.4, 0.2, 2.0),
                new MemoryUse(
                        8L << 30, 1L << 30, 1L << 30, PeakSource.CGROUP, true, 3L << 30, 2L << 30, 0L, 2.7e13, 0.0),
                new Activity(1L, 2L, 3L, 4L, 5L),
                0L,
                null,
                List.of(new CommandUse(
                        "python",
                        3,
                        0,
                        0,
                        false,
                        7100.4,
                        3600,
                        1L << 30,
                        1L << 29,
                        7_500_000_000L,
                        2.7e13,
                        new Activity(1L, 2L, 3L, 4L, 5L),
                        List.of(new CommandUse.Script("train.py", 3, 7100.4, 1L << 30)),
                        List.of(new CommandUse.PeakBand(1L << 30, 3)))),
                List.of(new StepUse(
                        "batch",
                        START,
                        START.plusSeconds(3600),
                        3L,
                        new StepUse.Cpu(7100.4),
                        new StepUse.Memory(1L << 30, 3L << 30, 1L << 30, null),
                        0L,
                        true)),
                new Timeline(
                        3600.0 / 256,
                        Collections.nCopies(256, 1L << 30),
                        Collections.nCopies(256, 1.97),
                        List.of(new Timeline.Series("python", Collections.nCopies(256, 1L << 30)))));
    }
}
