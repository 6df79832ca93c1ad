package org.jobtally.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jobtally.collect.TrackedJob;
import org.jobtally.collect.placement.UnclaimedStep;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.StepUse;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jobtally.sensor.JobSensors;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** A job's steps on this node, live and ended, and the reading of its counters when none of them runs. */
final class JobSteps {
    private static final String MISSED = "a step was over before the agent could read its cgroup";
    /** After a stall, the fork events and exit records of a missed step are still being read. */
    private static final Duration EXITS_WAIT = Duration.ofMillis(300);

    private static final int MAX_SEARCHES = 7;
    /** Ended steps that still take exit records. Older ones are final. */
    private static final int MAX_RECENT = 64;

    private static final int MAX_PROBED_PROCESSES = 4;

    final SchedulerJob job;
    final NodeParts parts;
    final JobSensors sensors;
    final JobReader reader;
    private final TrackedJob tracked;
    private final @Nullable Long nodeKillsAtStart = NodeMemory.oomKills();
    private final Map<String, Step> live = new LinkedHashMap<>();
    private final Deque<Step> recent = new ArrayDeque<>();
    private final StepHistory history = new StepHistory();
    private @Nullable Cgroup cgroup;
    private boolean hadTasks;

    JobSteps(SchedulerJob job, NodeParts parts) {
        this.job = job;
        this.parts = parts;
        tracked = job.tracked;
        sensors = tracked.openSensors(parts.sensors());
        reader = parts.collector().newReader();
        tracked.steps(this::uses);
        tracked.onExit(this::exited);
    }

    /** Another scheduler's job is one step with no name. */
    void enter(Cgroup next, boolean freshCounters, boolean hasSteps) {
        cgroup = next;
        sensors.attach(next, freshCounters);
        if (!hasSteps) {
            live.put(Step.WHOLE_JOB, new Step(Step.WHOLE_JOB, next, null, this));
            cgroupChanged();
        }
    }

    void cgroupChanged() {
        Step wholeJob = live.get(Step.WHOLE_JOB);
        if (wholeJob != null) {
            wholeJob.update();
        }
    }

    void changed(StepDirectories directories) {
        Step step = live.get(directories.name());
        if (step == null && cgroup != null && directories.exists()) {
            step = new Step(started(directories.name()), cgroup.child(directories.directoryName()), directories, this);
            live.put(step.name, step);
        }
        if (step != null) {
            step.update();
            tracked.suspended(live.values().stream().anyMatch(Step::isFrozen));
        }
        if (step != null && !directories.exists()) {
            ended(step);
            countersRead();
        }
    }

    void missed(String name) {
        ended(new Step(started(name), Cgroup.v1(Map.of()), null, this));
    }

    void leave() {
        List.copyOf(live.values()).forEach(this::ended);
        cgroup = null;
        sensors.detach();
        tracked.suspended(false);
    }

    void stopWatching() {
        live.values().forEach(Step::stopWatching);
    }

    void refresh() {
        live.values().forEach(Step::refresh);
    }

    void readLastTime() {
        refresh();
        countersRead();
    }

    /** A step's counters were read, because a process ended or a directory went. */
    void countersRead() {
        if (cgroup == null) {
            return;
        }
        boolean settled = live.values().stream().allMatch(Step::isSettled);
        tracked.sample();
        // Only a cgroup that is still there afterwards is known to have been read.
        if (settled && cgroup.identity("memory") != null) {
            tracked.finalSample();
        }
        if (settled) {
            job.stepsEnded();
        }
    }

    @Nullable
    Step named(String name) {
        return live.get(name);
    }

    /** Whether the kernel has killed any process on the node for memory since the job began. */
    boolean nodeHadKill() {
        return nodeKillsAtStart != null && !nodeKillsAtStart.equals(NodeMemory.oomKills());
    }

    boolean anyRunning() {
        return live.values().stream().anyMatch(Step::isRunning);
    }

    /** Whether any step but the extern one has begun. */
    boolean hadTasks() {
        return hadTasks;
    }

    /** The batch script's first: its variables describe the job, and another step's only that step. */
    int[] someProcesses() {
        return live.values().stream()
                .filter(step -> !step.isExtern())
                .sorted(Comparator.comparing(step -> !step.isBatch()))
                .flatMapToInt(step -> step.processes.ofUser())
                .limit(MAX_PROBED_PROCESSES)
                .toArray();
    }

    private String started(String name) {
        hadTasks |= !name.equals(StepDirectories.EXTERN);
        job.lifecycle.stepStarted(name);
        return name;
    }

    private void ended(Step step) {
        live.remove(step.name);
        step.close();
        if (step.name.equals(Step.WHOLE_JOB)) {
            return;
        }
        recent.addLast(step);
        if (recent.size() > MAX_RECENT) {
            history.add(recent.removeFirst().use());
        }
        if (!step.hasSeenProcess() && !step.isExtern()) {
            tracked.incomplete(MISSED);
            job.lifecycle.lookupStarted();
            var unused = parts.after(
                    EXITS_WAIT,
                    () -> Log.ifFails(
                            "finding a missed step",
                            job.learnOwner().whenComplete((asked, failure) -> findProcessesOf(step, MAX_SEARCHES))));
        }
    }

    private void findProcessesOf(Step step, int searches) {
        UnclaimedStep found = MissedSteps.choose(
                parts.collector().unclaimedSteps(), parts.slurm().slurmdPid(), job.facts().uid);
        if (found == null && searches > 1 && parts.slurm().slurmdPid() != 0) {
            var unused = parts.after(EXITS_WAIT, () -> findProcessesOf(step, searches - 1));
            return;
        }
        if (found != null) {
            Instant born = Instant.now().minusNanos(System.nanoTime() - found.startNanos());
            if (step.equals(recent.peekFirst())) {
                tracked.startedAt(born);
            }
            job.describe(known -> known.fromOwner(found.uid()));
            step.adopt(found.daemonPid(), born);
        }
        job.lifecycle.lookupSettled();
    }

    private void exited(ProcessFigures process) {
        Step step = live.get(Objects.requireNonNullElse(process.step, ""));
        for (var older = recent.descendingIterator(); step == null && older.hasNext(); ) {
            Step ended = older.next();
            step = ended.name.equals(process.step) ? ended : null;
        }
        if (step != null && process.exited) {
            step.exited(process);
        }
    }

    private List<StepUse> uses() {
        return history.with(
                recent.stream().map(Step::use),
                live.values().stream()
                        .filter(step -> !step.name.equals(Step.WHOLE_JOB))
                        .map(Step::use));
    }
}
