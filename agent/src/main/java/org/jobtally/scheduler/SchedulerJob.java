package org.jobtally.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobtally.collect.JobFacts;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.scheduler.JobLifecycle.State;
import org.jobtally.scheduler.JobLifecycle.Termination;
import org.jobtally.scheduler.SlurmVariables.ArrayClaim;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jobtally.scheduler.hooks.HookVariables;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** One attempt of a job on this node. It feeds its {@link JobLifecycle}, and does what that decides. */
final class SchedulerJob implements JobLifecycle.Actions {
    /** A large job's nodes spread their questions, so that the controller gets 100 a second from them at most. */
    private static final long SPREAD_MILLIS_A_NODE = 10;
    /** For the environment, before the controller is asked in its place. */
    private static final Duration ENVIRONMENT_WAIT = Duration.ofSeconds(1);

    final JobLifecycle lifecycle = new JobLifecycle(this);
    final TrackedJob tracked;
    final JobSteps steps;
    final JobDescription description;
    final CompletableFuture<NodeRecord> stored = new CompletableFuture<>();
    private final NodeParts parts;
    private final EnvironmentProbe probe;
    private final Consumer<SchedulerJob> onEnd;
    private final Map<String, String> identities = new LinkedHashMap<>();
    private @Nullable JobCgroupWatch watch;
    private @Nullable Future<?> timer;
    private @Nullable Future<?> detailsTimer;
    private @Nullable CompletableFuture<Void> startHooks;
    private @Nullable CompletableFuture<Void> admission;
    private CompletableFuture<Void> answer = CompletableFuture.completedFuture(null);
    private CompletableFuture<Void> arrayCheck = CompletableFuture.completedFuture(null);
    private boolean recorded;
    private boolean gaveSummary;
    private boolean explainedSignal;

    /** Call {@link #enter}, {@link #restore} or {@link #stepMissed} next. */
    SchedulerJob(JobDescription description, NodeParts parts, Consumer<SchedulerJob> onEnd) {
        this.parts = parts;
        this.description = description;
        this.onEnd = onEnd;
        tracked = parts.collector().open(facts());
        steps = new JobSteps(this, parts);
        probe = new EnvironmentProbe(
                parts, description.isSlurm() ? facts().jobId : null, steps::someProcesses, this::take);
        tracked.members(() -> {
            // On cgroup v2 a change of CPUs made higher up comes with no event.
            readLimits();
            steps.refresh();
        });
    }

    JobFacts facts() {
        return description.facts();
    }

    void describe(Consumer<JobDescription> change) {
        change.accept(description);
        tracked.factsChanged();
    }

    /** {@code runningSince} is its start if it was running before it was found; its start hooks then do not run. */
    void enter(JobCgroupWatch next, boolean freshCounters, @Nullable Instant runningSince) {
        watch = next;
        identities.clear();
        tracked.reopen();
        readLimits();
        if (runningSince != null && !recorded) {
            tracked.startedAt(runningSince);
            startHooks = parts.startedAt().isAfter(runningSince) ? CompletableFuture.completedFuture(null) : null;
            boolean resumed = startRecording();
            describe(known -> known.foundRunning(resumed));
            if (!resumed) {
                tracked.incomplete(Step.ALREADY_RUNNING);
            }
        }
        startRecording();
        steps.enter(next.cgroup, freshCounters, description.isSlurm());
    }

    /** Takes up a job that an earlier agent left, and that has no step to keep its cgroup. */
    void restore(NodeRecord saved, List<String> savedIdentities) {
        savedIdentities.forEach(identity -> identities.put(identity, identity));
        startHooks = CompletableFuture.completedFuture(null);
        startRecording();
        description.fromRecord(saved);
        saved.steps().stream().filter(step -> step.end() != null).forEach(step -> lifecycle.stepStarted(step.step()));
        tracked.stopAt(saved.sampledAt());
        lifecycle.cgroupGone();
    }

    void cgroupChanged() {
        readLimits();
        steps.cgroupChanged();
    }

    void stepChanged(StepDirectories step) {
        if (step.exists()) {
            parts.missedSteps().followed(facts().jobId, step.name());
        }
        steps.changed(step);
    }

    /** A step whose cgroup was never seen. */
    void stepMissed(String name) {
        startRecording();
        tracked.reopen();
        steps.missed(name);
        if (watch == null) {
            leftCgroup();
        }
    }

    /** Completes on the loop, once the owner is known or the controller has been asked. */
    CompletableFuture<Void> learnOwner() {
        if (facts().uid != null) {
            return CompletableFuture.completedFuture(null);
        }
        askController();
        return answer;
    }

    boolean hasRunningStep() {
        return steps.anyRunning();
    }

    void stepsEnded() {
        if (watch != null) {
            watch.checkEmptySoon();
        }
    }

    void taskStarted(Step step) {
        readLimits();
        description.taskStarted();
        if (!step.isExtern()) {
            probe.search();
        }
        if (detailsTimer == null && !step.isExtern()) {
            detailsTimer = parts.after(
                    ENVIRONMENT_WAIT,
                    () -> Log.ifFails("asking about a job", arrayCheck.thenRun(this::askIfAnythingLacks)));
        }
        // Slurm has set the cpuset by the time that it starts a task.
        startHooksIfOwnerKnown();
    }

    /** Completes when the task that runs that prolog may begin. All of the job's tasks share the first one's wait. */
    CompletableFuture<Void> admitTask(int hookPid, long uid, Duration longestWait) {
        describe(known -> known.fromOwner(uid));
        if (admission == null) {
            admission = probe.lookAt(hookPid)
                    .thenCompose(looked -> runStartHooks())
                    .completeOnTimeout(null, longestWait.toMillis(), TimeUnit.MILLISECONDS);
        }
        return admission;
    }

    /** While the script's epilog holds the job, the controller can still tell a cancel from a SIGCONT. */
    CompletableFuture<Void> explainSignal() {
        if (lifecycle.termination() == Termination.CERTAIN && !explainedSignal) {
            explainedSignal = true;
            askController();
        }
        return answer;
    }

    /** The record as it would stand if the job ended now. It is given once, since the owner can ask at will. */
    CompletableFuture<Optional<NodeRecord>> previewOnce() {
        if (gaveSummary) {
            return CompletableFuture.completedFuture(Optional.empty());
        }
        gaveSummary = true;
        return tracked.preview(lifecycle.outcome())
                .thenCompose(record -> parts.store().checkpoint(tracked).thenApply(saved -> Optional.of(record)));
    }

    void leftCgroup() {
        watch = null;
        steps.leave();
        tracked.stop();
        if (description.isSlurm()) {
            lifecycle.cgroupGone();
        } else {
            lifecycle.endNow();
        }
    }

    void agentStopping() {
        stopTimers();
        steps.stopWatching();
        lifecycle.agentStopping();
    }

    @Override
    public void setTimer(Duration delay) {
        Integer nodes = lifecycle.state() == State.BETWEEN_STEPS ? facts().get(Fact.NODE_COUNT) : null;
        long spread = Math.min(nodes == null ? 0 : nodes * SPREAD_MILLIS_A_NODE, JobLifecycle.LONGEST_POLL.toMillis());
        cancel(timer);
        timer = parts.after(delay.plusMillis(ThreadLocalRandom.current().nextLong(spread + 1)), lifecycle::timerFired);
    }

    @Override
    public void askController() {
        if (answer.isDone()) {
            lifecycle.controllerAsked();
            SlurmController controller = parts.slurm().controller;
            boolean countTasks = !description.hasEnvironment();
            answer = (lifecycle.termination() == Termination.NONE
                            ? controller.status(facts().jobId, countTasks)
                            : controller.ending(facts().jobId, countTasks))
                    .thenAcceptAsync(this::answered, parts.loop().executor());
            Log.ifFails("asking about job " + facts().jobId, answer);
        }
    }

    @Override
    public boolean lacksDetails() {
        return description.isSlurm() && steps.hadTasks() && (!description.hasEnvironment() || description.lacksRule());
    }

    @Override
    public int attempt() {
        return facts().attempt;
    }

    @Override
    public void end(@Nullable Outcome outcome, @Nullable Integer exitCode) {
        stopTimers();
        if (watch != null) {
            steps.readLastTime();
            watch.release();
        }
        facts().exitCode = exitCode;
        describe(JobDescription::derive);
        CompletableFuture<Void> started = runStartHooks();
        CompletableFuture<Void> hooksOver = parts.store()
                .finish(tracked, outcome)
                .whenComplete((job, failure) -> {
                    if (failure != null) {
                        stored.completeExceptionally(failure);
                    } else {
                        stored.complete(job.record());
                    }
                })
                .thenCombine(started, (job, done) -> job)
                .thenCompose(
                        job -> parts.hooks().jobEnded(HookVariables.atEnd(job.record(), job.file()), job.summary()));
        parts.hooks().expectEnd(facts().jobId, hooksOver);
        Log.ifFails("storing job " + facts().jobId, hooksOver);
        onEnd.accept(this);
    }

    private void answered(Optional<JobStatus> status) {
        if (lifecycle.state() != State.ENDED) {
            JobStatus own = status.map(description::fromController).orElse(null);
            tracked.factsChanged();
            lifecycle.controllerAnswered(own);
        }
    }

    /** Only the controller knows of --exclusive, and before 23.02 the time limit. One node asks, and not for the briefest jobs. */
    private void askIfAnythingLacks() {
        boolean leads = lifecycle.hadBatchStep() || Objects.equals(facts().get(Fact.NODE_COUNT), 1);
        boolean inDoubt = description.isSlurm() && (!description.knowsTimeLimit() || description.mayBeExclusive());
        if (lifecycle.state() != State.ENDED && (lacksDetails() || (leads && inDoubt))) {
            askController();
        }
    }

    private void checkArray(ArrayClaim claim) {
        String jobId = facts().jobId;
        lifecycle.lookupStarted();
        arrayCheck = parts.slurm()
                .controller
                .checkArray(jobId, claim)
                .thenAcceptAsync(
                        answer -> {
                            answer.ifPresent(status -> describe(known -> {
                                if (status.isOf(jobId)) {
                                    known.fromController(status);
                                } else {
                                    known.fromSameSubmission(status);
                                }
                            }));
                            lifecycle.lookupSettled();
                        },
                        parts.loop().executor());
        Log.ifFails("checking the array of job " + jobId, arrayCheck);
    }

    /** Says whether an earlier agent's checkpoint was taken up. */
    private boolean startRecording() {
        boolean first = !recorded;
        recorded = true;
        return first && parts.store().track(tracked, this::identities);
    }

    /** What tells its cgroup, or between steps its last one, from a later one of the same name. */
    private List<String> identities() {
        for (String controller : List.of("freezer", "cpuset", "memory", "cpuacct")) {
            Object identity = watch == null ? null : watch.cgroup.identity(controller);
            if (identity != null) {
                identities.put(controller, identity.toString());
            }
        }
        return identities.values().stream().distinct().toList();
    }

    private void readLimits() {
        if (watch != null) {
            if (watch.place.isSlice()) {
                description.fromScopes(watch.cgroup);
            } else {
                description.fromCgroup(watch.cgroup);
            }
            tracked.factsChanged();
        }
    }

    private boolean take(EnvironmentProbe.Finding finding) {
        SlurmVariables variables = finding.variables();
        describe(known -> known.fromOwner(finding.uid()));
        if (variables != null) {
            describe(known -> known.fromEnvironment(variables));
            Stream.ofNullable(variables.arrayClaim()).forEach(this::checkArray);
        }
        startHooksIfOwnerKnown();
        return description.isSlurm() ? description.hasEnvironment() : facts().uid != null;
    }

    private void startHooksIfOwnerKnown() {
        if (facts().uid != null) {
            Log.ifFails("running start hooks", runStartHooks());
        }
    }

    private CompletableFuture<Void> runStartHooks() {
        if (startHooks == null) {
            startHooks = parts.hooks().jobStarted(description.forStartHooks());
        }
        return startHooks;
    }

    private void stopTimers() {
        probe.stop();
        cancel(timer);
        cancel(detailsTimer);
    }

    private static void cancel(@Nullable Future<?> task) {
        if (task != null) {
            task.cancel(false);
        }
    }
}
