package org.jobtally.store;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who or what wasted most. Each attempt of a job counts as a job.
 *
 * @param jobs those that are ranked, also in rows past the limit
 * @param wastedByteSeconds of all ranked jobs
 * @param rows sorted by {@link Row#BY_WASTE}
 * @param problems the first {@link #MAX_PROBLEMS} of {@code skippedRecords} records that could not be read
 */
public record WasteTable(
        int schema,
        WasteQuery.By by,
        @Nullable Instant since,
        long jobs,
        long incompleteJobs,
        double wastedByteSeconds,
        double requestedByteSeconds,
        LeftOut leftOut,
        List<Row> rows,
        long skippedRecords,
        List<String> problems) {

    public static final int SCHEMA = 1;
    public static final int MAX_PROBLEMS = 20;
    /** The row, by command, of the time in which no process ran. */
    public static final String IDLE = "(idle)";
    /** The row of the jobs that have no account, or no known owner. */
    public static final String NONE = "(none)";

    /**
     * One command, user, account or job.
     *
     * @param name the command, account or job id; the user's name, or else the uid
     * @param user the owner, by job only
     * @param requestedByteSeconds null by command, since commands request nothing
     */
    public record Row(
            String name,
            @Nullable String user,
            long jobs,
            long incompleteJobs,
            double wastedByteSeconds,
            @Nullable Double requestedByteSeconds) {

        public static final Comparator<Row> BY_WASTE = Comparator.comparingDouble((Row row) -> -row.wastedByteSeconds())
                .thenComparing(Row::name);
    }

    /** Jobs that are not ranked, each under the first reason that fits it. */
    public record LeftOut(
            long outOfMemoryJobs, long unknownJobs, long wholeNodeJobs, double wholeNodeUnusedByteSeconds) {}
}
