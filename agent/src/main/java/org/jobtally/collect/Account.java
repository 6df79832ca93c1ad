package org.jobtally.collect;

import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jobtally.collect.naming.WorkflowRule;
import org.jobtally.collect.placement.PlacedJob;
import org.jobtally.collect.placement.TrackedProcess;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessExit;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessSink;
import org.jobtally.model.StepUse;
import org.jobtally.model.ledger.Ledger;
import org.jspecify.annotations.Nullable;

/** What one job has used and what was missed of it: the receiving end of attribution. */
final class Account implements PlacedJob {
    private static final long LEFTOVER_NANOS = 2_000_000_000L;

    /** Further reasons are left out; the job is incomplete all the same. */
    private static final int MAX_REASONS = 16;

    final JobFacts facts;
    final Leaders leaders = new Leaders();
    final Leaders stepTasks = new Leaders();
    final Set<String> incompleteReasons = new LinkedHashSet<>();
    /** One for each request for the job's tasks that is under way. */
    final List<CpuWindow> cpuWindows = new ArrayList<>(0);

    Ledger ledger;
    ProcessSink sink = process -> {};
    Consumer<ProcessFigures> onExit = process -> {};
    Consumer<ProcessFigures> toSensors = process -> {};
    Supplier<List<StepUse>> steps = List::of;

    /** The job's record from before the agent restarted. */
    @Nullable
    NodeRecord earlier;

    @Nullable
    ForkedPages forkedPages;

    Instant start;
    long startNanos;

    @Nullable
    Long stopNanos;

    long nextSeq;
    long helperCpuNanos;
    long lastProcessEndNanos;
    /** The job's age when its script's epilog had the counters read. */
    long epilogNanos = -1;

    long ambiguousRecords;
    long lostBeforeResume;
    boolean countedRoot;

    private final WorkflowRule rule = new WorkflowRule();
    private long droppedOnItsCpus;
    private long missingRecords;

    Account(JobFacts facts, Ledger ledger, Instant start, long startNanos) {
        this.facts = facts;
        this.ledger = ledger;
        this.start = start;
        this.startNanos = startNanos;
    }

    @Override
    public boolean couldOwn(long uid, int cpu, long processStartNanos) {
        return facts.uid != null && facts.uid == uid && runsOn(cpu) && processStartNanos - startNanos >= 0;
    }

    @Override
    public boolean ownsItsCpus() {
        return facts.isScheduled() && facts.cpuset != null;
    }

    @Override
    public void exited(TrackedProcess process, ProcessFigures figures) {
        if (!admit(process, figures)) {
            helperCpuNanos += figures.cpuNanos();
            return;
        }
        if (!wasKilledAsLeftover(figures)) {
            lastProcessEndNanos = Math.max(lastProcessEndNanos, figures.startOffsetNanos + figures.elapsedNanos);
        }
        for (int i = 0; i < cpuWindows.size(); i++) {
            cpuWindows.get(i).add(figures);
        }
        if (!ledger.hasRoomForStep()) {
            foldSteps(steps.get());
        }
        ledger.add(figures, figures.threadCpuNanos);
        if (figures.exited) {
            if (process.endAsTask(figures.startOffsetNanos, figures.startOffsetNanos + figures.elapsedNanos)
                    && !"extern".equals(figures.step)) {
                ("batch".equals(figures.step) ? leaders : stepTasks).add(figures.pid);
            }
            leaders.exited(figures);
            stepTasks.exited(figures);
            toSensors.accept(figures);
            onExit.accept(figures);
        }
        emit(figures);
    }

    /** Slurm kills what a script left in the background, and removes the cgroup at once. The epilog's reading holds it. */
    private boolean wasKilledAsLeftover(ProcessFigures figures) {
        return figures.signal() == ProcessExit.SIGKILL
                && epilogNanos >= Math.max(0, figures.startOffsetNanos)
                && figures.startOffsetNanos + figures.elapsedNanos <= epilogNanos + LEFTOVER_NANOS;
    }

    /** Once the scheduler adds up some steps as "other", that takes the processes of all that it does not list. */
    void foldSteps(List<StepUse> listed) {
        Set<String> names = Stream.concat(listed.stream(), earlier == null ? Stream.empty() : earlier.steps().stream())
                .map(StepUse::step)
                .collect(Collectors.toSet());
        if (names.contains(Ledger.OTHER_STEPS) || !ledger.hasRoomForStep()) {
            ledger.foldStepsBut(names);
        }
    }

    @Override
    public void tooManyProcesses() {
        incomplete("the job had more processes at once than can be followed");
    }

    @Override
    public void threadExited(long threadStartNanos, long endNanos, long cpuNanos) {
        ledger.addThread(threadStartNanos - startNanos, ageNanos(endNanos), cpuNanos);
    }

    @Override
    public void recordsMissing(int count) {
        missingRecords += count;
    }

    @Override
    public void stepAskedForMemory() {
        facts.set(Fact.SRUN_ASKS_MEMORY, true);
    }

    @Override
    public void ambiguous() {
        ambiguousRecords++;
    }

    /** Puts a process's start on the job's clock, and says whether it is the user's. The first such names the owner. */
    boolean admit(TrackedProcess process, ProcessFigures figures) {
        figures.startOffsetNanos -= startNanos;
        if (SchedulerHelpers.isHelper(facts, process, figures)) {
            return false;
        }
        if (facts.uid == null && figures.uid != 0) {
            facts.uid = figures.uid;
        }
        countedRoot |= figures.uid == 0;
        if (forkedPages != null) {
            figures.inheritedRssBytes = Math.max(figures.inheritedRssBytes, forkedPages.inheritedBytes(figures));
        }
        figures.script = rule.inPlaceOf(figures.script, facts.get(Fact.NAME), facts.get(Fact.COMMENT));
        if ("jobtally.jar".equals(figures.script)) {
            // A `jobtally run` within the job. As "java" it would take the waste of the command that it waits for.
            figures.command = "jobtally";
            figures.script = null;
        }
        return true;
    }

    /** The job's own time, which stands still once it has stopped. */
    long ageNanos(long nowNanos) {
        return (stopNanos != null ? stopNanos : nowNanos) - startNanos;
    }

    void emit(ProcessFigures figures) {
        figures.seq = nextSeq++;
        sink.accept(figures);
    }

    void recordsDropped(int cpu, long count) {
        droppedOnItsCpus += runsOn(cpu) ? count : 0;
    }

    /** Both counts tell of the same records: the kernel's includes other jobs' on these CPUs, ours needs fork events. */
    long lostRecords() {
        return lostBeforeResume + Math.max(droppedOnItsCpus, missingRecords);
    }

    void incomplete(String reason) {
        if (incompleteReasons.size() < MAX_REASONS) {
            incompleteReasons.add(reason);
        }
    }

    private boolean runsOn(int cpu) {
        return facts.cpuset == null || facts.cpuset.isEmpty() || facts.cpuset.get(cpu);
    }
}
