package org.jobtally.report.history;

import java.text.Normalizer;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.Lifetime;
import org.jobtally.model.Outcome;
import org.jobtally.model.State;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/** One line of a CSV of jobs. A cell that cannot be read is an {@link IllegalArgumentException} that names it. */
record CsvCells(Map<String, Integer> columns, List<String> cells, char separator, int width) {
    private static final Set<String> UNKNOWN = Set.of("", "-", "na", "n/a", "#n/a", "nan", "null", "none");
    private static final Pattern PLAIN = Pattern.compile("\\d{1,18}+");
    private static final Pattern NUMBER = Pattern.compile("\\+?\\d*\\.?\\d+(?:[eE][-+]?\\d{1,2})?");
    private static final Pattern GROUPED =
            Pattern.compile("[1-9]\\d{0,2}([.,'\u2019\\h])(?:\\d{2,3}\\1){0,9}\\d{3}(?:(?!\\1)[.,]\\d+)?");
    private static final Pattern TIME = Pattern.compile(
            "(\\d{4})[-/.](\\d\\d?)[-/.](\\d\\d?)(?:[T ](\\d\\d?):(\\d\\d)(?::(\\d\\d)([.,]\\d{1,9})?)?)? ?(?:UTC|(Z|[-+][\\d:]+))?");
    /** What {@code jobs} puts before text that a spreadsheet would take for a formula. */
    private static final Pattern FORMULA_GUARD = Pattern.compile("^'(?=[=+@-])");

    /** For a file that gives only a job's mean use of its CPUs. */
    private static final double MEAN_CPUS_MARGIN = 1.2;

    private static final double NOISE_CPUS = 0.25;

    JobRow row(long line, Grouping grouping) {
        if (cells.size() > width && !cells.subList(width, cells.size()).stream().allMatch(String::isBlank)) {
            throw new IllegalArgumentException("it has " + cells.size() + " cells, and the header " + width
                    + "; put quotes around a cell that holds '" + separator + "'");
        }
        String id = Objects.requireNonNullElse(text("job_id"), "line " + line);
        Double seconds = number("elapsed_seconds");
        if (seconds == null) {
            throw refusal("elapsed_seconds", "is not a number, which every run needs");
        }
        boolean complete = flag("complete");
        Long peak = whole("memory_peak_bytes");
        boolean hasNeeds = columns.containsKey("memory_need_bytes");
        Outcome outcome = outcome();
        boolean whole = complete && outcome != Outcome.OUT_OF_MEMORY;
        String name = text("name");
        String group = text("group");
        JobRow row = new JobRow(
                new JobIdentity(
                        Objects.requireNonNullElse(text("cluster"), ""),
                        id,
                        Objects.requireNonNullElse(count("attempt"), 0),
                        null,
                        text("user")),
                new JobRow.Naming(id, name, group, text("comment"), null, text("array_job_id")),
                new Lifetime(
                        word("state").equals("running") || word("outcome").equals("running")
                                ? State.RUNNING
                                : State.ENDED,
                        outcome,
                        null,
                        start(),
                        null,
                        seconds),
                whole("time_limit_seconds"),
                complete,
                new JobRow.MemoryColumns(
                        whole("memory_requested_bytes"),
                        peak,
                        hasNeeds ? whole("memory_need_bytes") : whole ? peak : null,
                        whole("memory_per_cpu_bytes")),
                cpu(seconds),
                new JobRow.GpuColumns(count("gpu_allocated"), count("gpu_used"), number("gpu_busy_seconds")),
                null,
                null,
                columns.containsKey("run_seconds") ? number("run_seconds") : seconds);
        return group == null ? row.groupedBy(grouping) : row;
    }

    private JobRow.CpuColumns cpu(double seconds) {
        Integer allocated = count("cpu_allocated");
        Integer asked = count("cpus_per_task");
        Integer needed = count("cpus_per_task_needed");
        Double cpuSeconds = number("cpu_seconds");
        if (!columns.containsKey("cpus_per_task_needed") && allocated != null && cpuSeconds != null && seconds > 0) {
            double mean = cpuSeconds / seconds;
            asked = allocated;
            needed = (int) Math.max(1, Math.min(allocated, Math.ceil(MEAN_CPUS_MARGIN * mean - NOISE_CPUS)));
        }
        return new JobRow.CpuColumns(allocated, cpuSeconds, null, count("nodes"), count("tasks"), asked, needed);
    }

    private String cell(String column) {
        int at = columns.getOrDefault(column, cells.size());
        return at < cells.size() ? cells.get(at).replace('\u00a0', ' ').strip() : "";
    }

    private @Nullable String text(String column) {
        String cell = Normalizer.normalize(cell(column), Normalizer.Form.NFC);
        return cell.isEmpty()
                ? null
                : cell.charAt(0) == '\'' ? FORMULA_GUARD.matcher(cell).replaceFirst("") : cell;
    }

    /** In lower case; empty for any way to write "unknown". */
    private String word(String column) {
        String word = cell(column).toLowerCase(Locale.ROOT);
        return word.isEmpty() || UNKNOWN.contains(word) ? "" : word;
    }

    private boolean flag(String column) {
        return switch (word(column)) {
            case "", "true", "1", "yes" -> true;
            case "false", "0", "no" -> false;
            default -> throw refusal(column, "is not true or false");
        };
    }

    private @Nullable Outcome outcome() {
        String word = word("outcome");
        try {
            return word.isEmpty() || word.equals("running")
                    ? null
                    : Outcome.valueOf(word.toUpperCase(Locale.ROOT).replace(' ', '_'));
        } catch (IllegalArgumentException e) {
            throw refusal(
                    "outcome",
                    "is not one of " + List.of(Outcome.values()).toString().toLowerCase(Locale.ROOT));
        }
    }

    /** A time with no zone is UTC, as it was before a spreadsheet dropped the Z. */
    private Instant start() {
        Matcher time = TIME.matcher(cell("start"));
        try {
            if (time.matches()) {
                int[] parts = new int[6];
                Arrays.setAll(parts, i -> time.group(i + 1) == null ? 0 : Integer.parseInt(time.group(i + 1)));
                double fraction = time.group(7) == null
                        ? 0
                        : Double.parseDouble(time.group(7).replace(',', '.'));
                return LocalDateTime.of(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5])
                        .toInstant(time.group(8) == null ? ZoneOffset.UTC : ZoneOffset.of(time.group(8)))
                        .plusNanos(Math.round(fraction * 1e9));
            }
        } catch (DateTimeException e) {
            throw refusal("start", "is not a time that exists");
        }
        throw refusal("start", "is not a time with the year first; format the column like 2026-01-05 09:00:00");
    }

    private @Nullable Integer count(String column) {
        Long count = whole(column);
        return count == null ? null : Integer.valueOf((int) Math.min(count, 1 << 24));
    }

    private @Nullable Long whole(String column) {
        Double number = number(column);
        return number == null ? null : Long.valueOf((long) Math.ceil(number));
    }

    private @Nullable Double number(String column) {
        String word = word(column);
        if (word.isEmpty()) {
            return null;
        }
        if (!PLAIN.matcher(word).matches()) {
            Matcher grouped = GROUPED.matcher(word);
            if (grouped.matches() && (column.endsWith("_bytes") || isThousands(column, grouped))) {
                word = word.replace(grouped.group(1), "");
            }
            word = word.replace(',', '.');
            if (!NUMBER.matcher(word).matches() || Double.parseDouble(word) > 0x1p60) {
                throw refusal(column, "is not a number from 0 up, without a unit");
            }
        }
        return Double.valueOf(word);
    }

    /** Seconds such as 1.234 or 1,234 are thousands only where the row's bytes are grouped by that mark too. */
    private boolean isThousands(String column, Matcher number) {
        String mark = number.group(1);
        if (!".,".contains(mark) || number.end() - number.end(1) > 3) {
            return true;
        }
        Matcher bytes = GROUPED.matcher(cell("memory_peak_bytes"));
        if (bytes.matches() || bytes.reset(cell("memory_requested_bytes")).matches()) {
            return bytes.group(1).equals(mark);
        }
        if (mark.equals(",") && separator == ',') {
            throw refusal(column, "could have a decimal comma or thousands; write it with a point and no comma");
        }
        return false;
    }

    private IllegalArgumentException refusal(String column, String cause) {
        String cell = cell(column);
        return new IllegalArgumentException(
                column + (cell.isEmpty() ? " is empty" : " '" + SafeText.truncate(cell, 40) + "' " + cause));
    }
}
