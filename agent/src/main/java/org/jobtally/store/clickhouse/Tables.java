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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jobtally.model.Activity;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.GpuUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.StepUse;
import org.jobtally.model.Usage;
import org.jobtally.model.UsageLevel;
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
            required(
                    "group_keys",
                    TEXT_LIST,
                    record -> JobId.keysOf(record).stream().skip(1).toList()),
            required("record", TEXT, record -> new String(Json.toLine(record), StandardCharsets.UTF_8).strip()));

    /** The facts whose columns are not plain optional ones. The account is among the owner's columns. */
    private static final List<Column<JobDetails>> SPECIAL_FACTS = List.of(
            required("scheduler", LABEL, JobDetails::scheduler),
            optional("partition", LABEL, JobDetails::partition),
            required("uses_gpus", FLAG, JobDetails::usesGpus),
            required("whole_node", FLAG, JobDetails::wholeNode));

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
            required("final", FLAG, StepUse::isFinal));

    private static final List<Column<GpuUse>> GPU = List.of(
            required("index", INT, use -> use.gpu().index()),
            optional("uuid", LABEL, use -> use.gpu().uuid()),
            optional("model", LABEL, use -> use.gpu().model()),
            optional("memory_total_bytes", LONG, use -> use.gpu().memoryTotalBytes()),
            optional("peak_memory_bytes", LONG, GpuUse::peakMemoryBytes),
            optional("busy_seconds", DOUBLE, GpuUse::busySeconds),
            optional("idle_seconds", DOUBLE, GpuUse::idleSeconds),
            optional("energy_joules", DOUBLE, GpuUse::energyJoules),
            required("shared", FLAG, GpuUse::shared),
            optional("used", FLAG, GpuUse::used),
            optional("unknown_reason", LABEL, GpuUse::unknownReason));

    private static final List<Column<ProcessRow>> PROCESS = List.of(
            required("seq", SERIAL, ProcessRow::seq),
            optional("step", LABEL, ProcessRow::step),
            required("pid", SERIAL, ProcessRow::pid),
            required("ppid", INT, ProcessRow::ppid),
            required("uid", LONG, ProcessRow::uid),
            required("command", LABEL, ProcessRow::command),
            required("process_name", LABEL, process -> process.program().processName()),
            optional("script", LABEL, ProcessRow::script),
            required("start", TIME, ProcessRow::start),
            required("start_nanos", INT, process -> Sql.fractionNanos(process.start())),
            required("elapsed_seconds", DOUBLE, ProcessRow::elapsedSeconds),
            required("cpu_seconds", DOUBLE, ProcessRow::cpuSeconds),
            required("user_seconds", DOUBLE, process -> process.cost().userSeconds()),
            required("system_seconds", DOUBLE, process -> process.cost().systemSeconds()),
            required("peak_rss_bytes", LONG, ProcessRow::peakRssBytes),
            required("peak_vm_bytes", LONG, process -> process.cost().peakVmBytes()),
            required("threads", INT, process -> process.cost().threads()),
            optional("exit_code", INT, ProcessRow::exitCode),
            optional("signal", INT, ProcessRow::signal));

    /** Small granules, since finding one job reads the records of a whole granule. */
    static final TableDefinition<KeyedRecord> JOBS = new TableDefinition<>(
            "jobs",
            new Columns<KeyedRecord>()
                    .add(IDENTITY, job -> job)
                    .add(OWNER, KeyedRecord::record)
                    .add(facts(), job -> job.record().details())
                    .add(figures(UsageLevel.NODE), job -> job.record().usage())
                    .add(JOB, KeyedRecord::record)
                    .list(),
            "job_key, record_id, `end`",
            "end",
            TableDefinition.Period.MONTH,
            256);

    static final TableDefinition<Part<StepUse>> STEPS = new TableDefinition<>(
            "steps",
            Tables.<StepUse>partColumns()
                    .add(OWNER, part -> part.job().record())
                    .add(STEP, Part::value)
                    .add(figures(UsageLevel.STEP), part -> part.value().usage())
                    .list(),
            PART_KEY + "step",
            "job_end",
            TableDefinition.Period.MONTH,
            8192);

    static final TableDefinition<Part<CommandUse>> COMMANDS = new TableDefinition<>(
            "commands",
            Tables.<CommandUse>partColumns()
                    .add(OWNER, part -> part.job().record())
                    .add(List.of(required("command", LABEL, CommandUse::command)), Part::value)
                    .add(figures(UsageLevel.COMMAND), part -> part.value().usage())
                    .add(List.of(optional("script", LABEL, CommandUse::script)), Part::value)
                    .add(
                            List.of(optional("name", TEXT, JobDetails::name)),
                            part -> part.job().record().details())
                    .list(),
            PART_KEY + "command",
            "job_end",
            TableDefinition.Period.MONTH,
            8192);

    static final TableDefinition<Part<ProcessRow>> PROCESSES = new TableDefinition<>(
            "processes",
            Tables.<ProcessRow>partColumns()
                    .add(PROCESS, Part::value)
                    .add(ACTIVITY, part -> part.value().activity())
                    .list(),
            PART_KEY + "seq",
            "job_end",
            TableDefinition.Period.WEEK,
            8192);

    /** The first release's schema lacks it. */
    static final TableDefinition<Part<GpuUse>> GPUS = new TableDefinition<>(
            "gpus",
            Tables.<GpuUse>partColumns()
                    .add(OWNER, part -> part.job().record())
                    .add(GPU, Part::value)
                    .list(),
            PART_KEY + "`index`",
            "job_end",
            TableDefinition.Period.MONTH,
            8192);

    static final List<TableDefinition<?>> ALL = List.of(JOBS, STEPS, COMMANDS, PROCESSES, GPUS);

    private Tables() {}

    /** Only ended jobs are exported, so there is no count of running processes. */
    private static List<Column<Usage>> figures(UsageLevel level) {
        return level.figures().stream()
                .filter(figure -> !figure.equals(Figure.RUNNING))
                .map(figure -> new Column<Usage>(
                        level == UsageLevel.COMMAND ? figure.flatName() : figure.columnName(),
                        Column.Type.of(figure.unit().type()),
                        !figure.isRequiredOn(level),
                        usage -> usage.get(figure)))
                .toList();
    }

    private static List<Column<JobDetails>> facts() {
        Map<String, Column<JobDetails>> byName = new LinkedHashMap<>();
        for (Fact<?> fact : Fact.ALL) {
            byName.put(fact.name(), optional(fact.name(), Column.Type.of(fact.type()), details -> details.get(fact)));
        }
        SPECIAL_FACTS.forEach(column -> byName.put(column.name(), column));
        byName.remove(Fact.ACCOUNT.name());
        return List.copyOf(byName.values());
    }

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
