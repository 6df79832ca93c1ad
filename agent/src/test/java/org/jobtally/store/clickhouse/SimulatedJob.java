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
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Gaps;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.RowWriter;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Json;
import org.jobtally.support.Sizes;
import org.jobtally.testing.SampleJob;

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
    String sluid;
    String arrayJobId;
    String arrayTaskId;
    String hetJobId;
    Integer hetJobOffset;
    boolean wholeNode;
    boolean gpus;
    boolean gpusMeasured = true;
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
        NodeRecord record = gpus ? withGpus(record()) : record();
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

    private NodeRecord withGpus(NodeRecord record) {
        Usage usage = record.usage().with(Figure.GPUS_ALLOCATED, 2).with(Figure.SUSPENDED_SECONDS, 100.0);
        double idle = (0.5 + random.nextDouble()) * record.elapsedSeconds();
        return !gpusMeasured
                ? record.withUsage(usage)
                : record.withUsage(usage.with(Figure.GPU_IDLE_SECONDS, idle)
                                .with(Figure.GPU_BUSY_SECONDS, 2 * record.elapsedSeconds() - idle))
                        .withCommands(record.commands().stream()
                                .map(use -> use.withUsage(
                                        use.usage().with(Figure.GPU_IDLE_SECONDS, random.nextDouble() * idle / 2)))
                                .toList());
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
        Usage usage = activity()
                .with(Figure.PROCESSES, (long) processes)
                .with(Figure.CPUS_ALLOCATED, 4)
                .with(Figure.THREADS_PER_CORE, 1)
                .with(Figure.CPU_SECONDS, cpuSeconds)
                .with(Figure.UNATTRIBUTED_SECONDS, 0.25)
                .with(Figure.BUSIEST_CPUS, 3.5)
                .with(Figure.REQUESTED_BYTES, requestedBytes)
                .with(Figure.PEAK_BYTES, peakBytes)
                .with(Figure.PEAK_AT_LEAST_BYTES, peakBytes - 4096)
                .with(Figure.PEAK_SOURCE, PeakSource.CGROUP)
                .with(Figure.PEAK_FINAL, true)
                .with(Figure.CGROUP_PEAK_BYTES, 2 * peakBytes)
                .with(Figure.CACHE_BYTES, peakBytes)
                .with(Figure.SHARED_BYTES, 0L)
                .with(Figure.SWAP_PEAK_BYTES, 4096L)
                .with(Figure.PEAK_RSS_BYTES, peakBytes / 2)
                .with(Figure.WASTED_BYTE_SECONDS, wasted)
                .with(Figure.IDLE_BYTE_SECONDS, idle)
                .with(Figure.OOM_KILLS, outcome == Outcome.OUT_OF_MEMORY ? 1L : 0L);
        JobDetails details = SampleJob.DETAILS
                .with(Fact.NAME, commands.get(0))
                .with(Fact.ACCOUNT, account)
                .with(Fact.SLUID, sluid)
                .with(Fact.ARRAY_JOB_ID, arrayJobId)
                .with(Fact.ARRAY_TASK_ID, arrayTaskId)
                .with(Fact.HET_JOB_ID, hetJobId)
                .with(Fact.HET_JOB_OFFSET, hetJobOffset)
                .with(Fact.NODE_LIST, null)
                .with(Fact.NODE_COUNT, nodeCount)
                .with(Fact.CPUS_PER_TASK, 4)
                .with(Fact.WHOLE_NODE, wholeNode);
        return new NodeRecord(
                NodeRecord.FORMAT,
                new JobIdentity("hpc", jobId, attempt, uid, user),
                node,
                "0-3",
                details,
                new Lifetime(State.ENDED, outcome, 0, start, end, seconds),
                new Gaps(incompleteReasons, 0, 0),
                usage,
                new NodeRecord.Breakdown(
                        null,
                        uses,
                        List.of(
                                new StepUse("batch", start, end, usage.with(Figure.OOM_KILLS, 0L), true),
                                new StepUse("extern", null, null, Usage.UNKNOWN, false)),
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
                                        .toList())));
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
        Usage usage = SampleJob.command(count, random.nextDouble() * 1000, seconds, peakBytes)
                .with(activity())
                .with(Figure.LAUNCHER, name.equals("bash"))
                .with(Figure.MEAN_PEAK_RSS_BYTES, peakBytes / 2)
                .with(Figure.WASTED_BYTES, requestedBytes == null ? null : wastedBytes)
                .with(Figure.WASTED_BYTE_SECONDS, ifRequested(wastedBytes * seconds));
        return new CommandUse(name, usage, List.of(), List.of(new CommandUse.PeakBand(Sizes.GIB, count)));
    }

    private Usage activity() {
        return new Activity(spread(1e9), spread(1e9), spread(100), spread(1e6), spread(1e5)).usage();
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
