package org.jobtally.store;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jobtally.support.Durations;
import org.jobtally.support.SafeText;

/** A moment in the past, as people type it. A time with no zone is local, as in Slurm's tools. */
public final class Since {
    private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
    private static final Pattern LOCAL_TIME = Pattern.compile(DATE + "T[\\d:.]+");

    private Since() {}

    /** Reads {@code 7d}, {@code now-7days}, {@code today}, {@code yesterday}, a date or an RFC 3339 time. */
    public static Instant parse(String typed, Instant now) {
        return parse(typed, now, ZoneId.systemDefault());
    }

    static Instant parse(String typed, Instant now, ZoneId zone) {
        if (typed.strip().matches(".*\\d ?M")) {
            throw new IllegalArgumentException("'" + SafeText.forTerminal(typed)
                    + "' is not a time, since M could be minutes or months; write it like 6m or 180d");
        }
        String text = typed.strip().toUpperCase(Locale.ROOT);
        try {
            if (text.equals("TODAY") || text.equals("YESTERDAY")) {
                LocalDate day = LocalDate.ofInstant(now, zone).minusDays(text.equals("TODAY") ? 0 : 1);
                return day.atStartOfDay(zone).toInstant();
            }
            if (!DATE.matcher(text).lookingAt()) {
                Instant then = now.minus(Durations.parse(text.replaceFirst("^NOW-", "")));
                return then.isBefore(Instant.EPOCH) ? Instant.EPOCH : then;
            }
            if (DATE.matcher(text).matches()) {
                return LocalDate.parse(text).atStartOfDay(zone).toInstant();
            }
            String time = text.replace(' ', 'T');
            return LOCAL_TIME.matcher(time).matches()
                    ? LocalDateTime.parse(time).atZone(zone).toInstant()
                    : OffsetDateTime.parse(time).toInstant();
        } catch (DateTimeException | IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "'" + SafeText.forTerminal(typed) + "' is not a time; write it like 7d, 2026-01-05 or"
                            + " 2026-01-05T09:00",
                    e);
        }
    }
}
