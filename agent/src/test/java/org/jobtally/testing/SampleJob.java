package org.jobtally.testing;

import static org.jobtally.support.Sizes.GIB;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.model.Activity;
import org.jobtally.model.CommandUse;
import org.jobtally.model.CpuUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.model.merge.JobReport;
import org.jobtally.model.merge.Merge;
import org.jobtally.support.RecordShape;

/** Builds the record of a job whose commands run one after another, with figures that add up. */
public final class SampleJob {
    public static final Instant START = Instant.parse("2026-01-05T09:00:00Z");

    private static final int BUCKETS = 60;

    private record Phase(
            String command, List<String> scripts, int processes, long eachBytes, double seconds, double cpus) {
        long bytes() {
            return processes * eachBytes;
        }
    }

    private final String id;
    private final List<Phase> phases = new ArrayList<>();
    private final List<Function<NodeRecord, NodeRecord>> changes = new ArrayList<>();
    private Long requestedBytes = 8 * GIB;
    private Instant start = START;

    private SampleJob(String id) {
        this.id = id;
    }

    /** A completed Slurm job of ada's on n1, with 8 GiB and 4 CPUs for one task. */
    public static SampleJob job(String id) {
        return new SampleJob(id);
    }

    /** That job with an hour of four python workers of 256 MiB on two CPUs. */
    public static SampleJob python(String id) {
        return job(id).runs("python", 4, GIB / 4, 3600, 2, "train.py");
    }

    public SampleJob runs(
            String command, int processes, long eachBytes, double seconds, double cpus, String... scripts) {
        phases.add(new Phase(command, List.of(scripts), processes, eachBytes, seconds, cpus));
        return this;
    }

    public SampleJob idles(double seconds) {
        return runs("", 0, 0, seconds, 0);
    }

    public SampleJob requests(Long bytes) {
        requestedBytes = bytes;
        return this;
    }

    public SampleJob startsAfter(long seconds) {
        start = START.plusSeconds(seconds);
        return this;
    }

    /** One of the job's nodes {@code n1} to {@code nCOUNT}, of which the first runs the batch script. */
    public SampleJob onNode(int number, int count) {
        changes.add(record -> record.with(
                "steps",
                List.of(RecordShape.with(StepUse.class, record.steps().get(0), "step", number == 1 ? "batch" : "0"))));
        return with("node", "n" + number).details("nodeCount", count).details("nodeList", "n[1-" + count + "]");
    }

    public SampleJob inArray(String array, int task) {
        return details("arrayJobId", array).details("arrayTaskId", Integer.toString(task));
    }

    public SampleJob ownedBy(long uid, String user) {
        return with("uid", uid).with("user", user);
    }

    public SampleJob running() {
        return with("state", State.RUNNING)
                .with("end", null)
                .with("outcome", null)
                .with("exitCode", null);
    }

    public SampleJob with(String component, Object value) {
        changes.add(record -> record.with(component, value));
        return this;
    }

    public SampleJob details(String component, Object value) {
        changes.add(record ->
                record.with("details", RecordShape.with(JobDetails.class, record.details(), component, value)));
        return this;
    }

    public SampleJob memory(String component, Object value) {
        changes.add(
                record -> record.with("memory", RecordShape.with(MemoryUse.class, record.memory(), component, value)));
        return this;
    }

    public SampleJob cpu(String component, Object value) {
        changes.add(record -> record.with("cpu", RecordShape.with(CpuUse.class, record.cpu(), component, value)));
        return this;
    }

    public JobReport report() {
        return Merge.of(List.of(record()));
    }

    public NodeRecord record() {
        double seconds = phases.stream().mapToDouble(Phase::seconds).sum();
        double cpuSeconds = phases.stream()
                .mapToDouble(phase -> phase.cpus() * phase.seconds())
                .sum();
        long peak = phases.stream().mapToLong(Phase::bytes).max().orElseThrow();
        long processes = phases.stream().mapToLong(Phase::processes).sum();
        Instant end = start.plusMillis(Math.round(seconds * 1000));
        List<CommandUse> commands = phases.stream()
                .filter(phase -> phase.processes() > 0)
                .map(this::command)
                .sorted(CommandUse.BY_WASTE)
                .toList();
        long largest =
                commands.stream().mapToLong(CommandUse::peakRssBytes).max().orElse(0);
        NodeRecord record = new NodeRecord(
                NodeRecord.FORMAT,
                "hpc",
                id,
                0,
                1001L,
                "ada",
                "n1",
                "0-3",
                new JobDetails(
                        "slurm", "train", "physics", "main", null, null, null, null, "n1", 1, 1, null, null, false,
                        false),
                State.ENDED,
                Outcome.COMPLETED,
                0,
                start,
                end,
                seconds,
                List.of(),
                0,
                0,
                processes,
                new CpuUse(
                        4,
                        1,
                        cpuSeconds,
                        0.0,
                        phases.stream().mapToDouble(Phase::cpus).max().orElseThrow()),
                new MemoryUse(
                        requestedBytes,
                        peak,
                        peak,
                        PeakSource.CGROUP,
                        true,
                        peak,
                        0L,
                        0L,
                        waste(phase -> true),
                        waste(phase -> phase.processes() == 0)),
                activity(processes),
                0L,
                null,
                commands,
                List.of(new StepUse(
                        "batch",
                        start,
                        end,
                        processes,
                        new StepUse.Cpu(cpuSeconds),
                        new StepUse.Memory(peak, peak, largest, null),
                        0L,
                        true)),
                timeline(seconds / BUCKETS));
        for (Function<NodeRecord, NodeRecord> change : changes) {
            record = change.apply(record);
        }
        return record;
    }

    private Double waste(Predicate<Phase> counted) {
        return requestedBytes == null
                ? null
                : Double.valueOf(phases.stream()
                        .filter(counted)
                        .mapToDouble(phase -> unusedBytes(phase) * phase.seconds())
                        .sum());
    }

    private long unusedBytes(Phase phase) {
        return Math.max(0, requestedBytes - phase.bytes());
    }

    private CommandUse command(Phase phase) {
        double cpuSeconds = phase.cpus() * phase.seconds();
        int scripts = phase.scripts().size();
        return new CommandUse(
                phase.command(),
                phase.processes(),
                0,
                0,
                false,
                cpuSeconds,
                phase.seconds(),
                phase.eachBytes(),
                phase.eachBytes(),
                requestedBytes == null ? null : Long.valueOf(unusedBytes(phase)),
                waste(phase::equals),
                activity(phase.processes()),
                phase.scripts().stream()
                        .map(script -> new CommandUse.Script(
                                script, phase.processes() / scripts, cpuSeconds / scripts, phase.eachBytes()))
                        .toList(),
                List.of(new CommandUse.PeakBand(Long.highestOneBit(phase.eachBytes() - 1) << 1, phase.processes())));
    }

    private static Activity activity(long processes) {
        return new Activity(4096 * processes, 8192 * processes, processes, 100 * processes, 10 * processes);
    }

    private Timeline timeline(double bucketSeconds) {
        return new Timeline(
                bucketSeconds,
                means(bucketSeconds, phase -> (double) phase.bytes())
                        .map(Math::round)
                        .toList(),
                means(bucketSeconds, Phase::cpus).toList(),
                phases.stream()
                        .filter(phase -> phase.processes() > 0)
                        .limit(12)
                        .map(own -> new Timeline.Series(
                                own.command(),
                                means(bucketSeconds, phase -> phase.equals(own) ? (double) own.bytes() : 0)
                                        .map(Math::round)
                                        .toList()))
                        .toList());
    }

    private Stream<Double> means(double bucketSeconds, Function<Phase, Double> level) {
        return IntStream.range(0, BUCKETS).mapToObj(bucket -> {
            double sum = 0;
            double from = 0;
            for (Phase phase : phases) {
                double overlap = Math.min(from + phase.seconds(), (bucket + 1) * bucketSeconds)
                        - Math.max(from, bucket * bucketSeconds);
                sum += Math.max(0, overlap) * level.apply(phase);
                from += phase.seconds();
            }
            return sum / bucketSeconds;
        });
    }
}
