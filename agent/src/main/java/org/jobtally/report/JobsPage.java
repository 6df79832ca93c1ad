package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jobtally.model.Lifetime;
import org.jobtally.model.Outcome;
import org.jobtally.model.State;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;
import org.jobtally.support.Amounts;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/** A list of jobs, newest first. */
public final class JobsPage {
    /** Names are cut to keep within this. */
    private static final int WIDTH = 100;

    private static final int GPU_WIDTH = 12;
    private static final DateTimeFormatter STARTED = DateTimeFormatter.ofPattern("MM-dd HH:mm", Locale.ROOT);

    /** Programs may count on the places of these. The row's other fields follow. */
    private static final String FIXED_COLUMNS = "cluster,job_id,attempt,user,name,group,start,elapsed_seconds,"
            + "time_limit_seconds,outcome,complete,memory_requested_bytes,memory_peak_bytes,cpu_allocated,cpu_seconds,"
            + "wasted_byte_seconds,top_command";

    private JobsPage() {}

    public static void writeCsv(List<JobRow> rows, OutputStream out) throws IOException {
        List<String> fields = Csv.header(JobRow.class);
        List<String> columns = Stream.concat(Stream.of(FIXED_COLUMNS.split(",", -1)), fields.stream())
                .distinct()
                .toList();
        List<Integer> places = columns.stream().map(fields::indexOf).toList();
        out.write(Csv.line(columns));
        for (JobRow row : rows) {
            out.write(Csv.line(places.stream().map(Csv.cells(row)::get).toList()));
        }
    }

    /** Of at least one row. An array's share a line. */
    public static String text(List<JobRow> rows, int mostLines, ZonedDateTime now) {
        Map<Object, List<JobRow>> lines = new LinkedHashMap<>();
        for (JobRow row : rows) {
            String array = row.naming().arrayJobId();
            lines.computeIfAbsent(
                            array == null ? lines.size() : List.of(row.cluster(), array), unused -> new ArrayList<>())
                    .add(row);
        }
        List<List<JobRow>> shown = lines.values().stream().limit(mostLines).toList();
        List<JobRow> jobs = shown.stream().flatMap(List::stream).toList();
        boolean gpus = jobs.stream().anyMatch(job -> job.gpu().gpuAllocated() != null);
        Table table = new Table()
                .text("JOB")
                .text("NAME")
                .numbers("STARTED", "ELAPSED")
                .text("OUTCOME")
                .numbers("REQUESTED", "NEEDED");
        (gpus ? table.numbers("GPUS BUSY") : table).text("TOP COMMAND");
        shown.forEach(line -> table.row(cells(line, gpus, now)));

        List<String> text = new ArrayList<>(TextTable.lines(table, WIDTH + (gpus ? GPU_WIDTH : 0)));
        text.add("");
        if (jobs.size() < rows.size()) {
            text.add("And " + Amounts.count(rows.size() - jobs.size(), "earlier job") + ": give --limit or --name.");
        }
        if (shown.size() < jobs.size()) {
            text.add("An array's line has the largest figures of its tasks.");
        }
        if (!jobs.stream().allMatch(JobRow::complete)) {
            text.add("* Incomplete. The job's own report says why.");
        }
        text.add("One job in full: jobtally report " + SafeText.forTerminal(id(shown.get(0)))
                + "    What to request: jobtally advise");
        return String.join("\n", text) + "\n";
    }

    private static Object[] cells(List<JobRow> tasks, boolean gpus, ZonedDateTime now) {
        JobRow newest = tasks.get(0);
        List<Object> cells = new ArrayList<>(List.of(
                id(tasks) + (tasks.stream().allMatch(JobRow::complete) ? "" : "*"),
                Objects.requireNonNullElse(name(newest.naming()), Table.UNKNOWN),
                started(newest.lifetime().start().atZone(now.getZone()), now),
                Table.time(largest(tasks, task -> task.lifetime().elapsedSeconds())),
                outcome(tasks),
                Table.size(largest(tasks, task -> task.memory().memoryRequestedBytes())),
                Table.size(largest(tasks, task -> task.memory().memoryPeakBytes()))));
        if (gpus) {
            Integer count = largest(tasks, task -> task.gpu().gpuAllocated());
            Double busy = largest(tasks, JobsPage::gpuShare);
            cells.add(count == null ? "" : (busy == null ? "?" : Amounts.percent(busy)) + " of " + count);
        }
        cells.add(Objects.requireNonNullElse(newest.topCommand(), Table.UNKNOWN));
        return cells.toArray();
    }

    /** As in {@code ls}, the year takes the place of the hour after six months. */
    private static String started(ZonedDateTime start, ZonedDateTime now) {
        return start.format(start.isBefore(now.minusMonths(6)) ? DateTimeFormatter.ISO_LOCAL_DATE : STARTED);
    }

    private static String id(List<JobRow> tasks) {
        JobRow.Naming naming = tasks.get(0).naming();
        return tasks.size() > 1 ? String.valueOf(naming.arrayJobId()) : naming.displayId();
    }

    /** Snakemake gives all its jobs one random name, and has the rule in the comment. */
    private static @Nullable String name(JobRow.Naming naming) {
        return naming.group() != null && Grouping.originOf(naming) == Grouping.Origin.SNAKEMAKE
                ? naming.group()
                : naming.name();
    }

    /** Of an array, the worst that any task had. */
    private static String outcome(List<JobRow> tasks) {
        JobRow worst = Collections.max(
                tasks,
                Comparator.comparing((JobRow task) ->
                                Objects.requireNonNullElse(task.lifetime().outcome(), Outcome.COMPLETED))
                        .thenComparing(task -> task.lifetime().state() == State.RUNNING));
        String word = outcome(worst.lifetime());
        long like = tasks.stream()
                .filter(task -> outcome(task.lifetime()).equals(word))
                .count();
        return tasks.size() == 1 ? word : (like < tasks.size() ? like + "/" : "") + tasks.size() + " " + word;
    }

    private static String outcome(Lifetime job) {
        if (job.state() == State.RUNNING || job.outcome() == null) {
            return job.state().name().toLowerCase(Locale.ROOT);
        }
        return job.outcome() == Outcome.TIMEOUT
                ? "timed out"
                : job.outcome().name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    private static @Nullable Double gpuShare(JobRow job) {
        double heldSeconds = Objects.requireNonNullElse(job.gpu().gpuAllocated(), 0)
                * job.lifetime().elapsedSeconds();
        Double busySeconds = job.gpu().gpuBusySeconds();
        return busySeconds == null || heldSeconds <= 0 ? null : Double.valueOf(Math.min(1, busySeconds / heldSeconds));
    }

    private static <T extends Comparable<T>> @Nullable T largest(
            List<JobRow> tasks, Function<JobRow, @Nullable T> figure) {
        return tasks.stream()
                .flatMap(task -> Stream.ofNullable(figure.apply(task)))
                .max(Comparator.naturalOrder())
                .orElse(null);
    }
}
