package org.jobtally.model;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What two copies of one record have in common. The owner is part of it, so that no planted copy replaces another's. */
public record RecordKey(
        String cluster,
        String jobId,
        String node,
        Instant start,
        @Nullable Long uid) {

    /** The most records that are read for one id, over all its nodes, attempts and array tasks. */
    public static final int MAX_PER_JOB = 25_000;

    public static RecordKey of(NodeRecord record) {
        return new RecordKey(record.cluster(), record.jobId(), record.node(), record.start(), record.uid());
    }

    // Written out, because the generated pair takes a noticeable part of a report's time to link.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RecordKey key && parts().equals(key.parts());
    }

    @Override
    public int hashCode() {
        return parts().hashCode();
    }

    private List<?> parts() {
        return Arrays.asList(cluster, jobId, node, start, uid);
    }
}
