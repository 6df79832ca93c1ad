package org.jobtally.store;

import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.RecordKey;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.support.Amounts;
import org.jspecify.annotations.Nullable;

/** One user's jobs, running and ended. */
public final class RecentJobs {
    /** These fit the launcher's heap. Past it, the oldest are left out. */
    public static final int MAX_ROWS = 200_000;

    private static final Comparator<JobRow> BY_START = Comparator.comparing(
                    (JobRow row) -> row.lifetime().start())
            .thenComparingInt(row -> row.jobId().length())
            .thenComparing(JobRow::jobId)
            .thenComparing(JobRow::cluster)
            .thenComparingInt(JobRow::attempt);

    private RecentJobs() {}

    /**
     * Newest first.
     *
     * @param since leaves out the jobs that ended before
     */
    public static List<JobRow> of(
            JobSource source,
            long uid,
            @Nullable Instant since,
            Viewer viewer,
            Grouping grouping,
            Predicate<JobRow> wanted,
            Consumer<String> problems)
            throws IOException {
        PriorityQueue<JobRow> rows = new PriorityQueue<>(BY_START);
        long[] dropped = {0};
        RowFold fold = new RowFold(
                grouping,
                row -> {
                    if (wanted.test(row) && rows.add(row) && rows.size() > MAX_ROWS) {
                        rows.remove();
                        dropped[0]++;
                    }
                },
                problems);
        // The running come first, so that a job that ends meanwhile is not missed in both.
        Map<RecordKey, NodeRecord> running = new LinkedHashMap<>();
        source.running(
                uid,
                viewer,
                Findings.of(
                        record -> running.merge(
                                RecordKey.of(record),
                                record.withTimeline(null),
                                (a, b) -> a.elapsedSeconds() > b.elapsedSeconds() ? a : b),
                        problems));
        source.scan(
                new JobFilter(uid, null, since),
                viewer,
                Findings.of(
                        record -> {
                            running.remove(RecordKey.of(record));
                            fold.record(record);
                        },
                        problems));
        running.values().forEach(fold::record);
        fold.finish();
        if (dropped[0] > 0) {
            problems.accept("left out the oldest " + Amounts.count(dropped[0], "job") + ", past the limit of "
                    + Amounts.count(MAX_ROWS) + "; give --name");
        }
        return rows.stream().sorted(BY_START.reversed()).toList();
    }
}
