package org.jobtally.collect;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import org.jobtally.collect.placement.Attributor;
import org.jobtally.collect.placement.PlacedJob;
import org.jobtally.collect.placement.UnclaimedStep;
import org.jobtally.kernel.events.KernelEvents;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.netlink.TaskstatsRecord;
import org.jobtally.sensor.gpu.GpuMonitor;
import org.jspecify.annotations.Nullable;

/**
 * Turns the kernel's events into the accounts of the open jobs. It belongs to the kernel loop's thread. If nothing ever
 * calls {@link #listening}, it polls instead: a member counts with the last figures that {@code /proc} showed.
 */
public final class Collector implements KernelEvents {
    private static final long CLOSING_TICK_NANOS = 50_000_000;
    private static final long HOLDING_TICK_NANOS = 2_000_000_000;
    private static final long SWEEP_NANOS = 60_000_000_000L;
    private static final long SWEEP_AFTER_LOSS_NANOS = 2_000_000_000;
    private static final long MEMBERS_NANOS = 250_000_000;

    /** Totals since the start. {@code followed} is the number of processes being followed now. */
    public record Counters(long received, long lost, long ambiguous, long processEventsLost, int followed) {}

    final CollectorContext context;
    final CollectorSettings settings;
    final Attributor attributor;
    final CpuTopology topology;

    /** From the first GPU job on. */
    @Nullable
    GpuMonitor gpuMonitor;

    private final List<TrackedJob> jobs = new ArrayList<>();
    private final JobReader sweepReader;
    private final Runnable settleTask = this::settle;
    private final Runnable tickTask = this::tick;
    private Runnable hurryBatch = () -> {};
    private boolean listening;
    private boolean foldsThreads = true;
    private boolean caughtUp = true;
    private boolean batchHasEvents;
    private boolean batchDue;
    private boolean settlePending;
    private boolean tickPending;
    private long lastBatchNanos;
    private long nextSweepNanos;
    private long nextMembersNanos;
    private boolean membersWanted;
    private long receivedOnLoop;
    private long droppedOnLoop;
    private long untrackedBefore;
    private volatile long received;
    private volatile long lost;
    private volatile long ambiguous;
    private volatile long processEventsLost;
    private volatile int followed;

    public Collector(ScheduledExecutorService loop, CollectorSettings settings) {
        this(CollectorContext.ofThisNode(loop), settings);
    }

    public Collector(CollectorContext context, CollectorSettings settings) {
        this.context = context;
        this.settings = settings;
        this.attributor = new Attributor(settings.rules(), context.proc(), context.nanoClock());
        this.sweepReader = context.newReader();
        this.topology = new CpuTopology(context.cpuDirectory());
        this.nextSweepNanos = context.nowNanos() + SWEEP_NANOS;
        this.nextMembersNanos = context.nowNanos();
    }

    /** Opens a job that starts now. */
    public TrackedJob open(JobFacts facts) {
        return openWithin(null, facts);
    }

    /** Opens a job whose processes also count in the job around it. */
    public TrackedJob openWithin(@Nullable TrackedJob outer, JobFacts facts) {
        TrackedJob job = new TrackedJob(this, facts, outer);
        jobs.add(job);
        hurryBatch.run();
        if (!foldsThreads) {
            job.incomplete("this kernel gives neither thread groups nor process events, so threads count as processes");
        }
        return job;
    }

    /** The innermost job that a live process is known to belong to. */
    public @Nullable TrackedJob jobOf(int pid) {
        PlacedJob account = attributor.jobOf(pid);
        for (TrackedJob job : jobs) {
            if (job.account == account) {
                return job;
            }
        }
        return null;
    }

    /** A reader of its own for one job's reads of one kind, so that a hang stops no others. */
    public JobReader newReader() {
        return context.newReader();
    }

    /** The steps of the last 30 s that ran and ended in no job, oldest first; {@link TrackedJob#stepDaemon} takes one. */
    public List<UnclaimedStep> unclaimedSteps() {
        return attributor.unclaimedSteps();
    }

    public List<TrackedJob> jobs() {
        return List.copyOf(jobs);
    }

    /** For any thread. */
    public Counters counters() {
        return new Counters(received, lost, ambiguous, processEventsLost, followed);
    }

    @Override
    public void listening(int recordVersion, boolean processEvents) {
        boolean threadGroups = recordVersion >= TaskstatsRecord.THREAD_GROUP_VERSION;
        listening = true;
        foldsThreads = threadGroups || processEvents;
        attributor.listening(threadGroups, processEvents);
    }

    @Override
    public void fork(int parentTgid, int childPid, int childTgid, long nanos) {
        batchHasEvents = true;
        attributor.fork(parentTgid, childPid, childTgid, nanos);
    }

    @Override
    public void exec(int tgid, long nanos) {
        batchHasEvents = true;
        attributor.exec(tgid, nanos);
    }

    @Override
    public void exit(int pid, int tgid, long nanos) {
        batchHasEvents = true;
        attributor.exit(pid, tgid, nanos);
    }

    @Override
    public void taskstats(int cpu, TaskstatsRecord record) {
        batchHasEvents = true;
        receivedOnLoop++;
        attributor.record(cpu, record);
    }

    @Override
    public void recordsLost(int cpu, long count) {
        droppedOnLoop += count;
        for (TrackedJob job : jobs) {
            job.account.recordsDropped(cpu, count);
        }
        sweepSoon();
    }

    @Override
    public void processEventsLost(long count) {
        long total = processEventsLost + count;
        processEventsLost = total;
        attributor.eventsLost();
        for (TrackedJob job : jobs) {
            job.incomplete("fork events were lost, so some processes may be missing");
        }
        sweepSoon();
    }

    @Override
    public void batchEnd(boolean socketsEmpty) {
        caughtUp = socketsEmpty;
        batchDue = batchHasEvents;
        batchHasEvents = false;
        lastBatchNanos = context.nowNanos();
        endPass();
    }

    /** With no job, events matter only as the ancestry of the next one. */
    @Override
    public boolean canWait(Runnable hurry) {
        hurryBatch = hurry;
        return jobs.isEmpty();
    }

    boolean isListening() {
        return listening;
    }

    boolean isCaughtUp() {
        return caughtUp;
    }

    int jobCount() {
        return jobs.size();
    }

    void closed(TrackedJob job) {
        jobs.remove(job);
    }

    /** Settles once, after the round of members that is being reported. */
    void settleSoon() {
        if (!settlePending) {
            settlePending = true;
            context.loop().execute(settleTask);
        }
    }

    /** Keeps passes going while processes wait to be counted and the sockets are silent. */
    void tickIfWaiting() {
        boolean soon = attributor.isClosingAny() || membersWanted;
        if (!tickPending && (soon || attributor.holdsAny())) {
            tickPending = true;
            var unused = context.after(soon && !jobs.isEmpty() ? CLOSING_TICK_NANOS : HOLDING_TICK_NANOS, tickTask);
        }
    }

    /**
     * A pass with nothing read. The batch that follows a busy one brings the fork events of its last records, so no
     * timer may stand in for it, however late it is.
     */
    void passIfSilent() {
        if (caughtUp && !batchDue && context.nowNanos() - lastBatchNanos >= CLOSING_TICK_NANOS) {
            endPass();
        }
    }

    private void settle() {
        settlePending = false;
        attributor.settle();
    }

    private void tick() {
        tickPending = false;
        passIfSilent();
        tickIfWaiting();
    }

    private void endPass() {
        long nowNanos = context.nowNanos();
        attributor.endPass(caughtUp);
        membersWanted |= attributor.takeWantsMembers();
        if (membersWanted && nowNanos - nextMembersNanos >= 0) {
            membersWanted = false;
            nextMembersNanos = nowNanos + MEMBERS_NANOS;
            jobs().forEach(TrackedJob::refreshMembers);
        }
        if (caughtUp && nowNanos - nextSweepNanos >= 0) {
            nextSweepNanos = nowNanos + SWEEP_NANOS;
            attributor.sweep(sweepReader);
        }
        long untracked = attributor.untracked();
        if (untracked != untrackedBefore) {
            untrackedBefore = untracked;
            jobs.forEach(job -> job.incomplete("the node had more processes than can be followed"));
        }
        received = receivedOnLoop;
        lost = droppedOnLoop + untracked + attributor.skipped();
        ambiguous = attributor.ambiguous();
        followed = attributor.followed();
        tickIfWaiting();
    }

    private void sweepSoon() {
        long soon = context.nowNanos() + SWEEP_AFTER_LOSS_NANOS;
        nextSweepNanos = soon - nextSweepNanos < 0 ? soon : nextSweepNanos;
    }
}
