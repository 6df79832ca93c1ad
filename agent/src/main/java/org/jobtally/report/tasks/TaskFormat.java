package org.jobtally.report.tasks;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jobtally.model.TaskRow;
import org.jobtally.report.Table;
import org.jobtally.report.TextTable;
import org.jobtally.support.Amounts;
import org.jobtally.support.Durations;
import org.jobtally.support.Json;
import org.jobtally.support.SafeText;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** The ways to print task rows. All but the table are for programs, and keep their shape. */
public enum TaskFormat {
    TEXT,
    PARSABLE,
    JSON,
    INFLUX;

    private static final String PARSABLE_HEADER =
            "level|job_id|node|step|task|pid|command|processes|rss_bytes|vm_bytes|peak_rss_bytes|cpu_seconds|sampled_at"
                    + "|limit_bytes|limit_share|busy_cpus|name|script|largest_program";
    /** Rows from other nodes come through the archive, and are older than this. */
    private static final Duration FRESH = Duration.ofSeconds(10);

    private static final int TABLE_WIDTH = 160;

    public void write(List<TaskRow> rows, Instant now, OutputStream out) throws IOException {
        if (this == PARSABLE) {
            out.write((PARSABLE_HEADER + "\n").getBytes(StandardCharsets.UTF_8));
        }
        writeMore(rows, now, out);
    }

    /** For a stream that has had its header. */
    public void writeMore(List<TaskRow> rows, Instant now, OutputStream out) throws IOException {
        Stream<String> lines = switch (this) {
            case TEXT -> table(rows, now).stream();
            case PARSABLE -> rows.stream().map(TaskFormat::parsable);
            case JSON -> rows.stream().map(row -> new String(Json.toLine(row), StandardCharsets.UTF_8).strip());
            case INFLUX -> rows.stream().map(TaskFormat::influx);
        };
        for (String line : lines.toList()) {
            out.write((line + "\n").getBytes(StandardCharsets.UTF_8));
        }
    }

    private static List<String> table(List<TaskRow> rows, Instant now) {
        if (rows.isEmpty()) {
            return List.of("No running jobs.");
        }
        Table table = new Table()
                .text("JOB")
                .text("NODE")
                .text("STEP")
                .numbers("TASK", "PID")
                .text("COMMAND")
                .numbers("PROCS", "RSS", "VM", "PEAK RSS", "CPU");
        boolean aged = rows.stream().anyMatch(row -> row.sampledAt().isBefore(now.minus(FRESH)));
        if (aged) {
            table.numbers("AGE");
        }
        boolean anyGpu = rows.stream().anyMatch(row -> row.use().gpuMemoryBytes() != null);
        if (anyGpu) {
            table.numbers("GPU MEMORY");
        }
        table.numbers("OF LIMIT", "CPUS NOW").text("LARGEST").text("NAME");
        for (TaskRow row : rows) {
            List<Object> cells = new ArrayList<>(List.of(
                    row.jobId(),
                    row.node(),
                    Objects.toString(row.step(), "all"),
                    Objects.toString(row.task(), "all"),
                    Objects.toString(row.pid(), ""),
                    Objects.toString(row.command(), ""),
                    row.use().processes(),
                    Sizes.format(row.use().rssBytes()),
                    Sizes.format(row.use().vmBytes()),
                    Sizes.format(row.use().peakRssBytes()),
                    Durations.format(row.use().cpuSeconds())));
            if (aged) {
                cells.add(Durations.format((double)
                        Math.max(0, now.getEpochSecond() - row.sampledAt().getEpochSecond())));
            }
            if (anyGpu) {
                Long gpuBytes = row.use().gpuMemoryBytes();
                cells.add(gpuBytes == null ? Table.UNKNOWN : Sizes.format(gpuBytes));
            }
            TaskRow.Load load = row.load();
            Collections.addAll(
                    cells,
                    load.limitShare() == null ? Table.UNKNOWN : Amounts.percent(load.limitShare()),
                    load.busyCpus() == null ? Table.UNKNOWN : String.format(Locale.ROOT, "%.2f", load.busyCpus()),
                    row.level() == TaskRow.Level.TASK
                            ? Objects.toString(row.names().largestProgram(), "")
                            : "",
                    row.level() == TaskRow.Level.NODE
                            ? Objects.toString(row.names().name(), "")
                            : "");
            table.row(cells.toArray());
        }
        return TextTable.lines(table, TABLE_WIDTH);
    }

    private static String parsable(TaskRow row) {
        Object[] cells = {
            level(row),
            row.jobId(),
            row.node(),
            row.step(),
            row.task(),
            row.pid(),
            row.command(),
            row.use().processes(),
            row.use().rssBytes(),
            row.use().vmBytes(),
            row.use().peakRssBytes(),
            seconds(row),
            row.sampledAt(),
            row.load().limitBytes(),
            row.load().limitShare(),
            row.load().busyCpus(),
            row.names().name(),
            row.names().script(),
            row.names().largestProgram()
        };
        return String.join(
                "|",
                Stream.of(cells)
                        .map(cell ->
                                SafeText.forTerminal(Objects.toString(cell, "")).replace("|", "\\x7c"))
                        .toList());
    }

    /** Names are fields: as tags they would let a user make series without end. */
    private static String influx(TaskRow row) {
        Instant at = row.sampledAt();
        return "jobtally_" + level(row)
                + tag("job_id", row.jobId()) + tag("node", row.node()) + tag("step", row.step())
                + tag("task", row.task())
                + " processes=" + row.use().processes() + "i,rss_bytes="
                + row.use().rssBytes() + "i,vm_bytes=" + row.use().vmBytes()
                + "i,peak_rss_bytes=" + row.use().peakRssBytes() + "i,cpu_seconds=" + seconds(row)
                + field("pid", row.pid()) + field("command", row.command())
                + field("gpu_memory_bytes", row.use().gpuMemoryBytes())
                + field("limit_bytes", row.load().limitBytes())
                + field("limit_share", row.load().limitShare())
                + field("busy_cpus", row.load().busyCpus())
                + field("name", row.names().name())
                + field("script", row.names().script())
                + field("largest_program", row.names().largestProgram())
                + " "
                + (TimeUnit.SECONDS.toNanos(at.getEpochSecond()) + at.getNano());
    }

    private static String field(String name, @Nullable Object value) {
        if (value instanceof String text) {
            return "," + name + "=\""
                    + SafeText.forTerminal(text).replace("\\", "\\\\").replace("\"", "\\\"") + "\"";
        }
        return value == null ? "" : "," + name + "=" + value + (value instanceof Double ? "" : "i");
    }

    private static String tag(String name, @Nullable Object value) {
        String text = Objects.toString(value, "");
        return text.isEmpty() ? "" : "," + name + "=" + text.replaceAll("[^\\w.+\\[\\]-]", "_");
    }

    private static String level(TaskRow row) {
        return row.level().name().toLowerCase(Locale.ROOT);
    }

    private static String seconds(TaskRow row) {
        return String.format(Locale.ROOT, "%.3f", row.use().cpuSeconds());
    }
}
