package org.jobtally.report;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.support.Amounts;
import org.jobtally.support.Durations;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** Rows of raw text under headings. The page that shows it makes the text safe. */
public final class Table {
    /** The cell of a figure that is not known. */
    public static final String UNKNOWN = "-";

    public enum Kind {
        TEXT,
        NUMBER,
        /** Holds {@link Bar}s. */
        BAR
    }

    public record Column(String heading, Kind kind) {}

    /** A share from 0 to 1, drawn and written. */
    public record Bar(double share) {}

    private final List<Column> columns = new ArrayList<>();
    private final List<List<Object>> rows = new ArrayList<>();

    public Table text(String heading) {
        return column(heading, Kind.TEXT);
    }

    public Table numbers(String... headings) {
        Stream.of(headings).forEach(heading -> column(heading, Kind.NUMBER));
        return this;
    }

    public Table bars(String heading) {
        return column(heading, Kind.BAR);
    }

    /** Cells past the last column are dropped, and missing ones are blank. */
    public void row(Object... cells) {
        rows.add(IntStream.range(0, columns.size())
                .mapToObj(i -> i < cells.length ? cells[i] : "")
                .toList());
    }

    List<Column> columns() {
        return columns;
    }

    List<List<Object>> rows() {
        return rows;
    }

    private Table column(String heading, Kind kind) {
        columns.add(new Column(heading, kind));
        return this;
    }

    static String size(@Nullable Long bytes) {
        return bytes == null ? UNKNOWN : Sizes.format(bytes);
    }

    static String time(@Nullable Double seconds) {
        return seconds == null ? UNKNOWN : Durations.format(seconds);
    }

    static String count(@Nullable Long count) {
        return count == null ? UNKNOWN : Amounts.count(count);
    }

    static Object share(@Nullable Number part, @Nullable Number whole) {
        return part == null || whole == null || whole.doubleValue() <= 0
                ? UNKNOWN
                : new Bar(part.doubleValue() / whole.doubleValue());
    }
}
