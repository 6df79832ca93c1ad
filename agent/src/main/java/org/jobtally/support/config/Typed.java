package org.jobtally.support.config;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jobtally.support.Durations;
import org.jobtally.support.Sizes;

/** Reads values as people type them. No message repeats a text, which may be a secret under the wrong key. */
final class Typed {
    private Typed() {}

    static String text(Object typed) {
        if (typed instanceof String || typed instanceof Long) {
            return typed.toString().strip();
        }
        throw new IllegalArgumentException("must be text in quotes");
    }

    static Path path(Object typed, Path directory) {
        String text = text(typed);
        if (text.isEmpty()) {
            throw new IllegalArgumentException("must be a path, and is empty");
        }
        try {
            return directory.resolve(text).toAbsolutePath();
        } catch (InvalidPathException e) {
            throw new IllegalArgumentException("is not a path: " + e.getReason(), e);
        }
    }

    static boolean flag(Object typed) {
        return switch (typed.toString().strip().toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw new IllegalArgumentException("must be true or false");
        };
    }

    static int integer(Object typed, int least, int most) {
        String digits = typed.toString().strip();
        if (!digits.matches("-?\\d{1,18}") || Long.parseLong(digits) < least || Long.parseLong(digits) > most) {
            throw new IllegalArgumentException("must be a whole number from " + least + " to " + most);
        }
        return Integer.parseInt(digits);
    }

    static List<String> textList(Object typed) {
        if (typed instanceof List<?> list) {
            return list.stream().map(Typed::text).toList();
        }
        throw new IllegalArgumentException("must be a list, such as [\"a\", \"b\"]");
    }

    /** Read too small, it would delete what was meant to stay. And zero could be meant as "no limit". */
    static Duration retention(Object typed) {
        if (text(typed).matches("[\\d.]+ ?[mM]")) {
            throw new IllegalArgumentException(
                    "'" + text(typed) + "' could be minutes or months; write days or weeks, like 180d or 26w");
        }
        Duration age = Durations.parse(text(typed));
        if (age.toSeconds() < 1) {
            throw new IllegalArgumentException("must be at least 1s");
        }
        return age;
    }

    static long diskSpace(Object typed) {
        long bytes = Sizes.parse(text(typed));
        if (bytes < Sizes.MIB) {
            throw new IllegalArgumentException("must be at least 1M");
        }
        if (text(typed).matches("[\\d.]+")) {
            throw new IllegalArgumentException("needs a unit, like \"500M\" or \"20G\"");
        }
        return bytes;
    }
}
