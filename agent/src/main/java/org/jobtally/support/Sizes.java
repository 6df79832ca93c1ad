package org.jobtally.support;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Memory sizes, in binary units. */
public final class Sizes {
    public static final long KIB = 1L << 10;
    public static final long MIB = 1L << 20;
    public static final long GIB = 1L << 30;

    private static final long MAX_BYTES = 1L << 60;
    private static final Pattern SIZE =
            Pattern.compile("(\\d{1,20}(?:\\.\\d{1,20})?) ?(?:([kmgtp])(?:i?b)?)?", Pattern.CASE_INSENSITIVE);

    private Sizes() {}

    /** Reads a size as Slurm takes it: {@code 8G}, {@code 8gb}, {@code 1.5G}, or MiB with no unit. */
    public static long parse(String text) {
        Matcher size = SIZE.matcher(text.strip());
        if (!size.matches()) {
            throw new IllegalArgumentException(
                    "'" + SafeText.forTerminal(text) + "' is not a size; write it like 8G, 8000M or 1.5G");
        }
        int power = size.group(2) == null
                ? 2
                : "kmgtp".indexOf(Character.toLowerCase(size.group(2).charAt(0))) + 1;
        BigDecimal bytes = new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << (10 * power)));
        if (bytes.compareTo(BigDecimal.valueOf(MAX_BYTES)) > 0) {
            throw new IllegalArgumentException("'" + text.strip() + "' is too large; the most is 1024P");
        }
        return bytes.setScale(0, RoundingMode.CEILING).longValue();
    }

    /** {@code 0.4 MiB}, {@code 271 MiB}, {@code 6.9 GiB}, {@code 8 GiB}. */
    public static String format(long bytes) {
        if (bytes >= GIB - MIB / 2) {
            return tenths((double) bytes / GIB) + " GiB";
        }
        if (bytes >= 10 * MIB) {
            return Math.round((double) bytes / MIB) + " MiB";
        }
        return (bytes > 0 && bytes < MIB / 20 ? "<0.1" : tenths((double) bytes / MIB)) + " MiB";
    }

    static String tenths(double value) {
        long tenths = Math.round(value * 10);
        return tenths % 10 == 0 ? Long.toString(tenths / 10) : tenths / 10 + "." + tenths % 10;
    }
}
