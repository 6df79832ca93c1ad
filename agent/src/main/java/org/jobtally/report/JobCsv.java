package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jobtally.model.Activity;
import org.jobtally.model.CommandUse;
import org.jobtally.model.CpuUse;
import org.jobtally.model.StepUse;
import org.jobtally.model.merge.JobMemory;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.RecordShape;
import org.jspecify.annotations.Nullable;

/** Jobs as one flat table: a row for each job, and then for each of its commands, nodes and steps. */
final class JobCsv {
    private static final List<String> COLUMNS = Stream.concat(
                    Stream.of(
                            "level",
                            "cluster",
                            "job_id",
                            "display_id",
                            "attempt",
                            "user",
                            "command",
                            "node",
                            "step",
                            "state",
                            "outcome",
                            "complete",
                            "start",
                            "end",
                            "elapsed_seconds",
                            "processes",
                            "failed",
                            "cpu_allocated",
                            "cpu_seconds",
                            "requested_bytes",
                            "peak_bytes",
                            "max_node_peak_bytes",
                            "peak_rss_bytes",
                            "wasted_bytes",
                            "wasted_byte_seconds",
                            "idle_byte_seconds",
                            "oom_kills",
                            "advice_mem",
                            "advice_cpus"),
                    Csv.header(Activity.class).stream())
            .toList();

    private JobCsv() {}

    static void write(List<JobReport> jobs, OutputStream out) throws IOException {
        out.write(Csv.line(COLUMNS));
        for (JobReport job : jobs) {
            new Row("job", job)
                    .with("state", job.state())
                    .with("outcome", job.outcome())
                    .with("complete", job.complete())
                    .times(job.start(), job.end(), job.elapsedSeconds())
                    .with("processes", job.processes())
                    .use(job.cpu(), job.memory())
                    .with("oom_kills", job.oomKills())
                    .with("advice_mem", job.advice().mem())
                    .with("advice_cpus", job.advice().cpus())
                    .activity(job.activity())
                    .write(out);
            for (CommandUse use : job.commands()) {
                command(job, use).write(out);
            }
            for (JobReport.Node node : job.nodes()) {
                node(job, node).write(out);
            }
            for (StepUse step : job.steps()) {
                step(job, step).write(out);
            }
        }
    }

    private static Row command(JobReport job, CommandUse use) {
        return new Row("command", job)
                .with("command", use.command())
                .with("elapsed_seconds", use.activeSeconds())
                .with("processes", use.processes())
                .with("failed", use.failed())
                .with("cpu_seconds", use.cpuSeconds())
                .with("peak_rss_bytes", use.peakRssBytes())
                .with("wasted_bytes", use.wastedBytes())
                .with("wasted_byte_seconds", use.wastedByteSeconds())
                .activity(use.activity());
    }

    private static Row node(JobReport job, JobReport.Node node) {
        return new Row("node", job)
                .with("node", node.node())
                .with("state", node.state())
                .with("outcome", node.outcome())
                .with("complete", node.complete())
                .times(node.start(), node.end(), node.elapsedSeconds())
                .with("processes", node.processes())
                .use(node.cpu(), node.memory())
                .with("oom_kills", node.oomKills())
                .activity(node.activity());
    }

    private static Row step(JobReport job, StepUse step) {
        return new Row("step", job)
                .with("step", step.step())
                .with("complete", step.isFinal())
                .with("start", step.start())
                .with("end", step.end())
                .with("processes", step.processes())
                .with("cpu_seconds", step.cpu().seconds())
                .with("peak_bytes", step.memory().peakBytes())
                .with("peak_rss_bytes", step.memory().peakRssBytes())
                .with("oom_kills", step.oomKills());
    }

    private static final class Row {
        private final @Nullable Object[] cells = new Object[COLUMNS.size()];

        Row(String level, JobReport job) {
            with("level", level)
                    .with("cluster", job.cluster())
                    .with("job_id", job.jobId())
                    .with("display_id", job.displayId())
                    .with("attempt", job.attempt())
                    .with("user", job.user() != null ? job.user() : job.uid());
        }

        Row with(String column, @Nullable Object value) {
            cells[COLUMNS.indexOf(column)] = value;
            return this;
        }

        Row times(Instant start, @Nullable Instant end, double elapsedSeconds) {
            return with("start", start).with("end", end).with("elapsed_seconds", elapsedSeconds);
        }

        Row use(CpuUse cpu, JobMemory memory) {
            return with("cpu_allocated", cpu.allocated())
                    .with("cpu_seconds", cpu.seconds())
                    .with("requested_bytes", memory.requestedBytes())
                    .with("peak_bytes", memory.peakBytes())
                    .with("max_node_peak_bytes", memory.maxNodePeakBytes())
                    .with("wasted_byte_seconds", memory.wastedByteSeconds())
                    .with("idle_byte_seconds", memory.idleByteSeconds());
        }

        Row activity(Activity activity) {
            RecordShape.of(Activity.class).fields().forEach(field -> with(field.name(), field.get(activity)));
            return this;
        }

        void write(OutputStream out) throws IOException {
            out.write(Csv.line(Arrays.asList(cells)));
        }
    }
}
