package org.jobtally.store.clickhouse;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Rows in ClickHouse's Native format, gzipped. Unlike the text formats it keeps every bit of a double and needs no
 * escaping; unlike RowBinary it names each column's type, so the server refuses what does not fit.
 *
 * <pre>
 * block:    count of columns, count of rows, columns       counts are LEB128
 * column:   name, type, values                             text is a count and UTF-8; numbers are little-endian
 * Nullable: a byte for each row (1 is null), then values
 * Array:    8 bytes for each row (where it ends), then all elements
 * </pre>
 */
final class NativeBlock {
    private final byte[] buffer = new byte[16 << 10];
    private final OutputStream out;
    private int filled;

    private NativeBlock(OutputStream out) {
        this.out = out;
    }

    static <R> byte[] encode(Table<R> table, List<R> rows) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream gzip = new FastGzip(packed)) {
            NativeBlock block = new NativeBlock(gzip);
            block.count(table.columns().size());
            block.count(rows.size());
            for (Column<R> column : table.columns()) {
                block.column(column, rows);
            }
            block.drain();
        }
        return packed.toByteArray();
    }

    private <R> void column(Column<R> column, List<R> rows) throws IOException {
        text(column.name());
        text(column.sqlType());
        if (column.nullable()) {
            for (R row : rows) {
                number(column.value().apply(row) == null ? 1 : 0, 1);
            }
        }
        if (column.type() == Column.Type.TEXT_LIST) {
            long end = 0;
            for (R row : rows) {
                end += elements(column.value().apply(row)).size();
                number(end, 8);
            }
        }
        for (R row : rows) {
            value(column.type(), column.value().apply(row));
        }
    }

    private void value(Column.Type type, @Nullable Object value) throws IOException {
        switch (type) {
            case TEXT, LABEL ->
                text(
                        value instanceof Enum<?> constant
                                ? constant.name().toLowerCase(Locale.ROOT)
                                : Objects.toString(value, ""));
            case TEXT_LIST -> {
                for (Object element : elements(value)) {
                    text(String.valueOf(element));
                }
            }
            case FLAG -> number(value instanceof Boolean flag && flag ? 1 : 0, 1);
            case INT -> number(value == null ? 0 : ((Number) value).intValue(), 4);
            case LONG, SERIAL, HASH -> number(value == null ? 0 : ((Number) value).longValue(), 8);
            case DOUBLE -> number(value == null ? 0 : Double.doubleToLongBits((Double) value), 8);
            case TIME -> number(value == null ? 0 : Sql.seconds((Instant) value), 4);
        }
    }

    private static List<?> elements(@Nullable Object value) {
        return value == null ? List.of() : (List<?>) value;
    }

    private void text(String text) throws IOException {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        count(bytes.length);
        for (byte b : bytes) {
            number(b, 1);
        }
    }

    private void count(int count) throws IOException {
        int rest = count;
        for (; rest >= 0x80; rest >>>= 7) {
            number(rest | 0x80, 1);
        }
        number(rest, 1);
    }

    private void number(long value, int bytes) throws IOException {
        if (filled + bytes > buffer.length) {
            drain();
        }
        for (int i = 0; i < bytes; i++) {
            buffer[filled++] = (byte) (value >>> (8 * i));
        }
    }

    private void drain() throws IOException {
        out.write(buffer, 0, filled);
        filled = 0;
    }

    private static final class FastGzip extends GZIPOutputStream {
        FastGzip(OutputStream out) throws IOException {
            super(out, 16 << 10);
            def.setLevel(Deflater.BEST_SPEED);
        }
    }
}
