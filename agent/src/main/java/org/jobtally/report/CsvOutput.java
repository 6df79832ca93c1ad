package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.JobRecord;
import org.jobtally.model.StepUse;
import org.jobtally.model.Usage;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.JobReport;
import org.jobtally.store.WasteTable;
import org.jspecify.annotations.Nullable;

/** Jobs as one flat table: a row for each job, and then for each of its commands, nodes and steps. */
final class CsvOutput implements Output {
    /** Programs may count on the places of these. Every other figure follows them, in the table's order. */
    private static final String FIXED_COLUMNS = "level,cluster,job_id,display_id,attempt,user,command,node,step,state,"
            + "outcome,complete,start,end,elapsed_seconds,processes,failed,cpu_allocated,cpu_seconds,requested_bytes,"
            + "peak_bytes,max_node_peak_bytes,peak_rss_bytes,wasted_bytes,wasted_byte_seconds,idle_byte_seconds,"
            + "oom_kills,advice_mem,advice_cpus,read_bytes,write_bytes,major_faults,minor_faults,context_switches,"
            + "time_limit_seconds,advice_time,cause,name,script";

    private static final List<String> COLUMNS = Stream.concat(
                    Stream.of(FIXED_COLUMNS.split(",", -1)), Figure.ALL.stream().map(Figure::flatName))
            .distinct()
            .toList();

    @Override
    public void write(JobReport job, OutputStream out) throws IOException {
        write(List.of(job), out);
    }

    @Override
    public void write(GroupReport group, OutputStream out) throws IOException {
        write(group.jobs(), out);
    }

    @Override
    public void write(WasteTable waste, OutputStream out) throws IOException {
        out.write(Csv.line(List.of(
                "by",
                "name",
                "user",
                "jobs",
                "incomplete_jobs",
                "wasted" + waste.of().suffix(),
                "requested" + waste.of().suffix(),
                "wasted_" + waste.of().hourName().toLowerCase(Locale.ROOT).replace('-', '_') + "s")));
        for (WasteTable.Row row : waste.rows()) {
            out.write(Csv.line(Arrays.asList(
                    waste.by(),
                    row.name(),
                    row.user(),
                    row.jobs(),
                    row.incompleteJobs(),
                    row.wastedSeconds(),
                    row.requestedSeconds(),
                    waste.of().hours(row.wastedSeconds()))));
        }
    }

    private static void write(List<JobReport> jobs, OutputStream out) throws IOException {
        out.write(Csv.line(COLUMNS));
        for (JobReport job : jobs) {
            AdviceText advice = AdviceText.of(job.advice());
            new Row("job", job, job.usage())
                    .lifetime(job)
                    .with("advice_mem", advice.mem())
                    .with("advice_cpus", advice.cpus())
                    .with("time_limit_seconds", job.labels().get(Fact.TIME_LIMIT_SECONDS))
                    .with("advice_time", advice.time())
                    .with("cause", CauseText.of(job))
                    .write(out);
            for (CommandUse use : job.commands()) {
                new Row("command", job, use.usage())
                        .with("command", use.command())
                        .with("script", use.script())
                        .with("elapsed_seconds", use.activeSeconds())
                        .write(out);
            }
            for (JobReport.Node node : job.nodes()) {
                new Row("node", job, node.usage())
                        .with("node", node.node())
                        .lifetime(node)
                        .write(out);
            }
            for (StepUse step : job.steps()) {
                new Row("step", job, step.usage())
                        .with("step", step.step())
                        .with("complete", step.isFinal())
                        .with("start", step.start())
                        .with("end", step.end())
                        .write(out);
            }
        }
    }

    private static final class Row {
        private final Map<String, @Nullable Object> cells = new HashMap<>();

        Row(String level, JobReport job, Usage usage) {
            with("level", level)
                    .with("cluster", job.cluster())
                    .with("job_id", job.jobId())
                    .with("display_id", job.displayId())
                    .with("attempt", job.attempt())
                    .with("name", job.labels().name())
                    .with("user", job.user() != null ? job.user() : job.uid());
            Figure.ALL.forEach(figure -> with(figure.flatName(), usage.get(figure)));
        }

        Row with(String column, @Nullable Object value) {
            cells.put(column, value);
            return this;
        }

        Row lifetime(JobRecord record) {
            return with("state", record.state())
                    .with("outcome", record.outcome())
                    .with("complete", record.complete())
                    .with("start", record.start())
                    .with("end", record.end())
                    .with("elapsed_seconds", record.elapsedSeconds());
        }

        void write(OutputStream out) throws IOException {
            out.write(Csv.line(COLUMNS.stream().map(cells::get).toList()));
        }
    }
}
