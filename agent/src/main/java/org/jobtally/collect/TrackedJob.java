package org.jobtally.collect;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jobtally.collect.placement.JobProcesses;
import org.jobtally.collect.placement.ProcessRef;
import org.jobtally.collect.placement.TrackedProcess;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessSink;
import org.jobtally.model.StepUse;
import org.jobtally.model.ledger.Ledger;
import org.jobtally.sensor.JobSensors;
import org.jobtally.sensor.Sensors;
import org.jobtally.sensor.gpu.GpuSensor;
import org.jspecify.annotations.Nullable;

/** One open job. The methods that return a future are for any thread; the others are for the kernel loop. */
public final class TrackedJob {
    private static final String GAP = "the agent was not listening for part of the job";

    final Account account;

    private final Collector collector;
    private final CollectorContext context;
    private final JobProcesses members;
    private final boolean inner;
    private final Sampler sampler;
    private final LiveReader live;
    private @Nullable GpuSensor gpus;
    private @Nullable Long finalSampleNanos;
    private @Nullable CompletableFuture<NodeRecord> ending;
    private boolean closed;
    private long factChanges;

    TrackedJob(Collector collector, JobFacts facts, @Nullable TrackedJob outer) {
        this.collector = collector;
        this.context = collector.context;
        this.account = new Account(
                facts,
                new Ledger(collector.settings.launchers()),
                context.wallClock().instant().truncatedTo(ChronoUnit.MICROS),
                context.nowNanos());
        this.inner = outer != null && !outer.closed;
        this.members =
                collector.attributor.open(account, outer != null && inner ? outer.members : null, context.newReader());
        this.sampler = new Sampler(collector, account);
        this.live = new LiveReader(collector, members, account);
    }

    public JobFacts facts() {
        return account.facts;
    }

    public void factsChanged() {
        factChanges++;
        if (gpus == null && !closed && account.facts.is(Fact.USES_GPUS)) {
            gpus = TrackedGpus.open(collector, this);
        }
    }

    /** Grows when a process comes or goes, a sample finds that the job has run, or more is known. It reads nothing. */
    public long revision() {
        return sampler.changes()
                + members.arrivals()
                + account.nextSeq
                + factChanges
                + (gpus == null ? 0 : gpus.readings());
    }

    public Instant start() {
        return account.start;
    }

    /** Moves the start back, for a job that ran before the agent saw it. Call it before any process is counted. */
    public void startedAt(Instant start) {
        Instant earliest = start.isBefore(account.start) ? start.truncatedTo(ChronoUnit.MICROS) : account.start;
        long earlierNanos = Duration.between(earliest, account.start).toNanos();
        account.startNanos -= earlierNanos;
        account.ledger.backdate(earlierNanos);
        account.start = earliest;
    }

    /**
     * Takes a process that was seen in the job's cgroup, the scheduler's helpers too. Its descendants follow, also those
     * forked in the last two seconds. A null step or task keeps what is known.
     */
    public void member(int pid, @Nullable String step, @Nullable Integer task) {
        if (!closed) {
            collector.attributor.member(members, pid, step, task);
            collector.settleSoon();
        }
    }

    /**
     * Takes a step's daemon, which may have exited up to 30 s ago, with all its descendants. Its tasks become the {@link
     * #leader} in the batch step, and else {@link #stepTask}s.
     */
    public void stepDaemon(int pid, String step) {
        if (!closed) {
            collector.attributor.stepDaemon(members, pid, step);
            collector.settleSoon();
        }
    }

    /** Calls back for each of the user's processes that exits. The figures are reused after the call. */
    public void onExit(Consumer<ProcessFigures> listener) {
        account.onExit = listener;
    }

    /** While the scheduler has the job suspended, its memory is nobody's waste. Say it again after {@link #resume}. */
    public void suspended(boolean suspended) {
        if (account.ledger.suspended(account.ageNanos(context.nowNanos()), suspended)) {
            factChanges++;
        }
    }

    /** Names a task hook's script: it and its children are not the user's commands. */
    public void hookProcess(int pid) {
        if (!closed) {
            collector.attributor.hook(members, pid);
            collector.settleSoon();
        }
    }

    /** Names a process whose wait status is the job's outcome, unless {@link #end} is given one. */
    public void leader(int pid) {
        account.leaders.add(pid);
    }

    /** Names a step's task, whose bad end is the job's where no {@link #leader} ended. */
    public void stepTask(int pid) {
        account.stepTasks.add(pid);
    }

    /** Once. The caller attaches the job's cgroup; they are read and closed from here. */
    public JobSensors openSensors(Sensors node) {
        return sampler.openSensors(node);
    }

    /** Sets what lists the job's cgroup and calls {@link #member}; it runs at each slow sample of a busy job. */
    public void members(Runnable refresh) {
        sampler.members(refresh);
    }

    public void steps(Supplier<List<StepUse>> supplier) {
        account.steps = supplier;
    }

    /** For a job with no memory cgroup, whose peak is the sum of its processes' peaks. */
    public void countForkedPagesOnce() {
        account.forkedPages = new ForkedPages(
                collector,
                () -> closed
                        ? null
                        : collector.attributor.processesOf(members).stream()
                                .map(process -> new ProcessRef(process).pid())
                                .collect(Collectors.toSet()));
    }

    public void sink(ProcessSink sink) {
        account.sink = sink;
    }

    public void sample() {
        sampler.sample();
        if (!collector.isListening() && !closed) {
            var unused = live.read();
        }
    }

    /** Reads the counters when the job's last process may have ended. If none ends later, they count as final. */
    public void finalSample() {
        finalSampleNanos = context.nowNanos();
        sample();
    }

    public void incomplete(String reason) {
        account.incomplete(reason);
    }

    /** Fixes the end time. Late records are still taken until {@link #end}. */
    public void stop() {
        if (account.stopNanos == null) {
            account.stopNanos = context.nowNanos();
        }
    }

    /** Fixes the end time at a moment in the past. */
    public void stopAt(Instant end) {
        long ageNanos = Math.max(0, Duration.between(account.start, end).toNanos());
        account.stopNanos = account.startNanos + Math.min(ageNanos, context.nowNanos() - account.startNanos);
    }

    /** Undoes {@link #stop}, for a job whose cgroup came back. */
    public void reopen() {
        account.stopNanos = null;
    }

    /** Goes on from where an earlier agent left this job. Throws {@link IllegalArgumentException} if it is damaged. */
    public void resume(Checkpoint checkpoint) {
        NodeRecord record = checkpoint.record();
        account.ledger = Ledger.restore(checkpoint.ledger(), collector.settings.launchers());
        account.startNanos = Math.min(
                checkpoint.startNanos(),
                context.nowNanos() - checkpoint.ledger().endNanos());
        account.start = record.start();
        account.nextSeq = checkpoint.nextSeq();
        account.helperCpuNanos = checkpoint.helperCpuNanos();
        account.lostBeforeResume = record.lostRecords();
        account.ambiguousRecords += record.ambiguousRecords();
        account.facts.fillFrom(record);
        record.incompleteReasons().stream()
                .filter(reason -> !Draft.restatesCount(reason))
                .forEach(this::incomplete);
        incomplete(GAP);
        account.earlier = record;
        suspended(false);
        factsChanged();
        if (gpus != null) {
            gpus.resume(record);
        }
    }

    /** The job so far, its running processes included. */
    public CompletableFuture<NodeRecord> snapshot(boolean timeline) {
        return onLoop(() -> refreshed().thenApply(fresh -> runningDraft(fresh)))
                .thenApplyAsync(draft -> withoutCpuEnergy(draft.toRecord(timeline)), context.views());
    }

    /** Reads the job for a scrape. Call it, and the supplier that it gives, on the loop. */
    public CompletableFuture<Supplier<LiveSnapshot>> glance() {
        sampler.glance();
        collector.attributor.settle();
        return live.refresh(sampler.changes()).thenApply(fresh -> () -> new LiveSnapshot(runningDraft(fresh)));
    }

    public CompletableFuture<Checkpoint> checkpoint() {
        return checkpoint(() -> {});
    }

    /** Runs {@code atCut} on the loop, when the sink has had exactly the rows that the checkpoint covers. */
    public CompletableFuture<Checkpoint> checkpoint(Runnable atCut) {
        return onLoop(() -> refreshed().thenCompose(fresh -> {
            collector.attributor.countEnded();
            Draft draft = runningDraft(fresh);
            Ledger exited = account.ledger.copy();
            atCut.run();
            long startNanos = account.startNanos;
            long nextSeq = account.nextSeq;
            long helperCpuNanos = account.helperCpuNanos;
            return CompletableFuture.supplyAsync(
                    () -> new Checkpoint(draft.toRecord(true), startNanos, nextSeq, helperCpuNanos, exited.save()),
                    context.views());
        }));
    }

    /** The user's running processes. Those of a job that has run since the last look are read afresh. */
    public CompletableFuture<List<LiveProcess>> liveProcesses() {
        return onLoop(() -> refreshed().thenApply(unused -> running(figures -> {})));
    }

    /** Takes half a second, to see what each task does. */
    public CompletableFuture<LiveTasks> liveTasks() {
        return onLoop(() -> readNow().thenCompose(wasFresh -> {
            CpuWindow window = new CpuWindow(context.nowNanos());
            running(window::subtract);
            account.cpuWindows.add(window);
            CompletableFuture<Boolean> due = new CompletableFuture<>();
            var unused = context.after(CpuWindow.NANOS, () -> due.complete(true));
            return due.thenCompose(now -> readNow())
                    .whenComplete((fresh, failure) -> account.cpuWindows.remove(window))
                    .thenApply(fresh -> new LiveTasks(
                            running(window::add),
                            wasFresh && fresh ? window.loads(context.nowNanos()) : null,
                            account.facts.get(Fact.NAME),
                            account.facts.requestedBytes,
                            stepLimitBytes()));
        }));
    }

    /** The record that {@link #end} would give now, with the job left open. */
    public CompletableFuture<NodeRecord> preview(@Nullable Outcome outcome) {
        return onLoop(() -> settled().thenApply(unused -> {
                    finalSample();
                    account.epilogNanos = account.ageNanos(context.nowNanos());
                    Draft draft = draft(true, outcome, false);
                    // The caller holds the cgroup, and whatever still runs would end with the job.
                    draft.peakFinal = draft.sensed.get(Figure.PEAK_BYTES) != null;
                    return draft;
                }))
                .thenApplyAsync(draft -> withoutCpuEnergy(draft.toRecord(true)), context.views());
    }

    /** Waits for the last records, counts what is still alive, and closes the job. Later calls give the same record. */
    public CompletableFuture<NodeRecord> end(@Nullable Outcome outcome) {
        return onLoop(() -> {
            if (ending == null) {
                stop();
                // On the loop, so that no full queue can cost a job its record.
                ending = settled().handle((unused, failure) -> close(outcome).toRecord(true));
            }
            return ending;
        });
    }

    void refreshMembers() {
        sampler.listMembers();
    }

    private Draft close(@Nullable Outcome outcome) {
        collector.attributor.decideFor(members);
        Draft draft = draft(true, outcome, true);
        closed = true;
        sampler.close();
        if (gpus != null) {
            gpus.close();
        }
        collector.attributor.close(members, inner);
        collector.closed(this);
        return draft;
    }

    /** An owner who could watch it grow would have a power meter on everyone's work. */
    static NodeRecord withoutCpuEnergy(NodeRecord record) {
        return record.withUsage(record.usage().with(Figure.CPU_ENERGY_JOULES, null));
    }

    private <T> CompletableFuture<T> onLoop(Supplier<CompletableFuture<T>> work) {
        return CompletableFuture.completedFuture(work).thenComposeAsync(Supplier::get, context.loop());
    }

    private CompletableFuture<Boolean> refreshed() {
        sampler.sampleUnlessFresh();
        collector.attributor.settle();
        return live.refresh(sampler.changes());
    }

    private CompletableFuture<Boolean> readNow() {
        sampler.sample();
        return refreshed();
    }

    /** @param uncounted also takes those that have ended and are not counted yet */
    private List<LiveProcess> running(Consumer<ProcessFigures> uncounted) {
        List<LiveProcess> running = new ArrayList<>();
        describeUncounted((process, figures) -> {
            if (!account.admit(process, figures)) {
                return;
            }
            uncounted.accept(figures);
            ProcessSample sample = process.sample();
            if (sample != null && figures.alive) {
                running.add(new LiveProcess(
                        figures.pid,
                        figures.ppid,
                        figures.step,
                        process.task(),
                        figures.command,
                        figures.script,
                        sample.rssBytes(),
                        Math.max(0, sample.rssBytes() - figures.borrowedRssBytes),
                        sample.vmBytes(),
                        figures.peakRssBytes,
                        figures.cpuNanos(),
                        gpus == null ? null : gpus.memoryBytesOf(figures.pid)));
            }
        });
        return running;
    }

    private Map<String, Long> stepLimitBytes() {
        Map<String, Long> limits = new HashMap<>();
        for (StepUse step : account.steps.get()) {
            Long bytes = step.memory().requestedBytes();
            if (bytes != null) {
                limits.put(step.step(), bytes);
            }
        }
        return limits;
    }

    /** Completes on the loop once no record of this job is on its way, or after two seconds. */
    private CompletableFuture<Boolean> settled() {
        CompletableFuture<?> gpusRead = gpus == null ? CompletableFuture.completedFuture(null) : gpus.sample();
        return new LastRecordsWait(collector, members, live, account)
                .start()
                .thenCombine(CompletableFuture.allOf(sampler.readsDone(), gpusRead), (settled, read) -> settled);
    }

    private void describeUncounted(BiConsumer<TrackedProcess, ProcessFigures> each) {
        collector.attributor.processesOf(members).forEach(process -> collector.attributor.describe(process, each));
    }

    private Draft runningDraft(boolean fresh) {
        Draft draft = draft(false, null, false);
        if (!fresh) {
            draft.incomplete("some running processes could not be read in time");
        }
        return draft;
    }

    /** @param last whether the running processes get rows too, since their exits will not be this job's */
    private Draft draft(boolean ended, @Nullable Outcome outcome, boolean last) {
        long elapsedNanos = account.ageNanos(context.nowNanos());
        List<StepUse> steps = List.copyOf(account.steps.get());
        account.foldSteps(steps);
        List<ProcessFigures> uncounted = new ArrayList<>();
        List<ProcessFigures> helpers = new ArrayList<>();
        List<ProcessSample> samples = new ArrayList<>();
        describeUncounted((process, figures) -> {
            if (!account.admit(process, figures)) {
                helpers.add(figures);
                return;
            }
            figures.elapsedNanos = Math.max(0, Math.min(figures.elapsedNanos, elapsedNanos - figures.startOffsetNanos));
            uncounted.add(figures);
            ProcessSample sample = process.sample();
            if (sample != null && figures.alive) {
                samples.add(sample);
            }
            if (last) {
                account.emit(figures);
            }
        });
        boolean anyAlive = uncounted.stream().anyMatch(figures -> figures.alive);
        Draft draft = new Draft(account, account.ledger.copy());
        draft.uncounted = uncounted;
        draft.samples = samples;
        draft.helperCpuNanos = account.helperCpuNanos
                + helpers.stream().mapToLong(ProcessFigures::cpuNanos).sum();
        draft.elapsedNanos = elapsedNanos;
        draft.ended = ended;
        draft.endAs(outcome, account.leaders, account.stepTasks);
        draft.polled = !collector.isListening();
        draft.sensed = sampler.usage();
        draft.peakFinal = ended
                && !anyAlive
                && draft.sensed.get(Figure.PEAK_BYTES) != null
                && finalSampleNanos != null
                && finalSampleNanos - account.startNanos >= account.lastProcessEndNanos;
        draft.threadsPerCore = collector.topology.threadsPerCore(account.facts.cpuset);
        draft.gpus = gpus == null ? null : gpus.figures(ended);
        draft.steps = steps;
        draft.earlier = account.earlier;
        return draft;
    }
}
