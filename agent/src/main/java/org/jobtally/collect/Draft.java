package org.jobtally.collect;

import static org.jobtally.model.Known.larger;

import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jobtally.model.CpuUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.ledger.Balance;
import org.jobtally.model.ledger.Ledger;
import org.jobtally.sensor.MeterReading;
import org.jobtally.support.CpuList;
import org.jobtally.support.RecordShape;
import org.jspecify.annotations.Nullable;

/**
 * A job's figures at one moment. It is taken on the loop and shares nothing with the job, so that the arithmetic of
 * {@link #toRecord} can run elsewhere.
 */
final class Draft {
    private static final String LOST = " exit records were lost";
    private static final String AMBIGUOUS = " processes could not be placed in one job";

    final Ledger ledger;
    long helperCpuNanos;
    long elapsedNanos;
    /** A spike can lie between the last reading and the removal of the cgroup; this errs high instead. */
    long unreadPeakBytes;

    boolean ended;
    boolean peakFinal;
    boolean polled;

    @Nullable
    Outcome outcome;

    @Nullable
    Integer threadsPerCore;

    MeterReading meter = MeterReading.UNKNOWN;
    List<StepUse> steps = List.of();
    /** The job's record from before the agent restarted. */
    @Nullable
    NodeRecord earlier;

    private final String cluster;
    private final String node;
    private final String jobId;
    private final int attempt;
    private final @Nullable Long uid;
    private final boolean countedRoot;
    private final @Nullable String user;
    private final @Nullable String cpuset;
    private final int usableCpus;
    private final @Nullable Integer allocatedCpus;
    private final @Nullable Long requestedBytes;
    private @Nullable Integer exitCode;
    private final JobDetails details;
    private final Instant start;
    private final List<String> reasons;
    private final long lostRecords;
    private final long ambiguousRecords;

    Draft(Account account, Ledger ledger) {
        JobFacts facts = account.facts;
        BitSet cpus = facts.cpuset == null || facts.cpuset.isEmpty() ? null : facts.cpuset;
        this.ledger = ledger;
        cluster = facts.cluster;
        node = facts.node;
        jobId = facts.jobId;
        attempt = facts.attempt;
        uid = facts.uid;
        countedRoot = account.countedRoot;
        user = facts.user;
        cpuset = cpus == null ? null : CpuList.format(cpus);
        usableCpus = cpus == null ? Integer.MAX_VALUE : cpus.cardinality();
        allocatedCpus = facts.allocatedCpus == null && cpus != null && facts.isScheduled()
                ? Integer.valueOf(cpus.cardinality())
                : facts.allocatedCpus;
        requestedBytes = facts.requestedBytes == null || facts.requestedBytes <= 0 ? null : facts.requestedBytes;
        exitCode = facts.exitCode != null ? facts.exitCode : account.leaders.exitCode();
        details = facts.details();
        start = account.start;
        reasons = new ArrayList<>(account.incompleteReasons);
        lostRecords = account.lostRecords();
        ambiguousRecords = account.ambiguousRecords;
        if (lostRecords > 0) {
            reasons.add("up to " + lostRecords + LOST);
        }
        if (ambiguousRecords > 0) {
            reasons.add(ambiguousRecords + AMBIGUOUS);
        }
    }

    /** Whether a reason only restates a count, and so must not be carried over beside that count. */
    static boolean restatesCount(String reason) {
        return reason.endsWith(LOST) || reason.endsWith(AMBIGUOUS);
    }

    NodeRecord toRecord(boolean withTimeline) {
        MemoryUse before = earlier == null ? null : earlier.memory();
        Long largestProcess = ledger.processes() == 0 ? null : Long.valueOf(ledger.largestProcessBytes());
        // A process counts file pages that another job's cgroup was charged for, and needs them all the same.
        Long peakBytes =
                larger(meter.peakBytes() != null ? meter.peakBytes() : ledger.concurrentPeakBytes(), largestProcess);
        if (unreadPeakBytes > 0) {
            peakBytes = larger(
                    peakBytes, Math.min(unreadPeakBytes, requestedBytes == null ? Long.MAX_VALUE : requestedBytes));
        }
        peakBytes = larger(peakBytes, before == null ? null : before.peakBytes());
        Long oomKills = larger(meter.oomKills(), earlier == null ? null : earlier.oomKills());
        boolean killedForMemory = outcome == Outcome.OUT_OF_MEMORY || (oomKills != null && oomKills > 0);
        // What ran out of memory needed all that it asked for, so none of that was waste.
        Long judgedBytes = killedForMemory && requestedBytes != null ? Long.valueOf(0) : requestedBytes;
        Balance balance = ledger.balance(elapsedNanos, judgedBytes, peakBytes);

        Long atLeastBytes = larger(
                larger(meter.peakAtLeastBytes(), largestProcess), before == null ? null : before.peakAtLeastBytes());
        MemoryUse memory = new MemoryUse(
                requestedBytes,
                peakBytes,
                peakBytes == null || atLeastBytes == null ? null : Long.valueOf(Math.min(peakBytes, atLeastBytes)),
                peakBytes == null ? null : peakSource(),
                peakFinal,
                larger(meter.cgroupPeakBytes(), before == null ? null : before.cgroupPeakBytes()),
                larger(meter.cacheBytes(), before == null ? null : before.cacheBytes()),
                larger(meter.sharedBytes(), before == null ? null : before.sharedBytes()),
                balance.wastedByteSeconds(),
                balance.idleByteSeconds());
        Long cgroupCpuNanos = meter.cpuNanos();
        CpuUse cpu = new CpuUse(
                allocatedCpus,
                threadsPerCore,
                ledger.cpuNanos() / 1e9,
                cgroupCpuNanos == null
                        ? null
                        : Double.valueOf(Math.max(0, cgroupCpuNanos - ledger.cpuNanos() - helperCpuNanos) / 1e9),
                balance.busiestCpus(usableCpus));
        return new NodeRecord(
                NodeRecord.FORMAT,
                cluster,
                jobId,
                attempt,
                uid == null && ended && countedRoot ? Long.valueOf(0) : uid,
                user,
                node,
                cpuset,
                details,
                ended ? State.ENDED : State.RUNNING,
                !ended ? null : killedForMemory ? Outcome.OUT_OF_MEMORY : outcome,
                ended ? exitCode : null,
                start,
                ended ? start.plusNanos(elapsedNanos / 1000 * 1000) : null,
                elapsedNanos / 1e9,
                List.copyOf(reasons),
                lostRecords,
                ambiguousRecords,
                polled ? null : Long.valueOf(ledger.processes()),
                cpu,
                memory,
                ledger.activity(),
                oomKills,
                killedForMemory ? ledger.largestKilled() : null,
                balance.commands(),
                allSteps(),
                withTimeline ? balance.timeline() : null);
    }

    private PeakSource peakSource() {
        return meter.peakBytes() != null ? PeakSource.CGROUP : polled ? PeakSource.SAMPLES : PeakSource.PROCESSES;
    }

    private List<StepUse> allSteps() {
        Map<String, StepUse> byName = new LinkedHashMap<>();
        for (StepUse step : earlier == null ? List.<StepUse>of() : earlier.steps()) {
            byName.put(step.step(), withProcesses(step));
        }
        for (StepUse step : steps) {
            byName.put(step.step(), withProcesses(step));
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

    private StepUse withProcesses(StepUse step) {
        Ledger.StepTotal total = ledger.step(step.step());
        if (total == null) {
            return RecordShape.with(StepUse.class, step, "processes", 0L);
        }
        StepUse.Memory memory = step.memory();
        return new StepUse(
                step.step(),
                step.start(),
                step.end(),
                total.processes(),
                step.cpu().seconds() == null ? new StepUse.Cpu(total.cpuNanos() / 1e9) : step.cpu(),
                new StepUse.Memory(
                        memory.peakBytes() == null ? null : larger(memory.peakBytes(), total.peakRssBytes()),
                        memory.cgroupPeakBytes(),
                        total.peakRssBytes(),
                        memory.requestedBytes()),
                step.oomKills(),
                step.isFinal());
    }
}
