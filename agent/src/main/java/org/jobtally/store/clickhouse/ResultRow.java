package org.jobtally.store.clickhouse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Map;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** One line of {@code JSONEachRow}. Servers differ in whether they quote 64-bit integers. */
final class ResultRow {
    private final Map<?, ?> fields;

    private ResultRow(Map<?, ?> fields) {
        this.fields = fields;
    }

    /** Null if the line is no row. A query that fails after its first rows ends with the error, as text or JSON. */
    static @Nullable ResultRow parse(byte[] line) {
        try {
            return Json.readTree(new ByteArrayInputStream(line)) instanceof Map<?, ?> fields
                            && !fields.containsKey("exception")
                    ? new ResultRow(fields)
                    : null;
        } catch (IOException e) {
            return null;
        }
    }

    String text(String column) throws IOException {
        if (fields.get(column) instanceof String text) {
            return text;
        }
        throw unexpected(column);
    }

    long integer(String column) throws IOException {
        try {
            return fields.get(column) instanceof Long number ? number : Long.parseLong(text(column));
        } catch (NumberFormatException e) {
            throw unexpected(column);
        }
    }

    /** JSON has no infinity, so a sum that overflows comes as null. */
    double real(String column) throws IOException {
        if (fields.containsKey(column) && fields.get(column) == null) {
            return Double.POSITIVE_INFINITY;
        }
        if (fields.get(column) instanceof Number number) {
            return number.doubleValue();
        }
        throw unexpected(column);
    }

    @Nullable
    String optionalText(String column) throws IOException {
        return fields.get(column) == null ? null : text(column);
    }

    @Nullable
    Long optionalLong(String column) throws IOException {
        return fields.get(column) == null ? null : Long.valueOf(integer(column));
    }

    @Nullable
    Integer optionalInt(String column) throws IOException {
        return fields.get(column) == null ? null : Integer.valueOf((int) integer(column));
    }

    private static IOException unexpected(String column) {
        return new IOException("ClickHouse's answer has no usable column " + column);
    }
}
