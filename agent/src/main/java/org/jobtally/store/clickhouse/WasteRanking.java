package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jobtally.store.Resource;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;

/** The rules of {@link org.jobtally.store.WasteTally} and {@link org.jobtally.store.NodeWaste} as SQL, so that only the finished table leaves the server. */
final class WasteRanking {
    /** One row for each attempt of a job. The server reads only the columns that the outer query uses. */
    private static final String ATTEMPTS = """
            SELECT attempt_id,
                {verdict} AS verdict,
                min(complete) = 0 OR toInt64(uniqExact(node)) < max(ifNull(node_count, 0)) AS incomplete,
                sum({wasted}) AS wasted,
                sum({requested}) AS requested,
                coalesce(max(user), toString(any(uid)), {none}) AS owner,
                ifNull(max(account), {none}) AS payer,
                coalesce(
                    max(concat(array_job_id, '_', array_task_id)),
                    max(concat(het_job_id, '+', toString(het_job_offset))),
                    any(job_id)) AS shown_id
            FROM {jobs}
            GROUP BY attempt_id
            HAVING {account}""";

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
            FROM ({charges}) AS charges
            ALL INNER JOIN (SELECT attempt_id, incomplete FROM ({attempts}) WHERE verdict = 'ranked') AS ranked
            USING attempt_id
            GROUP BY row_name""";

    private static final String MEMORY_CHARGES = """
            SELECT attempt_id, toString(command) AS row_name, ifNull(wasted_byte_seconds, 0) AS charged
            FROM {commands} AND charged > 0
            UNION ALL
            SELECT attempt_id, {idle} AS row_name, ifNull(memory_idle_byte_seconds, 0) AS charged
            FROM {jobs} AND charged > 0""";

    /**
     * A command's part is its {@code span} for each of the node's CPUs, less its {@code work}. The inner {@code WHERE} is
     * for ClickHouse 18, which drops a column that only a lambda names.
     */
    private static final String SHARED_CHARGES = """
            SELECT attempt_id, row_name, charged
            FROM (
                SELECT attempt_id, arrayPushBack(names, {idle}) AS all_names,
                    arrayPushBack(
                        arrayMap(part -> if(claimed > unused, part * (unused / claimed), part), parts),
                        unused - claimed) AS all_parts
                FROM (
                    SELECT attempt_id, names, unused, arraySum(parts) AS claimed,
                        arrayMap((s, w) -> greatest(toFloat64(0), least(most, cpus * s - w)), spans, works) AS parts
                    FROM (
                        SELECT attempt_id, groupArray(label) AS names, groupArray(span) AS spans,
                            groupArray(work) AS works, sum(node_cpus) AS cpus, sum(node_wasted) AS unused,
                            sum(node_requested) AS most
                        FROM (
                            SELECT attempt_id, record_id, toString(command) AS label, toFloat64({span}) AS span,
                                toFloat64({work}) AS work, toFloat64(0) AS node_cpus, toFloat64(0) AS node_wasted,
                                toFloat64(0) AS node_requested
                            FROM {commands}
                            UNION ALL
                            SELECT attempt_id, record_id, '' AS label, toFloat64(0) AS span, toFloat64(0) AS work,
                                toFloat64(ifNull(cpu_allocated, 0)) AS node_cpus, toFloat64({wasted}) AS node_wasted,
                                toFloat64({requested}) AS node_requested
                            FROM {jobs})
                        GROUP BY attempt_id, record_id)
                    WHERE cpus + most > -1))
            ARRAY JOIN all_names AS row_name, all_parts AS charged
            WHERE charged > 0""";

    private static final String CPU_HELD =
            "ifNull(cpu_allocated, 0) * (elapsed_seconds - ifNull(suspended_seconds, 0))";

    /** What differs from one resource to another. */
    private record Terms(String verdict, String wasted, String requested, String charges) {
        static Terms of(Resource resource) {
            return switch (resource) {
                case MEMORY ->
                    new Terms(
                            """
                        multiIf(
                            max(ifNull(outcome, '') = 'out_of_memory'), 'out_of_memory',
                            max(isNull(memory_requested_bytes) OR isNull(memory_peak_bytes)
                                OR isNull(memory_wasted_byte_seconds)), 'unknown',
                            max(whole_node), 'whole_node',
                            'ranked')""",
                            "ifNull(memory_wasted_byte_seconds, 0)",
                            "ifNull(memory_requested_bytes, 0) * elapsed_seconds",
                            MEMORY_CHARGES);
                case CPU ->
                    new Terms(
                            """
                        multiIf(
                            max(isNull(cpu_allocated) OR isNull(cpu_seconds)), 'unknown',
                            max(whole_node), 'whole_node',
                            'ranked')""",
                            "greatest(toFloat64(0), " + CPU_HELD + " - ifNull(cpu_seconds, 0))",
                            CPU_HELD,
                            shared("if(launcher, 0, active_seconds)", "cpu_seconds"));
                case GPU ->
                    new Terms(
                            """
                        multiIf(
                            max(isNull(gpu_busy_seconds + gpu_idle_seconds)
                                AND (uses_gpus OR ifNull(gpu_allocated, 0) > 0)), 'unknown',
                            min(isNull(gpu_busy_seconds + gpu_idle_seconds)), 'absent',
                            'ranked')""",
                            "ifNull(gpu_idle_seconds, 0)",
                            "ifNull(gpu_busy_seconds + gpu_idle_seconds, 0)",
                            shared("0", "-ifNull(gpu_idle_seconds, 0)"));
            };
        }

        private static String shared(String span, String work) {
            return SHARED_CHARGES.replace("{span}", span).replace("{work}", work);
        }
    }

    private record Total(long jobs, long incompleteJobs, double wastedSeconds, double requestedSeconds) {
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
                query.of(),
                query.since(),
                ranked.jobs(),
                ranked.incompleteJobs(),
                ranked.wastedSeconds(),
                ranked.requestedSeconds(),
                new WasteTable.LeftOut(
                        totals.getOrDefault("out_of_memory", Total.NONE).jobs(),
                        totals.getOrDefault("unknown", Total.NONE).jobs(),
                        wholeNode.jobs(),
                        wholeNode.wastedSeconds()),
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
        Terms terms = Terms.of(query.of());
        return template.replace("{attempts}", ATTEMPTS)
                .replace("{charges}", terms.charges())
                .replace("{verdict}", terms.verdict())
                .replace("{wasted}", terms.wasted())
                .replace("{requested}", terms.requested())
                .replace("{account}", query.account() == null ? "count() > 0" : "payer = " + Sql.text(query.account()))
                .replace("{jobs}", wantedRows(Tables.JOBS))
                .replace("{commands}", wantedRows(Tables.COMMANDS))
                .replace("{none}", Sql.text(WasteTable.NONE))
                .replace("{idle}", Sql.text(WasteTable.IDLE));
    }

    private String wantedRows(TableDefinition<?> table) {
        String rows = server.name(table) + " FINAL WHERE " + Sql.visibleTo(viewer)
                + (query.uid() == null ? "" : " AND " + Sql.visibleTo(new Viewer(query.uid(), false)));
        Instant since = query.since();
        if (since == null) {
            return rows;
        }
        String end = Sql.name(table.endColumn());
        return rows + " AND " + end + " >= " + Sql.time(since) + " AND (" + end + " > " + Sql.time(since) + " OR "
                + table.endColumn() + "_nanos >= " + Sql.fractionNanos(since) + ")";
    }
}
