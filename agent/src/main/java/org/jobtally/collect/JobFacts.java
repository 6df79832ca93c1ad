package org.jobtally.collect;

import java.util.BitSet;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a job apart from its use. It belongs to the kernel loop: set fields there as they become known, then
 * call {@link TrackedJob#factsChanged}. {@link JobDetails} explains most of them.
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
    public @Nullable String name;
    public @Nullable String account;
    public @Nullable String partition;
    public @Nullable String arrayJobId;
    public @Nullable String arrayTaskId;
    public @Nullable String hetJobId;
    public @Nullable Integer hetJobOffset;
    public @Nullable String nodeList;
    public @Nullable Integer nodeCount;
    public @Nullable Integer tasks;
    public @Nullable Integer cpusPerTask;
    public @Nullable Long memPerCpuBytes;
    public boolean usesGpus;
    public boolean wholeNode;

    public JobFacts(String scheduler, String cluster, String node, String jobId) {
        this.scheduler = scheduler;
        this.cluster = cluster;
        this.node = node;
        this.jobId = jobId;
    }

    public boolean isScheduled() {
        return !scheduler.equals(JobDetails.RUN);
    }

    public JobDetails details() {
        return new JobDetails(
                scheduler,
                name,
                account,
                partition,
                arrayJobId,
                arrayTaskId,
                hetJobId,
                hetJobOffset,
                nodeList,
                nodeCount,
                tasks,
                cpusPerTask,
                memPerCpuBytes,
                usesGpus,
                wholeNode && isScheduled());
    }

    /** Takes from an earlier record of the same attempt whatever is not known now. */
    void fillFrom(NodeRecord earlier) {
        JobDetails details = earlier.details();
        attempt = Math.max(attempt, earlier.attempt());
        uid = known(uid, earlier.uid());
        user = known(user, earlier.user());
        requestedBytes = known(requestedBytes, earlier.memory().requestedBytes());
        name = known(name, details.name());
        account = known(account, details.account());
        partition = known(partition, details.partition());
        arrayJobId = known(arrayJobId, details.arrayJobId());
        arrayTaskId = known(arrayTaskId, details.arrayTaskId());
        hetJobId = known(hetJobId, details.hetJobId());
        hetJobOffset = known(hetJobOffset, details.hetJobOffset());
        nodeList = known(nodeList, details.nodeList());
        nodeCount = known(nodeCount, details.nodeCount());
        tasks = known(tasks, details.tasks());
        cpusPerTask = known(cpusPerTask, details.cpusPerTask());
        memPerCpuBytes = known(memPerCpuBytes, details.memPerCpuBytes());
        usesGpus |= details.usesGpus();
        wholeNode |= details.wholeNode();
    }

    private static <T> @Nullable T known(@Nullable T now, @Nullable T earlier) {
        return now != null ? now : earlier;
    }
}
