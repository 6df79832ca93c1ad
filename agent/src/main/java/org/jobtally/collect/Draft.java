package org.jobtally.collect;

import static org.jobtally.model.Known.larger;

import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.model.Figure;
import org.jobtally.model.Gaps;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.Lifetime;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.Usage;
import org.jobtally.model.advice.ReusedFiles;
import org.jobtally.model.ledger.Balance;
import org.jobtally.model.ledger.Ledger;
import org.jobtally.sensor.gpu.GpuFigures;
import org.jobtally.support.CpuList;
import org.jspecify.annotations.Nullable;

/**
 * A job's figures at one moment. It is taken on the loop and shares nothing with the job, so that the arithmetic of
 * {@link #toRecord} can run elsewhere.
 */
final class Draft {
    private static final String LOST = " exit records were lost";
    private static final String AMBIGUOUS = " processes could not be placed in one job";

    private static final NodeMemory NODE_MEMORY = NodeMemory.read();

    final Ledger ledger;
    /** The processes that the ledger lacks yet. A job can have too many to add them on the loop. */
    List<ProcessFigures> uncounted = List.of();

    /** Of those that are alive. */
    List<ProcessSample> samples = List.of();

    long helperCpuNanos;
    long elapsedNanos;

    boolean ended;
    boolean peakFinal;
    boolean polled;

    @Nullable
    Outcome outcome;

    @Nullable
    Integer threadsPerCore;

    /** What the sensors read. Its CPU time is the cgroup's. Any figure that is not worked out here passes as it is. */
    Usage sensed = Usage.UNKNOWN;

    @Nullable
    GpuFigures gpus;

    List<StepUse> steps = List.of();
    /** The job's record from before the agent restarted. */
    @Nullable
    NodeRecord earlier;

    private final JobIdentity identity;
    private final String node;
    private final boolean countedRoot;
    private final @Nullable String cpuset;
    private final int usableCpus;
    private final @Nullable Integer allocatedCpus;
    private final @Nullable Long requestedBytes;
    private @Nullable Integer exitCode;
    private final JobDetails details;
    private final Instant start;
    private Gaps gaps;

    Draft(Account account, Ledger ledger) {
        JobFacts facts = account.facts;
        BitSet cpus = facts.cpuset == null || facts.cpuset.isEmpty() ? null : facts.cpuset;
        this.ledger = ledger;
        identity = new JobIdentity(facts.cluster, facts.jobId, facts.attempt, facts.uid, facts.user);
        node = facts.node;
        countedRoot = account.countedRoot;
        cpuset = cpus == null ? null : CpuList.format(cpus);
        usableCpus = cpus == null ? Integer.MAX_VALUE : cpus.cardinality();
        allocatedCpus = facts.allocatedCpus == null && cpus != null && facts.isScheduled()
                ? Integer.valueOf(cpus.cardinality())
                : facts.allocatedCpus;
        requestedBytes = facts.requestedBytes == null || facts.requestedBytes <= 0 ? null : facts.requestedBytes;
        exitCode = facts.exitCode != null ? facts.exitCode : account.leaders.exitCode();
        details = facts.details();
        start = account.start;
        List<String> reasons = new ArrayList<>(account.incompleteReasons);
        long lostRecords = account.lostRecords();
        long ambiguousRecords = account.ambiguousRecords;
        if (lostRecords > 0) {
            reasons.add("up to " + lostRecords + LOST);
        }
        if (ambiguousRecords > 0) {
            reasons.add(ambiguousRecords + AMBIGUOUS);
        }
        gaps = new Gaps(List.copyOf(reasons), lostRecords, ambiguousRecords);
    }

    /** Whether a reason only restates a count, and so must not be carried over beside that count. */
    static boolean restatesCount(String reason) {
        return reason.endsWith(LOST) || reason.endsWith(AMBIGUOUS);
    }

    void incomplete(String reason) {
        gaps = gaps.plus(new Gaps(List.of(reason), 0, 0));
    }

    /** Call it once. */
    NodeRecord toRecord(boolean withTimeline) {
        uncounted.forEach(process -> ledger.add(process, process.threadCpuNanos));
        elapsedNanos = Math.max(elapsedNanos, ledger.endNanos());
        Usage read = earlier == null ? sensed : sensed.resuming(earlier.usage());
        // On cgroup v1 a kill can go uncounted, and be known to its step alone.
        long ofSteps = steps.stream()
                .mapToLong(step -> Objects.requireNonNullElse(step.usage().get(Figure.OOM_KILLS), 0L))
                .sum();
        read = ofSteps > 0 ? read.atLeast(Figure.OOM_KILLS, ofSteps) : read;
        Long oomKills = read.get(Figure.OOM_KILLS);
        boolean killedForMemory = outcome == Outcome.OUT_OF_MEMORY || (oomKills != null && oomKills > 0);
        Long judgedBytes = judgedBytes(read, killedForMemory);
        ledger.useReadings(sensed.get(Figure.PEAK_BYTES) == null ? null : read.get(Figure.PEAK_BYTES));
        Usage peaks = withPeaks(read);
        Balance balance = ledger.balance(elapsedNanos, judgedBytes, peaks.get(Figure.PEAK_BYTES));
        Usage usage = peaks.with(ledger.activity().usage())
                .with(balance.waits())
                .with(Figure.PROCESSES, polled ? null : Long.valueOf(ledger.processes()))
                .with(Figure.CPUS_ALLOCATED, allocatedCpus)
                .with(Figure.THREADS_PER_CORE, threadsPerCore)
                .with(Figure.CPU_SECONDS, ledger.cpuNanos() / 1e9)
                .with(Figure.UNATTRIBUTED_SECONDS, unattributedSeconds())
                .with(Figure.BUSIEST_CPUS, balance.busiestCpus(usableCpus))
                .with(Figure.REQUESTED_BYTES, requestedBytes)
                .with(Figure.WASTED_BYTE_SECONDS, balance.wastedByteSeconds())
                .with(Figure.IDLE_BYTE_SECONDS, balance.idleByteSeconds());
        NodeRecord.Breakdown breakdown = new NodeRecord.Breakdown(
                killedForMemory ? ledger.largestKilled() : null,
                balance.commands(),
                allSteps(Objects.requireNonNullElse(peaks.get(Figure.PEAK_BYTES), Long.MAX_VALUE)),
                withTimeline ? balance.timeline() : null,
                null,
                ledger.exits());
        NodeRecord record = new NodeRecord(
                NodeRecord.FORMAT,
                identity(),
                node,
                cpuset,
                details,
                lifetime(killedForMemory),
                gaps,
                usage,
                breakdown);
        return gpus == null ? record : gpus.addTo(record);
    }

    private JobIdentity identity() {
        return identity.uid() == null && ended && countedRoot
                ? new JobIdentity(identity.cluster(), identity.jobId(), identity.attempt(), 0L, identity.user())
                : identity;
    }

    private Lifetime lifetime(boolean killedForMemory) {
        if (!ended) {
            return new Lifetime(State.RUNNING, null, null, start, null, elapsedNanos / 1e9);
        }
        Instant end = start.plusNanos(elapsedNanos / 1000 * 1000);
        return new Lifetime(
                State.ENDED,
                killedForMemory ? Outcome.OUT_OF_MEMORY : outcome,
                exitCode,
                start,
                end,
                elapsedNanos / 1e9);
    }

    private Usage withPeaks(Usage read) {
        boolean ofCgroup = sensed.get(Figure.PEAK_BYTES) != null;
        // A process counts file pages that another job's cgroup was charged for, and needs them all the same.
        Long largestProcess =
                ledger.processes() == 0 ? null : Long.valueOf(ledger.largestProcessBytes() - lazyBytes(read));
        Long peak = larger(read.get(Figure.PEAK_BYTES), largestProcess);
        if (!ofCgroup) {
            peak = withRssLag(larger(peak, ledger.concurrentPeakBytes()));
        }
        long gapBytes = StepUse.hadOneCgroup(steps) ? 0 : ledger.peakBetweenCgroupsBytes();
        boolean isFinal = peakFinal && (peak == null || gapBytes <= peak);
        // A spike can lie between the last reading of a cgroup and its removal; this errs high instead.
        long unreadPeakBytes = Math.max(gapBytes, ended && !peakFinal ? ledger.peakSinceReadingBytes() : 0);
        if (unreadPeakBytes > 0) {
            peak = larger(peak, Math.min(unreadPeakBytes, requestedBytes == null ? Long.MAX_VALUE : requestedBytes));
        }
        Long limit = larger(read.get(Figure.LIMIT_BYTES), read.get(Figure.CGROUP_PEAK_BYTES));
        if (ofCgroup && peak != null && limit != null && read.get(Figure.LIMIT_BYTES) != null) {
            // It ran under that limit, whatever its processes mapped of other jobs' cache.
            peak = Math.min(peak, limit + Objects.requireNonNullElse(read.get(Figure.SWAP_PEAK_BYTES), 0L));
        }
        Long atLeast = larger(read.get(Figure.PEAK_AT_LEAST_BYTES), largestProcess);
        PeakSource source = ofCgroup ? PeakSource.CGROUP : polled ? PeakSource.SAMPLES : PeakSource.PROCESSES;
        return read.with(Figure.PEAK_BYTES, peak)
                .with(
                        Figure.PEAK_AT_LEAST_BYTES,
                        peak == null || atLeast == null ? null : Long.valueOf(Math.min(peak, atLeast)))
                .with(Figure.PEAK_SOURCE, peak == null ? null : source)
                .with(Figure.PEAK_FINAL, isFinal);
    }

    /** What can be waste: not the room for reused files, and nothing of a request that was too little. */
    private @Nullable Long judgedBytes(Usage read, boolean killedForMemory) {
        MemoryUse memory = new MemoryUse(read);
        if (requestedBytes == null) {
            return null;
        }
        return killedForMemory || memory.starved() ? 0 : Math.max(0, requestedBytes - ReusedFiles.bytes(memory));
    }

    private static long lazyBytes(Usage usage) {
        return Objects.requireNonNullElse(usage.get(Figure.LAZY_FREE_BYTES), 0L);
    }

    /** The kernel's count of a process's RSS is behind by more on a larger node. The allowance at most doubles a peak. */
    private @Nullable Long withRssLag(@Nullable Long peak) {
        long lagBytes = NODE_MEMORY.rssLagBytes(usableCpus);
        return peak == null || lagBytes <= NodeMemory.LEAST_LAG_BYTES
                ? peak
                : Long.valueOf(peak + Math.min(peak, lagBytes));
    }

    private @Nullable Double unattributedSeconds() {
        Double ofCgroup = sensed.get(Figure.CPU_SECONDS);
        return ofCgroup == null
                ? null
                : Double.valueOf(Math.max(0, Math.round(ofCgroup * 1e9) - ledger.cpuNanos() - helperCpuNanos) / 1e9);
    }

    private List<StepUse> allSteps(long jobPeakBytes) {
        Map<String, StepUse> byName = new LinkedHashMap<>();
        for (StepUse step : earlier == null ? List.<StepUse>of() : earlier.steps()) {
            byName.put(step.step(), withProcesses(step, jobPeakBytes));
        }
        for (StepUse step : steps) {
            byName.put(step.step(), withProcesses(step, jobPeakBytes));
        }
        return List.copyOf(byName.values());
    }

    /** Slurm's word on a job without a script is 0 when it timed out, so there a task's signal outranks it. */
    void endAs(@Nullable Outcome given, Leaders leaders, Leaders stepTasks) {
        outcome = given != null ? given : leaders.outcome();
        Outcome ofTasks = leaders.outcome() == null ? stepTasks.outcome() : null;
        if ((ofTasks == Outcome.FAILED && outcome == null)
                || (ofTasks == Outcome.KILLED && (outcome == null || outcome == Outcome.COMPLETED))) {
            outcome = ofTasks;
            exitCode = stepTasks.exitCode();
        }
    }

    private StepUse withProcesses(StepUse step, long jobPeakBytes) {
        Ledger.StepTotal total = ledger.step(step.step());
        if (total == null) {
            return step.withUsage(step.usage().with(Figure.PROCESSES, 0L));
        }
        Usage usage = step.usage()
                .with(Figure.PROCESSES, total.processes())
                .with(Figure.TASK_PEAK_BYTES, ledger.taskPeakBytes(step.step()))
                .with(Figure.PEAK_RSS_BYTES, total.peakRssBytes());
        if (step.cpu().seconds() == null) {
            usage = usage.with(Figure.CPU_SECONDS, total.cpuNanos() / 1e9);
        }
        return step.withUsage(
                step.memory().peakBytes() == null
                        ? usage
                        : usage.atLeast(
                                Figure.PEAK_BYTES, Math.min(total.peakRssBytes() - lazyBytes(usage), jobPeakBytes)));
    }
}
