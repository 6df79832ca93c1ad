package org.jobtally.support;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Time limits as Slurm's {@code --time} takes them. */
public final class SlurmTime {
    private static final Pattern TIME = Pattern.compile("(?:(\\d{1,5})-)?(\\d{1,8})(?::(\\d{1,8}))?(?::(\\d{1,8}))?");

    private SlurmTime() {}

    /**
     * The seconds of {@code M}, {@code M:S}, {@code H:M:S}, {@code D-H}, {@code D-H:M} or {@code D-H:M:S}; null for no
     * limit. Throws {@link IllegalArgumentException} with a line for the user.
     */
    public static @Nullable Long parse(String text) {
        String typed = text.strip();
        if (typed.matches("(?i)unlimited|infinite|-1")) {
            return null;
        }
        Matcher time = TIME.matcher(typed);
        if (!time.matches()) {
            throw new IllegalArgumentException("'" + SafeText.forTerminal(text)
                    + "' is not a time limit; write it like 90 (minutes), 1:30:00 or 2-12 (days and hours)");
        }
        long seconds = time.group(1) == null ? 0 : Long.parseLong(time.group(1)) * 86_400;
        long unit = time.group(1) == null && time.group(4) == null ? 60 : 3600;
        for (int group = 2; group <= 4 && time.group(group) != null; group++, unit /= 60) {
            seconds += Long.parseLong(time.group(group)) * unit;
        }
        return seconds == 0 ? null : Long.valueOf(seconds);
    }

    /** {@code 01:10:00}, {@code 2-12:00:00}. */
    public static String format(long seconds) {
        return (seconds >= 86_400 ? seconds / 86_400 + "-" : "")
                + String.format(Locale.ROOT, "%02d:%02d:%02d", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    }
}
