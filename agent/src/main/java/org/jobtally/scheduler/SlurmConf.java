package org.jobtally.scheduler;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The settings of slurm.conf or cgroup.conf, read from the files so that the controller is never asked.
 *
 * <p>A line is {@code Key=Value} pairs in any letter case, or {@code Include PATH}. {@code #} starts a comment, and a
 * backslash at a line's end continues it.
 */
public final class SlurmConf {
    private static final int MAX_FILES = 256;
    private static final int MAX_FILE_BYTES = 16 << 20;
    private static final Pattern INCLUDE = Pattern.compile("(?i)include\\s++(\\S++)");
    private static final Pattern PAIR = Pattern.compile("\\G\\s*+(\\w++)\\s*+=\\s*+(?:\"([^\"]*+)\"|(\\S*+))");
    /** The keys on such a line describe that partition or node, not the cluster. */
    private static final Pattern OF_ONE_ENTITY = Pattern.compile("(?i)(?:PartitionName|NodeName)\\s*+=");

    private static final Pattern COMMENT = Pattern.compile("(?<!\\\\)#[^\\n]*+");
    private static final Pattern CONTINUATION = Pattern.compile("\\\\[ \\t\\r]*+\\n");

    /** Gives the text of each file that an Include names. */
    public interface Includes {
        List<String> read(String path) throws IOException;
    }

    private final Map<String, List<String>> values = new HashMap<>();
    private @Nullable List<Map<String, String>> lines;
    private int files;

    private SlurmConf() {}

    public static SlurmConf read(Path file) throws IOException {
        return parse(text(file), beside(file));
    }

    /** For gres.conf, where each line describes a device: the pairs of each, by their keys in lower case. */
    static List<Map<String, String>> readLines(Path file) throws IOException {
        List<Map<String, String>> lines = new ArrayList<>();
        SlurmConf conf = new SlurmConf();
        conf.lines = lines;
        conf.add(text(file), beside(file));
        return lines;
    }

    private static Includes beside(Path file) {
        return path -> {
            List<String> texts = new ArrayList<>();
            for (Path included : Glob.expand(file.toAbsolutePath().resolveSibling(path))) {
                texts.add(text(included));
            }
            return texts;
        };
    }

    public static SlurmConf parse(String text, Includes includes) throws IOException {
        SlurmConf conf = new SlurmConf();
        conf.add(text, includes);
        return conf;
    }

    /** Every value given, in order: newer releases take several prologs and epilogs. */
    public List<String> all(String key) {
        return values.getOrDefault(key.toLowerCase(Locale.ROOT), List.of());
    }

    /** The last value given; empty if there is none. */
    public String get(String key) {
        List<String> given = all(key);
        return given.isEmpty() ? "" : given.get(given.size() - 1);
    }

    public boolean mentions(String key, String word) {
        return get(key).toLowerCase(Locale.ROOT).contains(word);
    }

    public boolean isOn(String key) {
        return Set.of("yes", "true", "up", "1").contains(get(key).toLowerCase(Locale.ROOT));
    }

    private void add(String text, Includes includes) throws IOException {
        if (++files > MAX_FILES) {
            throw new IOException("it includes more than " + MAX_FILES + " files, or itself");
        }
        String joined =
                CONTINUATION.matcher(COMMENT.matcher(text).replaceAll("")).replaceAll("");
        for (String line : joined.lines().map(String::strip).toList()) {
            Matcher include = INCLUDE.matcher(line);
            if (include.matches()) {
                String cluster = get("ClusterName").toLowerCase(Locale.ROOT);
                for (String included : includes.read(include.group(1).replace("%c", cluster))) {
                    add(included, includes);
                }
            }
            Matcher pair =
                    PAIR.matcher(lines == null && OF_ONE_ENTITY.matcher(line).lookingAt() ? "" : line);
            Map<String, String> pairs = new HashMap<>();
            while (pair.find()) {
                String value = pair.group(2) != null ? pair.group(2) : pair.group(3);
                String key = pair.group(1).toLowerCase(Locale.ROOT);
                values.computeIfAbsent(key, unused -> new ArrayList<>()).add(value.replace("\\#", "#"));
                pairs.put(key, value);
            }
            if (lines != null) {
                lines.add(pairs);
            }
        }
    }

    private static String text(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            if (bytes.length > MAX_FILE_BYTES) {
                throw new IOException(file + " is larger than 16 MiB");
            }
            return new String(bytes, StandardCharsets.UTF_8).replace("\ufeff", "");
        }
    }
}
