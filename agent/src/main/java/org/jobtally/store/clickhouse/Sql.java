package org.jobtally.store.clickhouse;

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.jobtally.store.Viewer;

/** Puts values into statements. ClickHouse 18.16 has no query parameters. */
final class Sql {
    private static final Pattern NAME = Pattern.compile("[A-Za-z_][\\w-]{0,127}");
    private static final long LAST_SECOND = 0xffff_ffffL;

    private Sql() {}

    /** A string literal in which all but letters and digits are hex escapes, so that nothing can end it. */
    static String text(String value) {
        StringBuilder literal = new StringBuilder("'");
        for (byte b : value.getBytes(StandardCharsets.UTF_8)) {
            if (b > 0 && Character.isLetterOrDigit(b)) {
                literal.append((char) b);
            } else {
                literal.append("\\x").append(HexFormat.of().toHexDigits(b));
            }
        }
        return literal.append('\'').toString();
    }

    static boolean isName(String name) {
        return NAME.matcher(name).matches();
    }

    static String name(String name) {
        if (!isName(name)) {
            throw new IllegalArgumentException("not a name for SQL: " + name);
        }
        return "`" + name + "`";
    }

    static String time(Instant time) {
        return "toDateTime(" + seconds(time) + ")";
    }

    /** The nearest second that a {@code DateTime} can hold: from 1970 to 2106. */
    static long seconds(Instant time) {
        return Math.max(0, Math.min(LAST_SECOND, time.getEpochSecond()));
    }

    static int fractionNanos(Instant time) {
        return time.get(ChronoField.NANO_OF_SECOND);
    }

    /** The condition on the rows that a viewer may see. */
    static String visibleTo(Viewer viewer) {
        return viewer.seesAll() ? "1" : "ifNull(uid = " + viewer.uid() + ", 0)";
    }
}
