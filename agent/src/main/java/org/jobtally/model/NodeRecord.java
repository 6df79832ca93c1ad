package org.jobtally.model;

import java.time.Instant;
import java.util.List;
import org.jobtally.support.RecordShape;
import org.jspecify.annotations.Nullable;

/**
 * One attempt of one job on one node. Cluster, job id, node and start identify it.
 *
 * @param format the stored format's version
 * @param end null while the job runs
 * @param elapsedSeconds from the start to the end, or to the moment of this record while the job runs
 * @param processes those that exited and those still alive; null where they could not be counted
 * @param commands sorted by waste, then CPU time
 * @param oomVictim the largest process that died of SIGKILL in a job with out-of-memory kills
 */
public record NodeRecord(
        int format,
        String cluster,
        String jobId,
        int attempt,
        @Nullable Long uid,
        @Nullable String user,
        String node,
        @Nullable String cpuset,
        JobDetails details,
        State state,
        @Nullable Outcome outcome,
        @Nullable Integer exitCode,
        Instant start,
        @Nullable Instant end,
        double elapsedSeconds,
        List<String> incompleteReasons,
        long lostRecords,
        long ambiguousRecords,
        @Nullable Long processes,
        CpuUse cpu,
        MemoryUse memory,
        Activity activity,
        @Nullable Long oomKills,
        @Nullable OomVictim oomVictim,
        List<CommandUse> commands,
        List<StepUse> steps,
        @Nullable Timeline timeline) {

    public static final int FORMAT = 1;

    public boolean complete() {
        return incompleteReasons.isEmpty();
    }

    /** The moment up to which this record's figures run. */
    public Instant sampledAt() {
        return end != null ? end : start.plusNanos((long) (elapsedSeconds * 1e9));
    }

    /** A copy with one component replaced, named as in Java: {@code with("user", "ada")}. */
    public NodeRecord with(String component, @Nullable Object value) {
        return RecordShape.with(NodeRecord.class, this, component, value);
    }
}
