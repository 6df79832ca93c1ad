package org.jobtally.store.clickhouse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jobtally.model.Activity;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Progress;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jobtally.store.local.RecordFile;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/** Reads jobs from ClickHouse. Calls block, and any thread may make them. */
public final class ClickHouseSource implements JobSource {
    /** The server's parser may change a number's last bit. These are whole nanoseconds, so rounding restores it. */
    private static final String SECONDS = Stream.of("elapsed", "cpu", "user", "system")
            .map(kind -> "round(" + kind + "_seconds, 9) AS " + kind + "_seconds")
            .collect(Collectors.joining(", "));

    private final ClickHouseSettings settings;
    private final Connection server;

    public ClickHouseSource(ClickHouseSettings settings) {
        this.settings = settings;
        server = new Connection(settings);
    }

    /**
     * Logs in and compares the tables with the schema, changing nothing. It needs no right to read rows.
     *
     * @return false if an agent has yet to create or migrate them
     */
    public boolean isReady() throws IOException {
        return new Schema(settings, server).isUpToDate();
    }

    @Override
    public String location() {
        return server.location();
    }

    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        String key = Sql.text(id.key());
        String jobs = server.name(Tables.JOBS);
        String task = id.arrayTask() == null
                ? ""
                : " AND (job_id = " + Sql.text(id.text()) + " OR ifNull(array_task_id, '') = "
                        + Sql.text(id.arrayTask()) + ")";
        // The members of an array have keys of their own. A look at one narrow column finds those.
        String keys = "SELECT " + key + " AS job_key UNION ALL SELECT job_key FROM " + jobs + " WHERE has(group_keys, "
                + key + ")" + task;
        read(keys, Sql.visibleTo(viewer), record -> id.matches(record) && viewer.sees(record), findings);
    }

    /** The server narrows by what it can do cheaply, and the filter has the last word. */
    @Override
    public void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException {
        List<String> conditions = new ArrayList<>(List.of(Sql.visibleTo(viewer)));
        if (filter.uid() != null) {
            conditions.add(Sql.visibleTo(new Viewer(filter.uid(), false)));
        }
        if (filter.since() != null) {
            conditions.add("`end` >= " + Sql.time(filter.since()));
        }
        Stream.ofNullable(filter.name())
                .flatMap(pattern -> Stream.of(pattern.split("[*?]+", -1)))
                .max(Comparator.comparingInt(String::length))
                .filter(longest -> !longest.isEmpty())
                .ifPresent(longest -> conditions.add("position(ifNull(name, ''), " + Sql.text(longest) + ") > 0"));
        String condition = String.join(" AND ", conditions);
        String keys = "SELECT job_key FROM " + server.name(Tables.JOBS) + " WHERE " + condition;
        read(keys, condition, record -> filter.matches(record) && viewer.sees(record), findings);
    }

    /** The keys come from narrow columns first, since with {@code FINAL} only the key spares the server the records. */
    private void read(String keys, String condition, Predicate<NodeRecord> wanted, Findings findings)
            throws IOException {
        server.select(
                "SELECT job_id, node, record FROM " + server.name(Tables.JOBS) + " FINAL WHERE job_key IN (" + keys
                        + ") AND " + condition + " ORDER BY job_key",
                row -> {
                    NodeRecord record = decode(row, findings);
                    if (record != null && wanted.test(record)) {
                        findings.record(record);
                    }
                });
    }

    /** The owner is part of the record's id, so a record with another owner written in finds no rows. */
    @Override
    public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
        if (!viewer.sees(record)) {
            return;
        }
        KeyedRecord job = KeyedRecord.of(record);
        long count = server.select(
                "SELECT seq, step, pid, ppid, uid, command, process_name, script, toUInt32(start) AS start_second,"
                        + " start_nanos, " + SECONDS + ", peak_rss_bytes,"
                        + " peak_vm_bytes, threads, exit_code, signal, read_bytes, write_bytes, major_faults,"
                        + " minor_faults, context_switches FROM " + server.name(Tables.PROCESSES)
                        + " FINAL WHERE job_key = " + Sql.text(job.jobKey()) + " AND record_id = " + job.recordId()
                        + " AND job_end = " + Sql.time(record.sampledAt())
                        + " ORDER BY job_key, record_id, job_end, seq",
                row -> rows.accept(process(record, row)));
        if (count == 0 && record.processes() != null && record.processes() > 0) {
            throw new IOException("the process rows of job " + record.jobId() + " on " + record.node()
                    + " are not kept in " + location());
        }
    }

    @Override
    public WasteTable waste(WasteQuery query, Viewer viewer, Progress progress) throws IOException {
        return new WasteRanking(server, query, viewer).table();
    }

    private @Nullable NodeRecord decode(ResultRow row, Findings findings) throws IOException {
        String name = "job " + row.text("job_id") + " of node " + row.text("node") + " in " + location();
        try {
            byte[] json = row.text("record").getBytes(StandardCharsets.UTF_8);
            return RecordFile.read(NodeRecord.class, NodeRecord.FORMAT, new ByteArrayInputStream(json));
        } catch (IOException e) {
            findings.problem(SafeText.forTerminal(name + ": " + e.getMessage()));
            return null;
        }
    }

    private static ProcessRow process(NodeRecord record, ResultRow row) throws IOException {
        return new ProcessRow(
                new ProcessRow.Origin(record.cluster(), record.jobId(), record.attempt(), record.node()),
                row.integer("seq"),
                row.optionalText("step"),
                (int) row.integer("pid"),
                (int) row.integer("ppid"),
                row.integer("uid"),
                new ProcessRow.Program(row.text("command"), row.text("process_name"), row.optionalText("script")),
                Instant.ofEpochSecond(row.integer("start_second"), row.integer("start_nanos")),
                new ProcessRow.Cost(
                        row.real("elapsed_seconds"),
                        row.real("cpu_seconds"),
                        row.real("user_seconds"),
                        row.real("system_seconds"),
                        row.integer("peak_rss_bytes"),
                        row.integer("peak_vm_bytes"),
                        (int) row.integer("threads")),
                row.optionalInt("exit_code"),
                row.optionalInt("signal"),
                new Activity(
                        row.optionalLong("read_bytes"),
                        row.optionalLong("write_bytes"),
                        row.optionalLong("major_faults"),
                        row.optionalLong("minor_faults"),
                        row.optionalLong("context_switches")));
    }
}
