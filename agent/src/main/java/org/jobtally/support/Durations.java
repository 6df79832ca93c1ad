package org.jobtally.support;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time. */
public final class Durations {
    private static final Pattern DURATION = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?) ?([a-z]+)");

    private Durations() {}

    /** Reads {@code 250ms}, {@code 5s}, {@code 10m}, {@code 12h}, {@code 30d} or {@code 2w}. */
    public static Duration parse(String text) {
        Matcher duration = DURATION.matcher(text.strip().toLowerCase(Locale.ROOT));
        long unitMillis = duration.matches() ? unitMillis(duration.group(2)) : 0;
        if (unitMillis == 0) {
            throw new IllegalArgumentException(
                    "'" + SafeText.forTerminal(text) + "' is not a duration; write it like 5s, 10m, 12h or 30d");
        }
        return Duration.ofMillis(Math.round(Double.parseDouble(duration.group(1)) * unitMillis));
    }

    /** {@code 3 ms}, {@code 11.2 s}, {@code 58 min}, {@code 10.5 h}, {@code 3.2 days}. */
    public static String format(double seconds) {
        if (seconds < 0.9995) {
            return seconds > 0 && seconds < 0.0005 ? "<1 ms" : Math.round(seconds * 1000) + " ms";
        }
        if (seconds < 120) {
            return Sizes.tenths(seconds) + " s";
        }
        if (seconds < 2 * 3600) {
            return Math.round(seconds / 60) + " min";
        }
        return seconds < 72 * 3600 ? Sizes.tenths(seconds / 3600) + " h" : Sizes.tenths(seconds / 86_400) + " days";
    }

    private static long unitMillis(String unit) {
        return switch (unit) {
            case "ms" -> 1;
            case "s", "sec", "second", "seconds" -> 1000;
            case "m", "min", "minute", "minutes" -> 60_000;
            case "h", "hour", "hours" -> 3_600_000;
            case "d", "day", "days" -> 86_400_000;
            case "w", "week", "weeks" -> 604_800_000;
            default -> 0;
        };
    }
}
