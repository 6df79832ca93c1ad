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
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Gaps;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jobtally.model.merge.JobReport;
import org.jobtally.model.merge.Merge;

/** Builds the record of a job whose commands run one after another, with figures that add up. */
public final class SampleJob {
    public static final Instant START = Instant.parse("2026-01-05T09:00:00Z");

    public static final JobDetails DETAILS = JobDetails.of("slurm")
            .with(Fact.NAME, "train")
            .with(Fact.ACCOUNT, "physics")
            .with(Fact.PARTITION, "main")
            .with(Fact.NODE_LIST, "n1")
            .with(Fact.NODE_COUNT, 1)
            .with(Fact.TASKS, 1);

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
        changes.add(record -> Copies.with(
                record, "steps", List.of(Copies.with(record.steps().get(0), "step", number == 1 ? "batch" : "0"))));
        return with("node", "n" + number).with(Fact.NODE_COUNT, count).with(Fact.NODE_LIST, "n[1-" + count + "]");
    }

    /** Adds a step that ran between those seconds of the job, or replaces the step of that name. */
    public SampleJob step(String name, long from, long until, Usage usage) {
        changes.add(record -> {
            List<StepUse> steps = new ArrayList<>(record.steps());
            steps.removeIf(step -> step.step().equals(name));
            steps.add(new StepUse(name, start.plusSeconds(from), start.plusSeconds(until), usage, true));
            return Copies.with(record, "steps", steps);
        });
        return this;
    }

    public SampleJob inArray(String array, int task) {
        return with(Fact.ARRAY_JOB_ID, array).with(Fact.ARRAY_TASK_ID, Integer.toString(task));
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
        changes.add(record -> Copies.with(record, component, value));
        return this;
    }

    public <T> SampleJob with(Fact<T> fact, T value) {
        changes.add(record -> record.withDetails(record.details().with(fact, value)));
        return this;
    }

    public <T> SampleJob with(Figure<T> figure, T value) {
        changes.add(record -> record.withUsage(record.usage().with(figure, value)));
        return this;
    }

    /** GPUs that are busy for these shares of the job, under its longest command. One with none is never touched. */
    public SampleJob gpus(double... busyShares) {
        changes.add(record -> SampleGpus.addTo(record, busyShares));
        return with(Fact.USES_GPUS, true);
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
        Usage usage = activity(processes)
                .with(Figure.PROCESSES, processes)
                .with(Figure.CPUS_ALLOCATED, 4)
                .with(Figure.THREADS_PER_CORE, 1)
                .with(Figure.CPU_SECONDS, cpuSeconds)
                .with(Figure.UNATTRIBUTED_SECONDS, 0.0)
                .with(
                        Figure.BUSIEST_CPUS,
                        phases.stream().mapToDouble(Phase::cpus).max().orElseThrow())
                .with(Figure.REQUESTED_BYTES, requestedBytes)
                .with(Figure.PEAK_BYTES, peak)
                .with(Figure.PEAK_AT_LEAST_BYTES, peak)
                .with(Figure.PEAK_SOURCE, PeakSource.CGROUP)
                .with(Figure.PEAK_FINAL, true)
                .with(Figure.CGROUP_PEAK_BYTES, peak)
                .with(Figure.CACHE_BYTES, 0L)
                .with(Figure.SHARED_BYTES, 0L)
                .with(Figure.WASTED_BYTE_SECONDS, waste(phase -> true))
                .with(Figure.IDLE_BYTE_SECONDS, waste(phase -> phase.processes() == 0))
                .with(Figure.OOM_KILLS, 0L);
        Usage ofStep = usage.with(Figure.PEAK_RSS_BYTES, largest).with(Figure.REQUESTED_BYTES, null);
        NodeRecord record = new NodeRecord(
                NodeRecord.FORMAT,
                new JobIdentity("hpc", id, 0, 1001L, "ada"),
                "n1",
                "0-3",
                DETAILS,
                new Lifetime(State.ENDED, Outcome.COMPLETED, 0, start, end, seconds),
                Gaps.NONE,
                usage,
                new NodeRecord.Breakdown(
                        null,
                        commands,
                        List.of(new StepUse("batch", start, end, ofStep, true)),
                        timeline(seconds / BUCKETS)));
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
        Usage usage = command(phase.processes(), cpuSeconds, phase.seconds(), phase.eachBytes())
                .with(activity(phase.processes()))
                .with(Figure.WASTED_BYTES, requestedBytes == null ? null : Long.valueOf(unusedBytes(phase)))
                .with(Figure.WASTED_BYTE_SECONDS, waste(phase::equals));
        return new CommandUse(
                phase.command(),
                usage,
                phase.scripts().stream()
                        .map(script -> new CommandUse.Script(
                                script, phase.processes() / scripts, cpuSeconds / scripts, phase.eachBytes()))
                        .toList(),
                List.of(new CommandUse.PeakBand(Long.highestOneBit(phase.eachBytes() - 1) << 1, phase.processes())));
    }

    /** The figures that every command has, for processes of one size that all exited well. */
    public static Usage command(long processes, double cpuSeconds, double activeSeconds, long eachBytes) {
        return Usage.UNKNOWN
                .with(Figure.PROCESSES, processes)
                .with(Figure.RUNNING, 0L)
                .with(Figure.FAILED, 0L)
                .with(Figure.LAUNCHER, false)
                .with(Figure.CPU_SECONDS, cpuSeconds)
                .with(Figure.ACTIVE_SECONDS, activeSeconds)
                .with(Figure.PEAK_RSS_BYTES, eachBytes)
                .with(Figure.MEAN_PEAK_RSS_BYTES, eachBytes);
    }

    private static Usage activity(long processes) {
        return new Activity(4096 * processes, 8192 * processes, processes, 100 * processes, 10 * processes).usage();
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
