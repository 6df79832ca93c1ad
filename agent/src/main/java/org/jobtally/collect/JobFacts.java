package org.jobtally.collect;

import java.util.BitSet;
import java.util.function.Supplier;
import org.jobtally.model.Fact;
import org.jobtally.model.GpuNumbering;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a job apart from its use. It belongs to the kernel loop: set fields there as they become known, then
 * call {@link TrackedJob#factsChanged}.
 */
public final class JobFacts {
    public final String scheduler;
    public String cluster;
    public String node;
    public String jobId;
    public int attempt;
    public @Nullable Long uid;
    public @Nullable String user;
    /** Null while unknown; the job then counts as running on every CPU. */
    public @Nullable BitSet cpuset;
    /** Null means the size of the cpuset, except for {@code run}. */
    public @Nullable Integer allocatedCpus;

    public @Nullable Long requestedBytes;
    public @Nullable Integer exitCode;

    /** The GPUs that the job's own environment names. */
    public @Nullable String claimedGpus;
    /** How the scheduler counts GPUs, which can hang; null if as the driver does. */
    public @Nullable Supplier<GpuNumbering> gpuNumbering;

    private JobDetails details;

    public JobFacts(String scheduler, String cluster, String node, String jobId) {
        this.scheduler = scheduler;
        this.cluster = cluster;
        this.node = node;
        this.jobId = jobId;
        this.details = JobDetails.of(scheduler);
    }

    public <T> void set(Fact<T> fact, @Nullable T value) {
        details = details.with(fact, value);
    }

    public <T> @Nullable T get(Fact<T> fact) {
        return details.get(fact);
    }

    public boolean is(Fact<Boolean> flag) {
        return details.is(flag);
    }

    public boolean isScheduled() {
        return !scheduler.equals(JobDetails.RUN);
    }

    public JobDetails details() {
        return isScheduled() ? details : details.with(Fact.WHOLE_NODE, false);
    }

    /** Takes from an earlier record of the same attempt whatever is not known now. */
    void fillFrom(NodeRecord earlier) {
        attempt = Math.max(attempt, earlier.attempt());
        uid = known(uid, earlier.uid());
        user = known(user, earlier.user());
        // The scheduler may have lowered the limit since.
        requestedBytes = known(earlier.memory().requestedBytes(), requestedBytes);
        details = details.orElse(earlier.details());
    }

    private static <T> @Nullable T known(@Nullable T now, @Nullable T earlier) {
        return now != null ? now : earlier;
    }
}
