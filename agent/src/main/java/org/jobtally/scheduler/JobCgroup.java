package org.jobtally.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.scheduler.discovery.JobObserver;
import org.jobtally.scheduler.discovery.JobPlace;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jspecify.annotations.Nullable;

/** One job's cgroup, from its making to its removal. It has a job while it is in use: Slurm leaves empty ones behind. */
final class JobCgroup implements JobObserver, Step.Listener {
    /** How long a cgroup that outlives its step daemons may stay empty before its job is taken to have left it. */
    private static final Duration EMPTY_GRACE = Duration.ofSeconds(2);

    private static final Duration UNUSED_GRACE = Duration.ofSeconds(60);
    /** The collector places a process that started up to this long before its job was found. */
    private static final long MAX_UNHEARD_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final int MAX_PROCESSES_EXAMINED = 64;

    private final JobPlace place;
    private final Cgroup cgroup;
    private final JobRegistry registry;
    private final NodeParts parts;
    private final ExitWatches daemons;
    private final Set<StepDirectories> directories = new LinkedHashSet<>();
    private final Map<String, Step> steps = new LinkedHashMap<>();
    private final Map<String, String> identities = new LinkedHashMap<>();
    private final boolean isNew;
    /** Whether its counters hold nothing of an earlier job. */
    private boolean fresh = true;

    private @Nullable String jobId;
    private @Nullable SchedulerJob job;
    private @Nullable Future<?> emptyCheck;
    private boolean askingForId;
    private boolean hasFinalCounters;
    private boolean removed;

    JobCgroup(JobPlace place, boolean isNew, JobRegistry registry, NodeParts parts) {
        this.place = place;
        this.isNew = isNew;
        this.registry = registry;
        this.parts = parts;
        cgroup = parts.mounts().root().child(place.path());
        daemons = new ExitWatches(parts.loop(), () -> checkEmptyAfter(EMPTY_GRACE));
        jobId = place.namedById() ? place.name() : null;
    }

    JobPlace place() {
        return place;
    }

    Cgroup cgroup() {
        return cgroup;
    }

    @Nullable
    SchedulerJob job() {
        return job;
    }

    @Nullable
    Step step(String directoryName) {
        return steps.get(directoryName);
    }

    Collection<Step> steps() {
        return steps.values();
    }

    /** What tells its directories from later ones of the same names. One that has gone meanwhile is still named. */
    List<String> identities() {
        for (String controller : List.of("freezer", "cpuset", "memory", "cpuacct")) {
            Object identity = cgroup.identity(controller);
            if (identity != null) {
                identities.put(controller, identity.toString());
            }
        }
        return identities.values().stream().distinct().toList();
    }

    @Override
    public void changed() {
        SchedulerJob open = openJob();
        if (open == null) {
            return;
        }
        open.describe(description -> description.fromCgroup(cgroup));
        if (!place.isSlurm()) {
            steps.computeIfAbsent("", unused -> new Step(cgroup, null, open, parts.loop(), this))
                    .update();
        }
    }

    @Override
    public void stepChanged(StepDirectories step) {
        if (step.exists()) {
            directories.add(step);
        } else {
            directories.remove(step);
        }
        if (job == null) {
            changed();
        } else if (step.exists()) {
            follow(job, step);
        } else {
            Step gone = steps.remove(step.directoryName());
            if (gone != null) {
                job.stepEnded(gone);
                countersRead();
            }
        }
    }

    @Override
    public void removed() {
        removed = true;
        if (job == null && isNew && fresh) {
            registry.missed(place);
        }
        release();
        registry.forget(this);
    }

    @Override
    public void taskStarted(Step step, int pid) {
        hasFinalCounters = false;
        if (job != null) {
            job.describe(description -> description.fromCgroup(cgroup));
            job.taskStarted(step, pid);
        }
    }

    @Override
    public void stepDaemonFound(int pid) {
        daemons.add(pid);
        if (job != null) {
            job.stepDaemonFound(pid);
        }
    }

    @Override
    public void countersRead() {
        if (job == null || hasFinalCounters) {
            return;
        }
        boolean settled = steps.values().stream().allMatch(Step::isSettled);
        job.tracked().sample();
        // Only a cgroup that is still there afterwards is known to have been read.
        if (settled && cgroup.identity("memory") != null) {
            hasFinalCounters = true;
            job.tracked().finalSample();
        }
    }

    /** The slow sample. On cgroup v2 a change of CPUs made higher up comes with no event. */
    void refresh() {
        if (job != null) {
            job.describe(description -> description.fromCgroup(cgroup));
            List.copyOf(steps.values()).forEach(Step::refresh);
        }
    }

    /** Lets go of its job, which has left it or is over. */
    void release() {
        SchedulerJob left = job;
        close();
        if (left != null) {
            steps.values().forEach(left::stepEnded);
            steps.clear();
            job = null;
            fresh = false;
            left.leftCgroup();
        }
    }

    /** Stops watching, and leaves the job as it is. */
    void close() {
        daemons.close();
        steps.values().forEach(Step::close);
        if (emptyCheck != null) {
            emptyCheck.cancel(false);
        }
    }

    private void follow(SchedulerJob open, StepDirectories step) {
        steps.computeIfAbsent(step.directoryName(), name -> {
                    Step made = new Step(cgroup.child(name), step, open, parts.loop(), this);
                    hasFinalCounters = false;
                    open.stepStarted(made);
                    return made;
                })
                .update();
    }

    private @Nullable SchedulerJob openJob() {
        if (job != null || removed) {
            return job;
        }
        int[] pids =
                StepProcesses.anywhereIn(cgroup).limit(MAX_PROCESSES_EXAMINED).toArray();
        if (pids.length == 0 && !(isNew && fresh && place.isSlurm())) {
            fresh &= isNew;
            return null;
        }
        jobId = jobId != null ? jobId : registry.idOfSluid(place.name());
        if (jobId == null) {
            askForId(pids);
            return null;
        }
        SchedulerJob opened = registry.jobFor(this, jobId, unheardSince(pids));
        job = opened;
        if (opened != null) {
            opened.sensors().attach(cgroup, fresh);
            for (StepDirectories step : List.copyOf(directories)) {
                boolean leftOver = !(isNew && fresh)
                        && StepProcesses.anywhereIn(cgroup.child(step.directoryName()))
                                .findAny()
                                .isEmpty();
                if (!leftOver) {
                    follow(opened, step);
                }
            }
            if (pids.length == 0) {
                checkEmptyAfter(UNUSED_GRACE);
            }
        }
        return opened;
    }

    /** When the job began, if some of it went unheard. */
    private @Nullable Instant unheardSince(int[] pids) {
        Instant found = Instant.now();
        long now = System.nanoTime();
        List<ProcessSample> processes = IntStream.of(pids)
                .mapToObj(ProcFiles.SYSTEM::sample)
                .filter(Objects::nonNull)
                .toList();
        boolean late = isNew
                ? place.isSlurm()
                        && processes.stream()
                                .anyMatch(
                                        process -> process.uid() != 0 && now - process.startNanos() > MAX_UNHEARD_NANOS)
                : fresh;
        OptionalLong ageNanos = processes.stream()
                .mapToLong(process -> now - process.startNanos())
                .max();
        return late ? found.minusNanos(ageNanos.orElse(0)) : null;
    }

    /** A directory that is named by its SLUID holds no job id, but its step daemons' titles do. */
    private void askForId(int[] pids) {
        if (askingForId || pids.length == 0) {
            return;
        }
        askingForId = true;
        var unused = parts.lookups()
                .call(() -> StepDaemonTitle.jobIdAmong(pids))
                .whenCompleteAsync(
                        (found, failure) -> {
                            askingForId = false;
                            if (failure == null && found.isPresent()) {
                                jobId = found.get();
                                changed();
                            } else if (!removed) {
                                var unusedRetry = parts.after(Duration.ofMillis(250), this::changed);
                            }
                        },
                        parts.loop().executor());
    }

    private void checkEmptyAfter(Duration grace) {
        if (emptyCheck != null) {
            emptyCheck.cancel(false);
        }
        emptyCheck = parts.after(grace, () -> {
            if (StepProcesses.anywhereIn(cgroup).findAny().isEmpty()) {
                release();
            } else if (daemons.isEmpty()) {
                checkEmptyAfter(UNUSED_GRACE);
            }
        });
    }
}
