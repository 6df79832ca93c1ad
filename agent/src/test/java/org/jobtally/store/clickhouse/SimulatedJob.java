package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.jobtally.model.Activity;
import org.jobtally.model.CommandUse;
import org.jobtally.model.CpuUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.RowWriter;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Json;
import org.jobtally.support.Sizes;

/** Makes up one node's part of a job, with figures that follow from its id and node, and stores it as an agent does. */
final class SimulatedJob {
    final String jobId;
    final String node;
    Long uid = 1001L;
    String user = "ada";
    String account = "physics";
    int attempt;
    Instant end = Instant.now().minusSeconds(3600);
    Integer nodeCount = 1;
    String arrayJobId;
    String arrayTaskId;
    String hetJobId;
    Integer hetJobOffset;
    boolean wholeNode;
    Outcome outcome = Outcome.COMPLETED;
    Long requestedBytes = 16 * Sizes.GIB;
    List<String> incompleteReasons = List.of();
    List<String> commands = List.of("python", "bash", "sort");
    int processes = 12;
    int timelineBuckets = 8;

    private final Random random;

    SimulatedJob(Object jobId, String node) {
        this.jobId = jobId.toString();
        this.node = node;
        random = new Random((this.jobId + node).hashCode() * 0x9e3779b97f4a7c15L);
    }

    SimulatedJob with(Consumer<SimulatedJob> change) {
        change.accept(this);
        return this;
    }

    StoredJob store(Path stateDir) throws IOException {
        NodeRecord record = record();
        String stem = RecordNames.stem(record);
        Path bucket = Files.createDirectories(stateDir.resolve("jobs").resolve(RecordNames.bucket(stem)));
        StoredJob job = new StoredJob(record, bucket.resolve(stem + RecordNames.RECORD));
        Files.write(job.file(), Json.toLine(record));
        RowWriter rows = new RowWriter(job.rowsFile());
        ProcessFigures process = new ProcessFigures();
        for (int seq = 0; seq < processes; seq++) {
            rows.accept(next(process, seq));
            if (seq % 2000 == 1999) {
                assertThat(rows.flush().join()).isZero();
            }
        }
        assertThat(rows.flush().join()).isZero();
        return job;
    }

    static List<ProcessRow> rowsOf(StoredJob job) throws IOException {
        List<ProcessRow> rows = new ArrayList<>();
        job.rows(rows::add);
        return rows;
    }

    private NodeRecord record() {
        double seconds = 3000 + random.nextDouble() * 30;
        Instant start = end.minusNanos(Math.round(seconds * 1e6) * 1000);
        long peakBytes = Sizes.GIB + random.nextLong(4 * Sizes.GIB);
        List<CommandUse> uses = commands.stream()
                .map(name -> command(name, seconds))
                .sorted(CommandUse.BY_WASTE)
                .toList();
        double cpuSeconds = uses.stream().mapToDouble(CommandUse::cpuSeconds).sum();
        Double idle = ifRequested(random.nextDouble() * 1e11);
        Double wasted = requestedBytes == null
                ? null
                : Double.valueOf(idle
                        + uses.stream()
                                .mapToDouble(CommandUse::wastedByteSeconds)
                                .sum());
        StepUse.Memory stepMemory = new StepUse.Memory(peakBytes, 2 * peakBytes, peakBytes / 2, requestedBytes);
        return new NodeRecord(
                NodeRecord.FORMAT,
                "hpc",
                jobId,
                attempt,
                uid,
                user,
                node,
                "0-3",
                new JobDetails(
                        "slurm",
                        commands.get(0),
                        account,
                        "main",
                        arrayJobId,
                        arrayTaskId,
                        hetJobId,
                        hetJobOffset,
                        null,
                        nodeCount,
                        1,
                        4,
                        null,
                        false,
                        wholeNode),
                State.ENDED,
                outcome,
                0,
                start,
                end,
                seconds,
                incompleteReasons,
                0,
                0,
                (long) processes,
                new CpuUse(4, 1, cpuSeconds, 0.25, 3.5),
                new MemoryUse(
                        requestedBytes,
                        peakBytes,
                        peakBytes - 4096,
                        PeakSource.CGROUP,
                        true,
                        2 * peakBytes,
                        peakBytes,
                        0L,
                        wasted,
                        idle),
                activity(),
                outcome == Outcome.OUT_OF_MEMORY ? 1L : 0L,
                null,
                uses,
                List.of(
                        new StepUse(
                                "batch",
                                start,
                                end,
                                (long) processes,
                                new StepUse.Cpu(cpuSeconds),
                                stepMemory,
                                0L,
                                true),
                        new StepUse(
                                "extern",
                                null,
                                null,
                                null,
                                new StepUse.Cpu(null),
                                new StepUse.Memory(null, null, null, null),
                                null,
                                false)),
                new Timeline(
                        seconds / timelineBuckets,
                        series(peakBytes),
                        random.doubles(timelineBuckets, 0, 400)
                                .map(n -> Math.rint(n) / 100)
                                .boxed()
                                .toList(),
                        commands.stream()
                                .limit(3)
                                .map(name -> new Timeline.Series(name, series(peakBytes)))
                                .toList()));
    }

    private List<Long> series(long mostBytes) {
        return random.longs(timelineBuckets, 0, mostBytes).boxed().toList();
    }

    private Double ifRequested(double byteSeconds) {
        return requestedBytes == null ? null : byteSeconds;
    }

    private CommandUse command(String name, double seconds) {
        long count = processes / commands.size();
        long peakBytes = random.nextLong(1 << 18) * 4096;
        long wastedBytes = random.nextLong(Sizes.GIB);
        return new CommandUse(
                name,
                count,
                0,
                0,
                name.equals("bash"),
                random.nextDouble() * 1000,
                seconds,
                peakBytes,
                peakBytes / 2,
                requestedBytes == null ? null : wastedBytes,
                ifRequested(wastedBytes * seconds),
                activity(),
                List.of(),
                List.of(new CommandUse.PeakBand(Sizes.GIB, count)));
    }

    private Activity activity() {
        return new Activity(spread(1e9), spread(1e9), spread(100), spread(1e6), spread(1e5));
    }

    /** Every figure is drawn anew for each process, so these rows compress worse than a real job's, which repeat. */
    private ProcessFigures next(ProcessFigures process, int seq) {
        process.seq = seq;
        process.step = seq % 7 == 6 ? null : "batch";
        process.ppid = 4000 + seq / 100;
        process.pid = Math.max(process.pid, 5000) + 1 + random.nextInt(3);
        process.uid = uid == null ? 0 : uid;
        process.command = commands.get(seq < commands.size() ? seq : random.nextInt(commands.size()));
        process.processName = process.command;
        process.script = process.command.equals("python") ? "train.py" : null;
        process.startOffsetNanos += spread(1e9);
        process.elapsedNanos = spread(1e10);
        process.userNanos = spread(1e10);
        process.systemNanos = spread(1e8);
        process.peakRssBytes = 4096 * (256 + spread(1e5));
        process.peakVmBytes = process.peakRssBytes + 4096 * spread(1e5);
        process.threads = 1;
        process.exited = seq % 50 != 3;
        process.waitStatus = seq % 50 == 4 ? 11 : seq % 50 == 5 ? 3 << 8 : 0;
        process.hasActivity = process.exited;
        process.readBytes = 4096 * (spread(1e3) - 1);
        process.writeBytes = 4096 * (spread(1e3) - 1);
        process.majorFaults = spread(3) - 1;
        process.minorFaults = spread(1e5);
        process.contextSwitches = spread(1e3);
        return process;
    }

    /** From 1 to {@code most}, with each order of magnitude as likely. */
    private long spread(double most) {
        return (long) Math.pow(most, random.nextDouble());
    }
}
