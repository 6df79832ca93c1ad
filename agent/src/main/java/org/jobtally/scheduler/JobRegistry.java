package org.jobtally.scheduler;

import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.collect.JobFacts;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.scheduler.discovery.JobObserver;
import org.jobtally.scheduler.discovery.JobPlace;
import org.jobtally.scheduler.discovery.Layout;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The scheduler's jobs on this node. It decides whether a cgroup begins an attempt or continues one. */
final class JobRegistry implements JobObserver.Source {
    static final int MAX_JOBS = 4096;
    private static final int MAX_REMEMBERED = 1024;
    private static final int MAX_AWAITING_EPILOG = 32;

    /** An attempt that has ended. One with a batch step is followed by the next attempt, never by more of itself. */
    private record Ended(@Nullable Long uid, int attempt, boolean hadBatch) {}

    /** The job and step in whose cgroup a process is. */
    record Location(SchedulerJob job, Step step) {}

    private final NodeParts parts;
    private final Map<String, JobCgroup> cgroupsByPath = new HashMap<>();
    private final Map<String, SchedulerJob> jobs = new HashMap<>();
    private final Recent<SlurmVariables> prologs = new Recent<>(MAX_REMEMBERED);
    private final Recent<String> idsBySluid = new Recent<>(MAX_REMEMBERED);
    private final Recent<Ended> ended = new Recent<>(MAX_REMEMBERED);
    private final Recent<CompletableFuture<StoredJob>> awaitingEpilog = new Recent<>(MAX_AWAITING_EPILOG);
    private final Recent<Boolean> pathsCounted = new Recent<>(MAX_REMEMBERED);
    private final AtomicLong missed = new AtomicLong();

    JobRegistry(NodeParts parts) {
        this.parts = parts;
    }

    @Override
    public JobObserver found(JobPlace place, boolean isNew) {
        JobCgroup cgroup = new JobCgroup(place, isNew, this, parts);
        cgroupsByPath.put(place.path(), cgroup);
        return cgroup;
    }

    @Override
    public void missed(JobPlace place) {
        // Each hierarchy tells of the same job.
        if (pathsCounted.get(place.path()) == null) {
            pathsCounted.put(place.path(), true);
            missed.incrementAndGet();
            Log.warn("job " + place.name() + " has no record: it was not followed while it ran");
        }
    }

    /** Jobs that have no record because they came and went unseen. From any thread. */
    long missedJobs() {
        return missed.get();
    }

    void forget(JobCgroup cgroup) {
        cgroupsByPath.remove(cgroup.place().path(), cgroup);
    }

    @Nullable
    String idOfSluid(String sluid) {
        return idsBySluid.get(sluid);
    }

    /** The job that a cgroup belongs to, or null if the node has too many. */
    @Nullable
    SchedulerJob jobFor(JobCgroup cgroup, String jobId, @Nullable Instant unheardSince) {
        JobPlace place = cgroup.place();
        String key = key(place.scheduler(), jobId);
        SchedulerJob earlier = jobs.get(key);
        if (earlier != null && earlier.awaitsNextStep() && mayBeSameOwner(earlier.facts().uid, place.uid())) {
            earlier.continueIn(cgroup);
            return earlier;
        }
        if (earlier != null) {
            earlier.finish(null);
        }
        if (jobs.size() >= MAX_JOBS) {
            missed(place);
            return null;
        }
        JobDescription description = new JobDescription(place, jobId, nextAttempt(key, place.uid()), parts);
        SlurmVariables prolog = prologs.remove(key);
        if (prolog != null && mayBeSameOwner(prolog.uid(), place.uid())) {
            description.fromProlog(prolog);
        }
        description.fromCgroup(cgroup.cgroup());
        SchedulerJob job = new SchedulerJob(description, cgroup, unheardSince, parts, this::finished);
        jobs.put(key, job);
        awaitingEpilog.remove(key);
        pathsCounted.put(place.path(), true);
        return job;
    }

    /** A prolog usually comes before its job's cgroup, but inside it with {@code PrologFlags=RunInJob}. */
    void prolog(String jobId, SlurmVariables variables) {
        String key = key(Layout.SLURM, jobId);
        parts.cluster().heardFromProlog(variables.cluster());
        String sluid = variables.sluid();
        if (sluid != null) {
            idsBySluid.put(sluid, jobId);
        }
        SchedulerJob job = jobs.get(key);
        if (job != null && job.isInCgroup() && mayBeSameOwner(job.facts().uid, variables.uid())) {
            job.describe(description -> description.fromProlog(variables));
            return;
        }
        if (job != null) {
            job.finish(null);
        }
        awaitingEpilog.remove(key);
        prologs.put(key, variables);
    }

    /** Ends the job if it is still open. Null if it is not in memory: it had no step here, or ended long ago. */
    @Nullable
    CompletableFuture<StoredJob> epilog(String jobId, SlurmVariables variables, int callerPid) {
        String key = key(Layout.SLURM, jobId);
        prologs.remove(key);
        SchedulerJob job = jobs.get(key);
        if (job != null && mayBeSameOwner(job.facts().uid, variables.uid())) {
            job.describe(description -> description.fromOwner(variables.uid()));
            // With PrologFlags=RunInJob the epilog runs inside the job, and is told 0 whatever happened.
            Integer status = variables.waitStatus();
            job.finish(status != null && status == 0 && locate(callerPid) != null ? null : status);
        }
        return awaitingEpilog.remove(key);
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
        List.copyOf(cgroupsByPath.values()).forEach(JobCgroup::close);
        List.copyOf(jobs.values()).forEach(SchedulerJob::close);
    }

    private @Nullable Location locate(Path path) {
        for (int depth = 1; depth < path.getNameCount(); depth++) {
            JobCgroup cgroup = cgroupsByPath.get(path.subpath(0, depth).toString());
            if (cgroup != null) {
                SchedulerJob job = cgroup.job();
                Step step = cgroup.step(path.getName(depth).toString());
                return job == null || step == null ? null : new Location(job, step);
            }
        }
        return null;
    }

    /** A guess, until the prolog or the job's environment says. */
    private int nextAttempt(String key, @Nullable Long uid) {
        Ended last = ended.get(key);
        return last == null || !mayBeSameOwner(last.uid(), uid) ? 0 : last.attempt() + (last.hadBatch() ? 1 : 0);
    }

    private void finished(SchedulerJob job) {
        JobFacts facts = job.facts();
        String key = key(facts.scheduler, facts.jobId);
        jobs.remove(key, job);
        boolean wasWhole = job.hadBatch() || !facts.scheduler.equals(Layout.SLURM);
        ended.put(key, new Ended(facts.uid, facts.attempt, wasWhole));
        awaitingEpilog.put(key, job.stored());
    }

    private static boolean mayBeSameOwner(@Nullable Long one, @Nullable Long other) {
        return one == null || other == null || one.equals(other);
    }

    private static String key(String scheduler, String jobId) {
        return scheduler + " " + jobId;
    }
}
