package org.jobtally.scheduler;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.collect.JobFacts;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.scheduler.JobLifecycle.State;
import org.jobtally.scheduler.discovery.JobObserver;
import org.jobtally.scheduler.discovery.JobPlace;
import org.jobtally.scheduler.discovery.Layout;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The scheduler's jobs on this node. It decides whether a step begins an attempt or continues one. */
final class JobRegistry implements JobObserver.Source {
    /** Past it, a job has no record and is counted. */
    static final int MAX_JOBS = 4096;

    private static final int MAX_REMEMBERED = 1024;
    private static final int MAX_AWAITING_EPILOG = 32;
    /** A step daemon's socket, which gives its job a record after all, goes about when its cgroup does. */
    private static final Duration SOCKET_WAIT = Duration.ofSeconds(1);

    /** An attempt that has ended. One with a batch step is followed by the next attempt, never by more of itself. */
    private record Ended(@Nullable Long uid, int attempt, boolean hadBatch) {}

    /** The job and step in whose cgroup a process is. */
    record Location(SchedulerJob job, Step step) {}

    private final NodeParts parts;
    private final Map<String, JobCgroupWatch> cgroupsByPath = new HashMap<>();
    private final Map<String, SchedulerJob> jobs = new HashMap<>();
    private final Recent<SlurmVariables> prologs = new Recent<>(MAX_REMEMBERED);
    private final Recent<String> idsBySluid = new Recent<>(MAX_REMEMBERED);
    private final Recent<Ended> ended = new Recent<>(MAX_REMEMBERED);
    private final Recent<CompletableFuture<NodeRecord>> awaitingEpilog = new Recent<>(MAX_AWAITING_EPILOG);
    private final Recent<Boolean> accountedFor = new Recent<>(MAX_REMEMBERED);
    private final AtomicLong missed = new AtomicLong();

    JobRegistry(NodeParts parts) {
        this.parts = parts;
    }

    @Override
    public JobObserver found(JobPlace place, boolean isNew) {
        if (place.isSlurm()) {
            parts.slurm().lookForSlurmd();
        }
        JobCgroupWatch cgroup = new JobCgroupWatch(place, isNew, this, parts);
        cgroupsByPath.put(place.path(), cgroup);
        return cgroup;
    }

    @Override
    public void missed(JobPlace place) {
        var unused = parts.after(SOCKET_WAIT, () -> {
            // Each hierarchy tells of the same job.
            if (accountedFor.get(key(place.scheduler(), place.name())) == null) {
                accountedFor.put(key(place.scheduler(), place.name()), true);
                missed.incrementAndGet();
                Log.error("job " + place.name() + " has no record: it was not followed while it ran");
            }
        });
    }

    @Override
    public void stepSocket(String jobId, String step, boolean made) {
        if (made) {
            parts.missedSteps().socketMade(jobId, step);
        } else if (parts.missedSteps().socketRemoved(jobId, step)) {
            SchedulerJob open = jobs.get(key(Layout.SLURM, jobId));
            // The steps of a job that was missed whole end in any order.
            boolean continues = open != null && open.lifecycle.state() != State.BETWEEN_STEPS;
            SchedulerJob job = continues ? open : jobFor(JobPlace.unseen(jobId), jobId, step);
            if (job != null) {
                job.stepMissed(step);
            }
        }
    }

    /** Jobs that have no record because they came and went unseen. From any thread. */
    long missedJobs() {
        return missed.get();
    }

    void forget(JobCgroupWatch cgroup) {
        cgroupsByPath.remove(cgroup.place.path(), cgroup);
    }

    @Nullable
    String idOfSluid(String sluid) {
        return idsBySluid.get(sluid);
    }

    /** Before the first discovery: notes an earlier agent's job, and reopens it if it may be between two steps. */
    void restore(NodeRecord saved, List<String> identities) {
        String sluid = saved.details().get(Fact.SLUID);
        if (sluid != null) {
            idsBySluid.put(sluid, saved.jobId());
        }
        boolean mayPause = Layout.SLURM.equals(saved.details().scheduler())
                && !saved.steps().isEmpty()
                && saved.steps().stream().noneMatch(step -> StepDirectories.lastsWholeJob(step.step()));
        SchedulerJob job = mayPause ? jobFor(JobPlace.unseen(saved.jobId()), saved.jobId(), "") : null;
        if (job != null) {
            job.restore(saved, identities);
        }
    }

    /** Completes when the cgroups that have been found have their jobs. */
    CompletableFuture<Void> examined() {
        return CompletableFuture.allOf(
                cgroupsByPath.values().stream().map(JobCgroupWatch::examining).toArray(CompletableFuture<?>[]::new));
    }

    /** Whether a cgroup with that first step would end an attempt of its owner's that is still open. */
    boolean wouldReplace(JobPlace place, String jobId, String step) {
        SchedulerJob open = openAttempt(place, jobId);
        return open != null && !open.lifecycle.continuesWith(step);
    }

    /** The job that a cgroup with that first step belongs to, or null if the node has too many. */
    @Nullable
    SchedulerJob jobFor(JobPlace place, String jobId, String step) {
        SchedulerJob open = openAttempt(place, jobId);
        if (open != null && open.lifecycle.continuesWith(step)) {
            return open;
        }
        String key = key(place.scheduler(), jobId);
        SchedulerJob earlier = jobs.get(key);
        if (earlier != null) {
            earlier.lifecycle.endNow();
        }
        if (jobs.size() >= MAX_JOBS) {
            missed(place);
            return null;
        }
        Ended last = ended.get(key);
        last = last != null && mayBeSameOwner(last.uid(), place.uid()) ? last : null;
        // A guess, until the prolog or the job's environment says.
        int attempt = last == null ? 0 : last.attempt() + (last.hadBatch() || earlier != null ? 1 : 0);
        SchedulerJob job = new SchedulerJob(
                new JobDescription(place, jobId, attempt, parts, parts.slurm()::limitPercent), parts, this::ended);
        SlurmVariables prolog = prologs.remove(key);
        if (prolog != null && mayBeSameOwner(prolog.uid(), place.uid())) {
            job.describe(description -> description.fromProlog(prolog));
            job.lifecycle.prolog();
        } else if (last != null
                && attempt == last.attempt()
                && !StepDirectories.lastsWholeJob(step)
                && !step.equals("0")) {
            job.tracked.incomplete("earlier steps of the job on this node may be in another record");
        }
        jobs.put(key, job);
        awaitingEpilog.remove(key);
        accountedFor.put(key, true);
        accountedFor.put(key(place.scheduler(), place.name()), true);
        return job;
    }

    /** A prolog usually comes before its job's cgroup, but inside it with {@code PrologFlags=RunInJob}. */
    void prolog(String jobId, SlurmVariables variables) {
        String key = key(Layout.SLURM, jobId);
        parts.cluster().setByProlog(variables.cluster());
        String sluid = variables.sluid();
        if (sluid != null) {
            idsBySluid.put(sluid, jobId);
        }
        SchedulerJob job = jobs.get(key);
        if (job != null && job.lifecycle.state() == State.RUNNING && mayBeSameOwner(job.facts().uid, variables.uid())) {
            job.describe(description -> description.fromProlog(variables));
            job.lifecycle.prolog();
            return;
        }
        if (job != null) {
            job.lifecycle.endNow();
        }
        awaitingEpilog.remove(key);
        prologs.put(key, variables);
    }

    /** Ends the job if it is still open. Null if it is not in memory: it had no step here, or ended long ago. */
    @Nullable
    CompletableFuture<NodeRecord> epilog(String jobId, SlurmVariables variables, int callerPid) {
        String key = key(Layout.SLURM, jobId);
        prologs.remove(key);
        SchedulerJob job = jobs.get(key);
        if (job == null || !mayBeSameOwner(job.facts().uid, variables.uid())) {
            return awaitingEpilog.remove(key);
        }
        job.describe(description -> description.fromOwner(variables.uid()));
        // With PrologFlags=RunInJob the epilog runs inside the job, and is told 0 whatever happened.
        Integer status = variables.waitStatus();
        job.lifecycle.epilog(status != null && status == 0 && locate(callerPid) != null ? null : status);
        return job.stored;
    }

    @Nullable
    Location locate(int pid) {
        Cgroup own = parts.mounts().cgroupOf(pid);
        for (Path directory : own == null ? List.<Path>of() : own.directories()) {
            for (Path root : parts.mounts().root().directories()) {
                Location location = directory.startsWith(root) ? locate(root.relativize(directory)) : null;
                if (location != null) {
                    return location;
                }
            }
        }
        return null;
    }

    void close() {
        cgroupsByPath.values().forEach(JobCgroupWatch::stopChecking);
        List.copyOf(jobs.values()).forEach(SchedulerJob::agentStopping);
    }

    /** Null too if another user had that id. */
    private @Nullable SchedulerJob openAttempt(JobPlace place, String jobId) {
        SchedulerJob open = jobs.get(key(place.scheduler(), jobId));
        return open != null && mayBeSameOwner(open.facts().uid, place.uid()) ? open : null;
    }

    private @Nullable Location locate(Path path) {
        for (int depth = 1; depth < path.getNameCount(); depth++) {
            JobCgroupWatch cgroup = cgroupsByPath.get(path.subpath(0, depth).toString());
            if (cgroup != null) {
                SchedulerJob job = cgroup.job();
                Step step = job == null
                        ? null
                        : job.steps.named(
                                StepDirectories.nameOf(path.getName(depth).toString()));
                return job == null || step == null ? null : new Location(job, step);
            }
        }
        return null;
    }

    private void ended(SchedulerJob job) {
        JobFacts facts = job.facts();
        String key = key(facts.scheduler, facts.jobId);
        jobs.remove(key, job);
        boolean wasWhole = job.lifecycle.hadBatchStep() || !facts.scheduler.equals(Layout.SLURM);
        ended.put(key, new Ended(facts.uid, facts.attempt, wasWhole));
        awaitingEpilog.put(key, job.stored);
    }

    private static boolean mayBeSameOwner(@Nullable Long one, @Nullable Long other) {
        return one == null || other == null || one.equals(other);
    }

    private static String key(String scheduler, String jobId) {
        return scheduler + " " + jobId;
    }
}
