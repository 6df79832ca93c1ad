package org.jobtally.report.history;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.jobtally.model.history.ResourceRequest;
import org.jobtally.support.Sizes;
import org.jobtally.support.SlurmTime;

/** The options of a submission, by their long names. */
public record BatchOptions(Map<String, String> byName) {
    private static final Map<Character, String> SHORT_NAMES =
            Map.of('J', "job-name", 't', "time", 'c', "cpus-per-task");
    private static final Pattern WORD = Pattern.compile("(?:[^\\s\"'#]++|\"[^\"]*+\"|'[^']*+')++|#.*");
    private static final Pattern QUOTED = Pattern.compile("\"([^\"]*)\"|'([^']*)'");

    /** As sbatch reads a script: up to its first command, and the last of two options wins. */
    public static BatchOptions ofScript(String script) {
        List<String> words = new ArrayList<>();
        script.lines()
                .takeWhile(line -> line.isBlank() || line.strip().startsWith("#"))
                .filter(line -> line.startsWith("#SBATCH"))
                .flatMap(
                        line -> WORD.matcher(line.substring("#SBATCH".length())).results())
                .filter(word -> !word.group().startsWith("#"))
                .forEach(word -> words.add(QUOTED.matcher(word.group()).replaceAll("$1$2")));
        Map<String, String> byName = new HashMap<>();
        for (int i = 0; i < words.size(); i++) {
            String word = words.get(i);
            String next = i + 1 < words.size() ? words.get(i + 1) : "";
            if (word.equals("hetjob")) {
                throw new IllegalArgumentException("it submits a heterogeneous job; advise on its components by name");
            } else if (word.startsWith("--")) {
                String[] parts = word.substring(2).split("=", 2);
                byName.put(parts[0], parts.length > 1 ? parts[1] : next);
            } else if (word.startsWith("-") && word.length() > 1 && SHORT_NAMES.containsKey(word.charAt(1))) {
                byName.put(SHORT_NAMES.get(word.charAt(1)), word.length() > 2 ? word.substring(2) : next);
            }
        }
        return new BatchOptions(byName);
    }

    /** Throws {@link IllegalArgumentException} for a value that Slurm would not take. */
    public ResourceRequest request() {
        long perCpuBytes = number("mem-per-cpu", Sizes::parse);
        int cpus = (int) Math.max(1, number("cpus-per-task", Integer::parseInt));
        return new ResourceRequest(
                perCpuBytes > 0 ? perCpuBytes * cpus : number("mem", Sizes::parse),
                perCpuBytes,
                number("time", time -> Objects.requireNonNullElse(SlurmTime.parse(time), 0L)),
                cpus,
                0);
    }

    private long number(String name, ToLongFunction<String> parse) {
        String value = byName.get(name);
        try {
            return value == null ? 0 : parse.applyAsLong(value);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "--" + name + ": "
                            + (e instanceof NumberFormatException ? "'" + value + "' is not a count" : e.getMessage()),
                    e);
        }
    }
}
