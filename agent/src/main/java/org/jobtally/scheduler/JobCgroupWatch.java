package org.jobtally.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.scheduler.discovery.JobObserver;
import org.jobtally.scheduler.discovery.JobPlace;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** One job's cgroup, from its making to its removal. It has a job while it is in use: Slurm leaves empty ones behind. */
final class JobCgroupWatch implements JobObserver {
    private static final Duration FIRST_EMPTY_CHECK = Duration.ofSeconds(2);
    private static final Duration LONGEST_EMPTY_CHECK = Duration.ofSeconds(64);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(250);
    private static final int MAX_PROCESSES_EXAMINED = 64;

    private enum Origin {
        /** Made while the agent listened. */
        NEW,
        /** Found by a listing, so a job in it began unseen. */
        FOUND,
        /** It has been seen empty, and its counters may hold an earlier job's use. */
        LEFT_OVER,
        REMOVED
    }

    final JobPlace place;
    final Cgroup cgroup;
    private final JobRegistry registry;
    private final NodeParts parts;
    private final JobReader reader;
    private final Set<StepDirectories> steps = new LinkedHashSet<>();
    private Origin origin;
    private @Nullable SchedulerJob job;
    private @Nullable Future<?> emptyCheck;
    private CompletableFuture<?> examining = CompletableFuture.completedFuture(null);

    JobCgroupWatch(JobPlace place, boolean isNew, JobRegistry registry, NodeParts parts) {
        this.place = place;
        this.registry = registry;
        this.parts = parts;
        origin = isNew ? Origin.NEW : Origin.FOUND;
        cgroup = parts.mounts().root().child(place.path());
        reader = parts.collector().newReader();
    }

    @Nullable
    SchedulerJob job() {
        return job;
    }

    /** Completes when it is known which job is in it, or the reader's deadline has passed. */
    CompletableFuture<?> examining() {
        return examining;
    }

    @Override
    public void changed() {
        if (job != null) {
            job.cgroupChanged();
        } else if (origin != Origin.REMOVED && examining.isDone() && !(place.isSlurm() && steps.isEmpty())) {
            openIfUsed();
        }
    }

    @Override
    public void stepChanged(StepDirectories step) {
        if (step.exists()) {
            steps.add(step);
        } else {
            steps.remove(step);
        }
        if (job == null) {
            changed();
        } else {
            job.stepChanged(step);
        }
    }

    @Override
    public void removed() {
        if (job == null && origin == Origin.NEW) {
            registry.missed(place);
        }
        release();
        origin = Origin.REMOVED;
        registry.forget(this);
    }

    /** Its steps have ended, and Slurm may not remove it. */
    void checkEmptySoon() {
        if (place.isSlurm()) {
            checkEmptyAfter(FIRST_EMPTY_CHECK);
        }
    }

    /** Lets go of its job, which has left it or is over. */
    void release() {
        SchedulerJob left = job;
        job = null;
        origin = Origin.LEFT_OVER;
        stopChecking();
        if (left != null) {
            left.leftCgroup();
        }
    }

    void stopChecking() {
        if (emptyCheck != null) {
            emptyCheck.cancel(false);
        }
    }

    private void openIfUsed() {
        String known = place.namedById() ? place.name() : registry.idOfSluid(place.name());
        if (known != null && origin == Origin.NEW && place.isSlurm()) {
            if (mayBeRemainsOf(known)) {
                stopChecking();
                emptyCheck = parts.after(LOOK_AGAIN, this::changed);
            } else {
                open(known, null);
                checkEmptyAfter(LONGEST_EMPTY_CHECK);
            }
            return;
        }
        // The step daemons first: they are the oldest, and their titles name the job.
        int[] pids = Stream.concat(
                        steps.stream()
                                .map(step -> cgroup.child(step.directoryName()).child("slurm")),
                        Stream.of(cgroup))
                .flatMapToInt(StepProcesses::anywhereIn)
                .limit(MAX_PROCESSES_EXAMINED)
                .toArray();
        if (pids.length == 0) {
            origin = origin == Origin.FOUND ? Origin.LEFT_OVER : origin;
        } else if (known != null && origin != Origin.FOUND) {
            open(known, null);
        } else {
            examine(known, pids);
        }
    }

    /**
     * Slurm removes a job's directories one hierarchy after another, and a late look can come upon the last when the first
     * has gone. Only a task shows that they are the next attempt's.
     */
    private boolean mayBeRemainsOf(String jobId) {
        return registry.wouldReplace(place, jobId, steps.iterator().next().name())
                && StepProcesses.anywhereIn(cgroup)
                        .limit(MAX_PROCESSES_EXAMINED)
                        .mapToObj(StepProcesses::alive)
                        .allMatch(process -> process == null || StepProcesses.isStepDaemon(process));
    }

    /** A directory that is named by its SLUID holds no job id, but its step daemons' titles do. */
    private void examine(@Nullable String known, int[] pids) {
        record Found(@Nullable String jobId, Instant start) {}
        examining = reader.read(() -> new Found(
                        known != null ? known : StepDaemonTitle.jobIdAmong(pids).orElse(null), oldestStart(pids)))
                .exceptionally(stuck -> new Found(known, Instant.now()))
                .thenAccept(found -> {
                    if (found.jobId() == null) {
                        var unused = parts.after(LOOK_AGAIN, this::changed);
                    } else if (origin != Origin.REMOVED) {
                        open(found.jobId(), origin == Origin.FOUND ? found.start() : null);
                    }
                });
        Log.ifFails("opening job " + place.name(), examining);
    }

    /** When the oldest of them began, or now if all are gone. It can hang. */
    static Instant oldestStart(int... pids) {
        long now = System.nanoTime();
        return Instant.now()
                .minusNanos(IntStream.of(pids)
                        .mapToObj(ProcFiles.SYSTEM::sample)
                        .filter(Objects::nonNull)
                        .mapToLong(ProcessSample::startNanos)
                        .map(start -> now - start)
                        .max()
                        .orElse(0));
    }

    private void open(String jobId, @Nullable Instant runningSince) {
        List<StepDirectories> used = steps.stream()
                .filter(step -> origin == Origin.NEW
                        || StepProcesses.anywhereIn(cgroup.child(step.directoryName()))
                                .findAny()
                                .isPresent())
                .toList();
        if (place.isSlurm() && used.isEmpty()) {
            return;
        }
        SchedulerJob opened =
                registry.jobFor(place, jobId, used.isEmpty() ? "" : used.get(0).name());
        job = opened;
        if (opened != null) {
            opened.enter(this, origin != Origin.LEFT_OVER, runningSince);
            used.forEach(opened::stepChanged);
        }
    }

    private void checkEmptyAfter(Duration delay) {
        stopChecking();
        emptyCheck = parts.after(delay, () -> {
            if (job != null && !job.hasRunningStep()) {
                if (StepProcesses.anywhereIn(cgroup).findAny().isEmpty()) {
                    release();
                } else {
                    checkEmptyAfter(delay.compareTo(LONGEST_EMPTY_CHECK) < 0 ? delay.multipliedBy(2) : delay);
                }
            }
        });
    }
}
