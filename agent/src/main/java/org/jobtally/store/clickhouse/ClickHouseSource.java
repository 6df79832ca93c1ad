package org.jobtally.store.clickhouse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.function.Consumer;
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
        return new Schema(settings, server, ServerVersion.of(server)).changes().isEmpty();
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
        server.select(
                "SELECT job_id, node, record FROM " + jobs + " FINAL WHERE job_key IN (" + keys + ") AND "
                        + Sql.visibleTo(viewer),
                row -> {
                    NodeRecord record = decode(row, findings);
                    if (record != null && id.matches(record) && viewer.sees(record)) {
                        findings.record(record);
                    }
                });
    }

    @Override
    public void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException {
        server.select(
                "SELECT job_id, node, record FROM " + server.name(Tables.JOBS) + " FINAL WHERE " + Sql.visibleTo(viewer)
                        + " ORDER BY job_key",
                row -> {
                    NodeRecord record = decode(row, findings);
                    if (record != null && filter.matches(record) && viewer.sees(record)) {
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
                        + " start_nanos, elapsed_seconds, cpu_seconds, user_seconds, system_seconds, peak_rss_bytes,"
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
