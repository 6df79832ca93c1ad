package org.jobtally.store;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/**
 * Who or what wasted most. Each attempt of a job counts as a job. Seconds are those of the resource's unit: a
 * byte, a CPU or a GPU.
 *
 * @param jobs those that are ranked, also in rows past the limit
 * @param wastedSeconds of all ranked jobs
 * @param rows sorted by {@link Row#BY_WASTE}
 * @param problems the first {@link #MAX_PROBLEMS} of {@code skippedRecords} records that could not be read
 */
public record WasteTable(
        int schema,
        WasteQuery.By by,
        Resource of,
        @Nullable Instant since,
        long jobs,
        long incompleteJobs,
        double wastedSeconds,
        double requestedSeconds,
        LeftOut leftOut,
        List<Row> rows,
        long skippedRecords,
        List<String> problems) {

    public static final int SCHEMA = 1;
    public static final int MAX_PROBLEMS = 20;
    /** The row, by command, of the time that is no command's. */
    public static final String IDLE = "(idle)";
    /** The row of the jobs that have no account, or no known owner. */
    public static final String NONE = "(none)";

    /**
     * One command, user, account or job.
     *
     * @param name the command, account or job id; the user's name, or else the uid
     * @param user the owner, by job only
     * @param requestedSeconds null by command, since commands request nothing
     */
    public record Row(
            String name,
            @Nullable String user,
            long jobs,
            long incompleteJobs,
            double wastedSeconds,
            @Nullable Double requestedSeconds) {

        public static final Comparator<Row> BY_WASTE =
                Comparator.comparingDouble((Row row) -> -row.wastedSeconds()).thenComparing(Row::name);
    }

    /** Jobs that are not ranked, each under the first reason that fits it. */
    public record LeftOut(long outOfMemoryJobs, long unknownJobs, long wholeNodeJobs, double wholeNodeUnusedSeconds) {}

    /** As JSON has it, where each amount's name has the unit: {@code wasted_byte_seconds}. */
    public Object toJson() throws IOException {
        return renamed(
                Objects.requireNonNull(Json.readTree(new ByteArrayInputStream(Json.toLine(this)))),
                "_seconds",
                of.suffix());
    }

    public static WasteTable read(Resource of, InputStream json) throws IOException {
        Object tree = Json.readTree(json);
        return Json.bind(WasteTable.class, tree == null ? null : renamed(tree, of.suffix(), "_seconds"));
    }

    private static Object renamed(Object tree, String from, String to) {
        if (tree instanceof Map<?, ?> fields) {
            Map<String, @Nullable Object> copy = new LinkedHashMap<>();
            fields.forEach((name, value) ->
                    copy.put(String.valueOf(name).replace(from, to), value == null ? null : renamed(value, from, to)));
            return copy;
        }
        return tree instanceof List<?> list
                ? list.stream().map(item -> renamed(item, from, to)).toList()
                : tree;
    }
}
