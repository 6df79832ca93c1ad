package org.jobtally.report;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jobtally.support.RecordShape;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/** Lines of CSV that a spreadsheet reads as data, never as formulas. */
final class Csv {
    private static final String FORMULA_STARTS = "=+-@\uff1d\uff0b\uff0d\uff20";

    private Csv() {}

    /** An unknown value is an empty cell. */
    static byte[] line(List<?> cells) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < cells.size(); i++) {
            line.append(i == 0 ? "" : ",").append(cell(cells.get(i)));
        }
        return line.append('\n').toString().getBytes(StandardCharsets.UTF_8);
    }

    /** A record's field names, as in JSON. */
    static List<String> header(Class<?> type) {
        List<String> names = new ArrayList<>();
        for (RecordShape.Field field : RecordShape.of(type).fields()) {
            names.addAll(field.inline() ? header(field.rawType()) : List.of(field.name()));
        }
        return names;
    }

    static List<@Nullable Object> cells(Object record) {
        List<@Nullable Object> cells = new ArrayList<>();
        for (RecordShape.Field field : RecordShape.of(record.getClass()).fields()) {
            Object value = field.get(record);
            if (field.inline() && value != null) {
                cells.addAll(cells(value));
            } else {
                cells.add(value);
            }
        }
        return cells;
    }

    private static String cell(@Nullable Object value) {
        if (value instanceof Double number) {
            return Double.isFinite(number)
                    ? BigDecimal.valueOf(number).stripTrailingZeros().toPlainString()
                    : "";
        }
        if (value instanceof Enum<?> constant) {
            return constant.name().toLowerCase(Locale.ROOT);
        }
        return value instanceof String text ? text(text) : Objects.toString(value, "");
    }

    /** Where the list separator is a semicolon, a spreadsheet starts a cell after each, quoted or not. */
    private static String text(String raw) {
        String safe = SafeText.forTerminal(raw);
        StringBuilder text = new StringBuilder();
        boolean cellStart = true;
        boolean quoted = false;
        for (int i = 0; i < safe.length(); i++) {
            char c = safe.charAt(i);
            if (cellStart && FORMULA_STARTS.indexOf(c) >= 0) {
                text.append('\'');
            }
            text.append(c == '"' ? "\"" : "").append(c);
            cellStart = c == ';' || (cellStart && (Character.isSpaceChar(c) || c == '"'));
            quoted |= c == '"' || c == ',' || c == ';';
        }
        return quoted ? "\"" + text + "\"" : text.toString();
    }
}
