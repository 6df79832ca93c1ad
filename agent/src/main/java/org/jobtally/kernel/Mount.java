package org.jobtally.kernel;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A line of {@code /proc/self/mountinfo}: {@code 40 36 DEVICE ROOT POINT rw shared:9 - cgroup cgroup rw,memory}.
 *
 * @param device major and minor, as in {@code 0:36}
 * @param root the directory of the file system that appears at {@code point}
 * @param fileSystem what follows the dash: its type, source and options
 */
public record Mount(String device, Path root, Path point, String fileSystem) {
    private static final Pattern ESCAPE = Pattern.compile("\\\\([0-3][0-7][0-7])");
    private static final String DASH = " - ";
    private static final int DEVICE_FIELD = 2;
    private static final int ROOT_FIELD = 3;
    private static final int POINT_FIELD = 4;

    /** In the kernel's order. None without {@code /proc}. */
    public static List<Mount> readAll() {
        try {
            return parseAll(new String(Files.readAllBytes(Path.of("/proc/self/mountinfo")), StandardCharsets.UTF_8));
        } catch (IOException noProc) {
            return List.of();
        }
    }

    public static List<Mount> parseAll(String text) {
        List<Mount> mounts = new ArrayList<>();
        for (String line : text.split("\n", -1)) {
            String[] fields = line.split(" ", -1);
            Path root = fields.length > POINT_FIELD ? absolutePath(unescape(fields[ROOT_FIELD])) : null;
            Path point = root == null ? null : absolutePath(unescape(fields[POINT_FIELD]));
            if (root != null && point != null) {
                int dash = line.indexOf(DASH);
                String fileSystem = dash < 0 ? "" : line.substring(dash + DASH.length());
                mounts.add(new Mount(fields[DEVICE_FIELD], root, point, fileSystem));
            }
        }
        return mounts;
    }

    public boolean isCgroup() {
        return fileSystem.startsWith("cgroup ") || fileSystem.startsWith("cgroup2 ");
    }

    /** Null if the kernel's text is no absolute path. */
    public static @Nullable Path absolutePath(String text) {
        try {
            return text.startsWith("/") ? Path.of(text) : null;
        } catch (InvalidPathException notEncodable) {
            return null;
        }
    }

    private static String unescape(String field) {
        return field.indexOf('\\') < 0
                ? field
                : ESCAPE.matcher(field)
                        .replaceAll(octal ->
                                Matcher.quoteReplacement(Character.toString(Integer.parseInt(octal.group(1), 8))));
    }
}
