package org.jobtally.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobtally.collect.JobFacts;
import org.jobtally.collect.TrackedJob;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.StepUse;
import org.jobtally.report.Reports;
import org.jobtally.scheduler.hooks.HookVariables;
import org.jobtally.sensor.JobSensors;
import org.jobtally.server.http.Peer;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** One attempt of a job on this node, from its first cgroup to its stored record. */
final class SchedulerJob {
    /** How long a job that has left its cgroup waits for its next step or its epilog, if its prolog was heard. */
    private static final Duration WAIT_WITH_HOOKS = Duration.ofMinutes(10);

    private static final Duration WAIT_WITHOUT_HOOKS = Duration.ofSeconds(5);
    private static final int MAX_PROBED_PROCESSES = 4;
    private static final String TOO_LATE = "a step was over before the agent could list its processes";

    private final NodeParts parts;
    private final JobDescription description;
    private final TrackedJob tracked;
    private final boolean isSlurm;
    private final JobSensors sensors;
    private final StepHistory history = new StepHistory();
    private final EnvironmentProbe probe;
    private final Consumer<SchedulerJob> onFinish;
    private final CompletableFuture<StoredJob> stored = new CompletableFuture<>();
    private @Nullable JobCgroup cgroup;
    private @Nullable CompletableFuture<Void> startHooks;
    private @Nullable Future<?> waiting;
    private List<String> identities = List.of();
    private boolean hasTask;
    private boolean hadStep;
    private boolean hadBatch;
    private boolean hadExtern;
    private boolean knowsBatchScript;
    private boolean startHooksTimedOut;
    private boolean gaveSummary;
    private boolean finished;

    /** {@code unheardSince} is its start if it was running before it was found; its start hooks then do not run. */
    SchedulerJob(
            JobDescription description,
            JobCgroup first,
            @Nullable Instant unheardSince,
            NodeParts parts,
            Consumer<SchedulerJob> onFinish) {
        this.parts = parts;
        this.description = description;
        this.onFinish = onFinish;
        cgroup = first;
        isSlurm = first.place().isSlurm();
        probe = new EnvironmentProbe(parts, isSlurm ? facts().jobId : null, this::someProcesses, this::take);
        tracked = parts.collector().open(facts());
        if (unheardSince != null) {
            tracked.startedAt(unheardSince);
            startHooks = parts.startedAt().isAfter(unheardSince) ? CompletableFuture.completedFuture(null) : null;
        }
        sensors = tracked.openSensors(parts.sensors());
        tracked.members(() -> Optional.ofNullable(cgroup).ifPresent(JobCgroup::refresh));
        tracked.steps(this::steps);
        boolean resumed = parts.recorder().track(tracked, this::identities);
        if (unheardSince != null && !resumed) {
            tracked.incomplete("the job was already running when the agent found it");
        }
    }

    JobFacts facts() {
        return description.facts();
    }

    TrackedJob tracked() {
        return tracked;
    }

    CompletableFuture<StoredJob> stored() {
        return stored;
    }

    boolean isInCgroup() {
        return cgroup != null;
    }

    boolean hadBatch() {
        return hadBatch;
    }

    /** Whether a later cgroup of the same id may be this attempt's next step. */
    boolean awaitsNextStep() {
        return cgroup == null && !finished && !hadBatch && !hadExtern;
    }

    void continueIn(JobCgroup next) {
        stopWaiting();
        cgroup = next;
        tracked.reopen();
    }

    void describe(Consumer<JobDescription> change) {
        change.accept(description);
        tracked.factsChanged();
    }

    JobSensors sensors() {
        return sensors;
    }

    void stepStarted(Step step) {
        hadBatch |= step.isBatch();
        hadExtern |= step.isExtern();
    }

    void stepEnded(Step step) {
        StepUse use = step.close();
        if (use != null) {
            history.add(use);
        }
        if (!step.hasSeenProcess()) {
            tracked.incomplete(TOO_LATE);
        }
        hadStep = true;
    }

    void stepDaemonFound(int pid) {
        if (parts.cluster().known() == null) {
            parts.lookups().offer(() -> {
                parts.cluster().lookUp(ProcFiles.SYSTEM.environment(pid));
                parts.loop().executor().execute(() -> describe(JobDescription::derive));
            });
        }
    }

    void taskStarted(Step step, int pid) {
        if (step.isBatch() && !knowsBatchScript && step.wasStartedByDaemon(pid)) {
            knowsBatchScript = true;
            tracked.leader(pid);
        } else if (isSlurm && !knowsBatchScript && !step.isExtern()) {
            tracked.stepTask(pid);
        }
        hasTask = true;
        if (!step.isExtern()) {
            probe.search();
        }
        runStartHooksIfReady();
    }

    /** Completes on the loop when the task that runs that hook may begin. */
    CompletableFuture<Void> admitTask(Peer hook, Duration patience) {
        hasTask = true;
        describe(known -> known.fromOwner(hook.uid()));
        if (startHooksTimedOut) {
            return CompletableFuture.completedFuture(null);
        }
        return probe.lookAt(hook.pid())
                .thenComposeAsync(looked -> runStartHooks(), parts.loop().executor())
                .orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS)
                .handleAsync(
                        (done, late) -> {
                            startHooksTimedOut |= late != null;
                            return null;
                        },
                        parts.loop().executor());
    }

    /** The record as it would stand if the job ended now. It is given once, since the owner can ask at will. */
    @Nullable
    CompletableFuture<NodeRecord> previewOnce() {
        boolean first = !gaveSummary;
        gaveSummary = true;
        return first ? tracked.preview() : null;
    }

    /** The batch and extern steps last as long as their job. Any other may be followed by more. */
    void leftCgroup() {
        cgroup = null;
        sensors.detach();
        if (!hadStep) {
            tracked.incomplete(TOO_LATE);
        }
        if (finished) {
            return;
        }
        tracked.stop();
        if (!isSlurm || knowsBatchScript || (!description.heardProlog() && !awaitsNextStep())) {
            finish(null);
        } else {
            Duration wait = description.heardProlog() && awaitsNextStep() ? WAIT_WITH_HOOKS : WAIT_WITHOUT_HOOKS;
            waiting = parts.after(wait, () -> finish(null));
        }
    }

    /** {@code waitStatus} is the scheduler's word on the job, which counts where the batch script's end was not seen. */
    void finish(@Nullable Integer waitStatus) {
        if (finished) {
            return;
        }
        finished = true;
        stopWaiting();
        if (cgroup != null) {
            cgroup.refresh();
            cgroup.countersRead();
            cgroup.release();
        }
        probe.stop();
        describe(JobDescription::derive);
        CompletableFuture<Void> started = runStartHooks();
        var unused = parts.recorder()
                .finish(tracked, waitStatus == null || knowsBatchScript ? null : outcomeOf(waitStatus))
                .whenComplete((job, failure) -> {
                    if (failure != null) {
                        Log.warn("job " + facts().jobId + " has no record: " + failure);
                        stored.completeExceptionally(failure);
                        return;
                    }
                    stored.complete(job);
                    var unusedHooks = started.thenCompose(done -> parts.hooks()
                            .jobEnded(
                                    HookVariables.atEnd(job.record(), job.file()),
                                    () -> Reports.nodeSummary(job.record())));
                });
        onFinish.accept(this);
    }

    /** For the agent's exit: a job that only waits is ended, and a running one is left to its checkpoint. */
    void close() {
        probe.stop();
        if (cgroup == null) {
            finish(null);
        }
    }

    /** Those of its cgroup, or between two steps of its last one. */
    private List<String> identities() {
        if (cgroup != null) {
            identities = cgroup.identities();
        }
        return identities;
    }

    private Outcome outcomeOf(int waitStatus) {
        if ((waitStatus & 0x7f) != 0) {
            return Outcome.KILLED;
        }
        facts().exitCode = waitStatus >> 8;
        return waitStatus == 0 ? Outcome.COMPLETED : Outcome.FAILED;
    }

    private boolean take(EnvironmentProbe.Finding finding) {
        SlurmVariables variables = finding.variables();
        describe(known -> {
            known.fromOwner(finding.uid());
            if (variables != null) {
                known.fromEnvironment(variables);
            }
        });
        runStartHooksIfReady();
        return isSlurm ? description.hasEnvironment() : facts().uid != null;
    }

    private int[] someProcesses() {
        return cgroup == null
                ? new int[0]
                : cgroup.steps().stream()
                        .filter(step -> !step.isExtern())
                        // The batch script's variables describe the job, and another step's only that step.
                        .sorted(Comparator.comparing(step -> !step.isBatch()))
                        .flatMapToInt(step -> step.processes().ofUser())
                        .limit(MAX_PROBED_PROCESSES)
                        .toArray();
    }

    /** Slurm has set the cpuset by the time that it starts a task. */
    private void runStartHooksIfReady() {
        if (hasTask && facts().uid != null) {
            var unused = runStartHooks();
        }
    }

    private CompletableFuture<Void> runStartHooks() {
        if (startHooks == null) {
            startHooks = parts.hooks().jobStarted(description.forStartHooks());
        }
        return startHooks;
    }

    private List<StepUse> steps() {
        Stream<StepUse> live = cgroup == null
                ? Stream.empty()
                : cgroup.steps().stream().map(Step::use).filter(Objects::nonNull);
        return Stream.concat(history.steps(), live)
                .sorted(StepHistory.IN_ORDER_OF_START)
                .toList();
    }

    private void stopWaiting() {
        if (waiting != null) {
            waiting.cancel(false);
            waiting = null;
        }
    }
}
