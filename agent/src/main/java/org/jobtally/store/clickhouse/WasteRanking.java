package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;

/** The rules of {@link org.jobtally.store.WasteTally} as SQL, so that only the finished table leaves the server. */
final class WasteRanking {
    /** One row for each attempt of a job. The server reads only the columns that the outer query uses. */
    private static final String ATTEMPTS = """
            SELECT attempt_id,
                multiIf(
                    max(ifNull(outcome, '') = 'out_of_memory'), 'out_of_memory',
                    max(isNull(memory_requested_bytes) OR isNull(memory_peak_bytes)
                        OR isNull(memory_wasted_byte_seconds)), 'unknown',
                    max(whole_node), 'whole_node',
                    'ranked') AS verdict,
                min(complete) = 0 OR toInt64(uniqExact(node)) < max(ifNull(node_count, 0)) AS incomplete,
                sum(ifNull(memory_wasted_byte_seconds, 0)) AS wasted,
                sum(ifNull(memory_requested_bytes, 0) * elapsed_seconds) AS requested,
                coalesce(max(user), toString(any(uid)), {none}) AS owner,
                ifNull(max(account), {none}) AS payer,
                coalesce(
                    max(concat(array_job_id, '_', array_task_id)),
                    max(concat(het_job_id, '+', toString(het_job_offset))),
                    any(job_id)) AS shown_id
            FROM {jobs}
            GROUP BY attempt_id""";

    private static final String TOTALS = """
            SELECT verdict, count() AS job_count, sum(incomplete) AS incomplete_count,
                sum(wasted) AS wasted_sum, sum(requested) AS requested_sum
            FROM ({attempts})
            GROUP BY verdict""";

    private static final String BY_OWNER = """
            SELECT {name} AS row_name, count() AS job_count, sum(incomplete) AS incomplete_count,
                sum(wasted) AS wasted_sum, sum(requested) AS requested_sum
            FROM ({attempts})
            WHERE verdict = 'ranked'
            GROUP BY row_name""";

    private static final String BY_JOB = """
            SELECT shown_id AS row_name, owner, 1 AS job_count, incomplete AS incomplete_count,
                wasted AS wasted_sum, requested AS requested_sum
            FROM ({attempts})
            WHERE verdict = 'ranked'""";

    private static final String BY_COMMAND = """
            SELECT row_name, uniqExact(attempt_id) AS job_count, uniqExactIf(attempt_id, incomplete) AS incomplete_count,
                sum(charged) AS wasted_sum
            FROM (
                SELECT attempt_id, toString(command) AS row_name, ifNull(wasted_byte_seconds, 0) AS charged
                FROM {commands} AND charged > 0
                UNION ALL
                SELECT attempt_id, {idle} AS row_name, ifNull(memory_idle_byte_seconds, 0) AS charged
                FROM {jobs} AND charged > 0
            ) AS charges
            ALL INNER JOIN (SELECT attempt_id, incomplete FROM ({attempts}) WHERE verdict = 'ranked') AS ranked
            USING attempt_id
            GROUP BY row_name""";

    private record Total(long jobs, long incompleteJobs, double wastedByteSeconds, double requestedByteSeconds) {
        static final Total NONE = new Total(0, 0, 0, 0);
    }

    private final Connection server;
    private final WasteQuery query;
    private final Viewer viewer;

    WasteRanking(Connection server, WasteQuery query, Viewer viewer) {
        this.server = server;
        this.query = query;
        this.viewer = viewer;
    }

    WasteTable table() throws IOException {
        Map<String, Total> totals = new HashMap<>();
        server.select(
                expand(TOTALS),
                row -> totals.put(
                        row.text("verdict"),
                        new Total(
                                row.integer("job_count"),
                                row.integer("incomplete_count"),
                                row.real("wasted_sum"),
                                row.real("requested_sum"))));
        Total ranked = totals.getOrDefault("ranked", Total.NONE);
        Total wholeNode = totals.getOrDefault("whole_node", Total.NONE);
        return new WasteTable(
                WasteTable.SCHEMA,
                query.by(),
                query.since(),
                ranked.jobs(),
                ranked.incompleteJobs(),
                ranked.wastedByteSeconds(),
                ranked.requestedByteSeconds(),
                new WasteTable.LeftOut(
                        totals.getOrDefault("out_of_memory", Total.NONE).jobs(),
                        totals.getOrDefault("unknown", Total.NONE).jobs(),
                        wholeNode.jobs(),
                        wholeNode.wastedByteSeconds()),
                rows(),
                0,
                List.of());
    }

    private List<WasteTable.Row> rows() throws IOException {
        String ranking = switch (query.by()) {
            case COMMAND -> BY_COMMAND;
            case USER -> BY_OWNER.replace("{name}", "owner");
            case ACCOUNT -> BY_OWNER.replace("{name}", "payer");
            case JOB -> BY_JOB;
        };
        List<WasteTable.Row> rows = new ArrayList<>();
        server.select(
                expand(ranking) + " ORDER BY wasted_sum DESC, row_name LIMIT " + query.limit(),
                row -> rows.add(new WasteTable.Row(
                        row.text("row_name"),
                        row.optionalText("owner"),
                        row.integer("job_count"),
                        row.integer("incomplete_count"),
                        row.real("wasted_sum"),
                        query.by() == WasteQuery.By.COMMAND ? null : Double.valueOf(row.real("requested_sum")))));
        return List.copyOf(rows);
    }

    private String expand(String template) {
        return template.replace("{attempts}", ATTEMPTS)
                .replace("{jobs}", wantedRows(Tables.JOBS))
                .replace("{commands}", wantedRows(Tables.COMMANDS))
                .replace("{none}", Sql.text(WasteTable.NONE))
                .replace("{idle}", Sql.text(WasteTable.IDLE));
    }

    private String wantedRows(Table<?> table) {
        String rows = server.name(table) + " FINAL WHERE " + Sql.visibleTo(viewer);
        Instant since = query.since();
        if (since == null) {
            return rows;
        }
        String end = Sql.name(table.endColumn());
        return rows + " AND " + end + " >= " + Sql.time(since) + " AND (" + end + " > " + Sql.time(since) + " OR "
                + table.endColumn() + "_nanos >= " + Sql.fractionNanos(since) + ")";
    }
}
