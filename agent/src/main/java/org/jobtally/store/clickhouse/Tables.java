package org.jobtally.store.clickhouse;

import static org.jobtally.store.clickhouse.Column.Type.DOUBLE;
import static org.jobtally.store.clickhouse.Column.Type.FLAG;
import static org.jobtally.store.clickhouse.Column.Type.HASH;
import static org.jobtally.store.clickhouse.Column.Type.INT;
import static org.jobtally.store.clickhouse.Column.Type.LABEL;
import static org.jobtally.store.clickhouse.Column.Type.LONG;
import static org.jobtally.store.clickhouse.Column.Type.SERIAL;
import static org.jobtally.store.clickhouse.Column.Type.TEXT;
import static org.jobtally.store.clickhouse.Column.Type.TEXT_LIST;
import static org.jobtally.store.clickhouse.Column.Type.TIME;
import static org.jobtally.store.clickhouse.Column.optional;
import static org.jobtally.store.clickhouse.Column.required;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jobtally.model.Activity;
import org.jobtally.model.CommandUse;
import org.jobtally.model.CpuUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.StepUse;
import org.jobtally.store.clickhouse.KeyedRecord.Part;
import org.jobtally.support.Json;

/**
 * The schema. It may only grow, and only by optional columns: {@link Schema} adds those to existing tables, and older
 * agents go on inserting without them.
 */
final class Tables {
    /** The end is in the key because a query with {@code FINAL} skips partitions only by columns of the key. */
    private static final String PART_KEY = "job_key, record_id, job_end, ";

    private static final List<Column<KeyedRecord>> IDENTITY = List.of(
            required("job_key", TEXT, KeyedRecord::jobKey),
            required("record_id", HASH, KeyedRecord::recordId),
            required("attempt_id", HASH, KeyedRecord::attemptId),
            required("cluster", LABEL, job -> job.record().cluster()),
            required("job_id", TEXT, job -> job.record().jobId()),
            required("attempt", INT, job -> job.record().attempt()),
            required("node", LABEL, job -> job.record().node()));

    private static final List<Column<NodeRecord>> OWNER = List.of(
            optional("uid", LONG, NodeRecord::uid),
            optional("user", LABEL, NodeRecord::user),
            optional("account", LABEL, record -> record.details().account()));

    private static final List<Column<NodeRecord>> JOB_END = List.of(
            required("job_end", TIME, NodeRecord::sampledAt),
            required("job_end_nanos", INT, record -> Sql.fractionNanos(record.sampledAt())));

    private static final List<Column<NodeRecord>> JOB = List.of(
            optional("cpuset", LABEL, NodeRecord::cpuset),
            required("state", LABEL, NodeRecord::state),
            optional("outcome", LABEL, NodeRecord::outcome),
            optional("exit_code", INT, NodeRecord::exitCode),
            required("start", TIME, NodeRecord::start),
            required("start_nanos", INT, record -> Sql.fractionNanos(record.start())),
            required("end", TIME, NodeRecord::sampledAt),
            required("end_nanos", INT, record -> Sql.fractionNanos(record.sampledAt())),
            required("elapsed_seconds", DOUBLE, NodeRecord::elapsedSeconds),
            required("complete", FLAG, NodeRecord::complete),
            required("incomplete_reasons", TEXT_LIST, NodeRecord::incompleteReasons),
            required("lost_records", LONG, NodeRecord::lostRecords),
            required("ambiguous_records", LONG, NodeRecord::ambiguousRecords),
            optional("processes", LONG, NodeRecord::processes),
            optional("oom_kills", LONG, NodeRecord::oomKills),
            required(
                    "group_keys",
                    TEXT_LIST,
                    record -> JobId.keysOf(record).stream().skip(1).toList()),
            required("record", TEXT, record -> new String(Json.toLine(record), StandardCharsets.UTF_8).strip()));

    private static final List<Column<JobDetails>> DETAILS = List.of(
            required("scheduler", LABEL, JobDetails::scheduler),
            optional("name", TEXT, JobDetails::name),
            optional("partition", LABEL, JobDetails::partition),
            optional("array_job_id", TEXT, JobDetails::arrayJobId),
            optional("array_task_id", TEXT, JobDetails::arrayTaskId),
            optional("het_job_id", TEXT, JobDetails::hetJobId),
            optional("het_job_offset", INT, JobDetails::hetJobOffset),
            optional("node_list", TEXT, JobDetails::nodeList),
            optional("node_count", INT, JobDetails::nodeCount),
            optional("tasks", INT, JobDetails::tasks),
            optional("cpus_per_task", INT, JobDetails::cpusPerTask),
            optional("mem_per_cpu_bytes", LONG, JobDetails::memPerCpuBytes),
            required("uses_gpus", FLAG, JobDetails::usesGpus),
            required("whole_node", FLAG, JobDetails::wholeNode));

    private static final List<Column<CpuUse>> CPU = List.of(
            optional("cpu_allocated", INT, CpuUse::allocated),
            optional("cpu_threads_per_core", INT, CpuUse::threadsPerCore),
            optional("cpu_seconds", DOUBLE, CpuUse::seconds),
            optional("cpu_unattributed_seconds", DOUBLE, CpuUse::unattributedSeconds),
            optional("cpu_busiest_cpus", DOUBLE, CpuUse::busiestCpus));

    private static final List<Column<MemoryUse>> MEMORY = List.of(
            optional("memory_requested_bytes", LONG, MemoryUse::requestedBytes),
            optional("memory_peak_bytes", LONG, MemoryUse::peakBytes),
            optional("memory_peak_at_least_bytes", LONG, MemoryUse::peakAtLeastBytes),
            optional("memory_peak_source", LABEL, MemoryUse::peakSource),
            required("memory_peak_final", FLAG, MemoryUse::peakFinal),
            optional("memory_cgroup_peak_bytes", LONG, MemoryUse::cgroupPeakBytes),
            optional("memory_cache_bytes", LONG, MemoryUse::cacheBytes),
            optional("memory_shared_bytes", LONG, MemoryUse::sharedBytes),
            optional("memory_wasted_byte_seconds", DOUBLE, MemoryUse::wastedByteSeconds),
            optional("memory_idle_byte_seconds", DOUBLE, MemoryUse::idleByteSeconds));

    private static final List<Column<Activity>> ACTIVITY = List.of(
            optional("read_bytes", LONG, Activity::readBytes),
            optional("write_bytes", LONG, Activity::writeBytes),
            optional("major_faults", LONG, Activity::majorFaults),
            optional("minor_faults", LONG, Activity::minorFaults),
            optional("context_switches", LONG, Activity::contextSwitches));

    private static final List<Column<StepUse>> STEP = List.of(
            required("step", LABEL, StepUse::step),
            optional("start", TIME, StepUse::start),
            optional("end", TIME, StepUse::end),
            optional("processes", LONG, StepUse::processes),
            optional("cpu_seconds", DOUBLE, step -> step.cpu().seconds()),
            optional("memory_peak_bytes", LONG, step -> step.memory().peakBytes()),
            optional("memory_cgroup_peak_bytes", LONG, step -> step.memory().cgroupPeakBytes()),
            optional("memory_peak_rss_bytes", LONG, step -> step.memory().peakRssBytes()),
            optional("oom_kills", LONG, StepUse::oomKills),
            required("final", FLAG, StepUse::isFinal));

    private static final List<Column<CommandUse>> COMMAND = List.of(
            required("command", LABEL, CommandUse::command),
            required("processes", LONG, CommandUse::processes),
            required("failed", LONG, CommandUse::failed),
            required("launcher", FLAG, CommandUse::launcher),
            required("cpu_seconds", DOUBLE, CommandUse::cpuSeconds),
            required("active_seconds", DOUBLE, CommandUse::activeSeconds),
            required("peak_rss_bytes", LONG, CommandUse::peakRssBytes),
            required("mean_peak_rss_bytes", LONG, CommandUse::meanPeakRssBytes),
            optional("wasted_bytes", LONG, CommandUse::wastedBytes),
            optional("wasted_byte_seconds", DOUBLE, CommandUse::wastedByteSeconds));

    private static final List<Column<ProcessRow>> PROCESS = List.of(
            required("seq", SERIAL, ProcessRow::seq),
            optional("step", LABEL, ProcessRow::step),
            required("pid", SERIAL, ProcessRow::pid),
            required("ppid", INT, ProcessRow::ppid),
            required("uid", LONG, ProcessRow::uid),
            required("command", LABEL, ProcessRow::command),
            required("process_name", LABEL, ProcessRow::processName),
            optional("script", LABEL, ProcessRow::script),
            required("start", TIME, ProcessRow::start),
            required("start_nanos", INT, process -> Sql.fractionNanos(process.start())),
            required("elapsed_seconds", DOUBLE, ProcessRow::elapsedSeconds),
            required("cpu_seconds", DOUBLE, ProcessRow::cpuSeconds),
            required("user_seconds", DOUBLE, ProcessRow::userSeconds),
            required("system_seconds", DOUBLE, ProcessRow::systemSeconds),
            required("peak_rss_bytes", LONG, ProcessRow::peakRssBytes),
            required("peak_vm_bytes", LONG, ProcessRow::peakVmBytes),
            required("threads", INT, ProcessRow::threads),
            optional("exit_code", INT, ProcessRow::exitCode),
            optional("signal", INT, ProcessRow::signal));

    /** Small granules, since finding one job reads the records of a whole granule. */
    static final Table<KeyedRecord> JOBS = new Table<>(
            "jobs",
            new Columns<KeyedRecord>()
                    .add(IDENTITY, job -> job)
                    .add(OWNER, KeyedRecord::record)
                    .add(DETAILS, job -> job.record().details())
                    .add(CPU, job -> job.record().cpu())
                    .add(MEMORY, job -> job.record().memory())
                    .add(ACTIVITY, job -> job.record().activity())
                    .add(JOB, KeyedRecord::record)
                    .list(),
            "job_key, record_id, `end`",
            "end",
            Table.Period.MONTH,
            256);

    static final Table<Part<StepUse>> STEPS = new Table<>(
            "steps",
            Tables.<StepUse>partColumns()
                    .add(OWNER, part -> part.job().record())
                    .add(STEP, Part::value)
                    .list(),
            PART_KEY + "step",
            "job_end",
            Table.Period.MONTH,
            8192);

    static final Table<Part<CommandUse>> COMMANDS = new Table<>(
            "commands",
            Tables.<CommandUse>partColumns()
                    .add(OWNER, part -> part.job().record())
                    .add(COMMAND, Part::value)
                    .add(ACTIVITY, part -> part.value().activity())
                    .list(),
            PART_KEY + "command",
            "job_end",
            Table.Period.MONTH,
            8192);

    static final Table<Part<ProcessRow>> PROCESSES = new Table<>(
            "processes",
            Tables.<ProcessRow>partColumns()
                    .add(PROCESS, Part::value)
                    .add(ACTIVITY, part -> part.value().activity())
                    .list(),
            PART_KEY + "seq",
            "job_end",
            Table.Period.WEEK,
            8192);

    static final List<Table<?>> ALL = List.of(JOBS, STEPS, COMMANDS, PROCESSES);

    private Tables() {}

    private static <T> Columns<Part<T>> partColumns() {
        return new Columns<Part<T>>()
                .add(IDENTITY, Part::job)
                .add(JOB_END, part -> part.job().record());
    }

    private static final class Columns<R> {
        private final List<Column<R>> all = new ArrayList<>();

        <P> Columns<R> add(List<Column<P>> group, Function<R, P> part) {
            group.forEach(column -> all.add(column.of(part)));
            return this;
        }

        List<Column<R>> list() {
            return List.copyOf(all);
        }
    }
}
