package org.jobtally.store.clickhouse;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * @param key the columns that identify a row, in sorting order
 * @param endColumn holds the job's end, by which rows are partitioned and expire
 */
record TableDefinition<R>(
        String name, List<Column<R>> columns, String key, String endColumn, Period period, int rowsPerGranule) {

    /** The span of one partition. Its id is a number that grows with time. */
    enum Period {
        MONTH("toYYYYMM(%s)"),
        WEEK("toYYYYMMDD(toMonday(%s))");

        private final String expression;

        Period(String expression) {
            this.expression = expression;
        }

        String of(String time) {
            return expression.replace("%s", time);
        }
    }

    boolean is(TableDefinition<?> other) {
        return name.equals(other.name);
    }

    TableDefinition<R> withOnly(Predicate<Column<R>> kept) {
        return new TableDefinition<>(
                name, columns.stream().filter(kept).toList(), key, endColumn, period, rowsPerGranule);
    }

    String columnNames() {
        return columns.stream().map(column -> Sql.name(column.name())).collect(Collectors.joining(", "));
    }

    /** A row as {@code JSONEachRow} takes it, without what is not known. */
    Map<String, Object> fields(R row) {
        Map<String, Object> fields = new LinkedHashMap<>();
        for (Column<R> column : columns) {
            Object value = column.value().apply(row);
            if (value instanceof Instant time) {
                value = Sql.seconds(time);
            } else if (value instanceof Boolean flag) {
                value = flag ? 1 : 0;
            }
            if (value != null) {
                fields.put(column.name(), value);
            }
        }
        return fields;
    }
}
