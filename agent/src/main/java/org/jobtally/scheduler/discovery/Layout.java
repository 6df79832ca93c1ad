package org.jobtally.scheduler.discovery;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/**
 * Where a scheduler puts a job's cgroup, below the root of a hierarchy: a path in which {@code *} is any text,
 * {@code {n}} any number, and {@code {job}}, {@code {index}}, {@code {uid}}, {@code {node}} and {@code {sluid}} say
 * what they match.
 */
public final class Layout {
    public static final String SLURM = "slurm";

    private static final int MAX_DEPTH = 8;
    private static final int MAX_PATTERN_CHARS = 512;
    private static final int MAX_WILDCARDS_A_NAME = 4;
    private static final Pattern TOKEN = Pattern.compile("\\{[^{}]*}|.", Pattern.DOTALL);
    private static final Map<String, String> FIELDS = Map.of(
            "job", "[A-Za-z0-9][\\w.\\[\\]-]{0,99}",
            "index", "\\d{1,10}",
            "uid", "\\d{1,10}",
            "node", "[\\w.-]{1,64}",
            "sluid", JobId.SLUID);
    private static final Map<String, List<String>> PRESETS = Map.of(
            SLURM,
            List.of(
                    "slurm/uid_{uid}/job_{job}",
                    "slurm_{node}/uid_{uid}/job_{job}",
                    "system.slice/slurmstepd.scope/job_{job}",
                    "system.slice/slurmstepd.scope/{sluid}",
                    "system.slice/{node}_slurmstepd.scope/job_{job}",
                    "system.slice/{node}_slurmstepd.scope/{sluid}"),
            "openpbs",
            List.of("pbs_jobs.service/jobid/{job}"),
            "ocs",
            List.of(
                    "ocs{n}-jobs.slice/ocs{n}.{job}.{index}.scope",
                    "ocs{n}-jobs.slice/ocs{n}.{job}.scope",
                    // systemd nests a slice with a dash in its name.
                    "ocs{n}.slice/ocs{n}-jobs.slice/ocs{n}.{job}.{index}.scope",
                    "ocs{n}.slice/ocs{n}-jobs.slice/ocs{n}.{job}.scope",
                    // A tightly integrated parallel job, with a scope for each task.
                    "ocs{n}.slice/ocs{n}-jobs.slice/ocs{n}-jobs-{job}.{index}.slice",
                    "ocs{n}.slice/ocs{n}-jobs.slice/ocs{n}-jobs-{job}.slice"));

    private record Name(Pattern pattern, List<String> fields) {}

    private final String scheduler;
    private final List<Name> names = new ArrayList<>();

    private Layout(String scheduler, String path) {
        this.scheduler = scheduler;
        Set<String> fields = new HashSet<>();
        for (String name : path.split("/", -1)) {
            names.add(compile(name, fields));
        }
        if (names.size() > MAX_DEPTH) {
            throw new IllegalArgumentException("a layout may be at most " + MAX_DEPTH + " directories deep");
        }
        if (!fields.contains("job") && !(isSlurm() && fields.contains("sluid"))) {
            throw new IllegalArgumentException("the layout '" + SafeText.forTerminal(path) + "' has no {job}");
        }
    }

    /** Reads presets ({@code slurm}, {@code openpbs}, {@code ocs}) and patterns ({@code NAME:PATH}). */
    public static List<Layout> parse(List<String> entries) {
        List<Layout> layouts = new ArrayList<>();
        for (String entry : entries) {
            String[] parts = entry.split(":", 2);
            String scheduler = parts[0].strip().toLowerCase(Locale.ROOT);
            List<String> paths = parts.length == 2 ? List.of(parts[1].strip()) : PRESETS.get(scheduler);
            if (paths == null || !scheduler.matches("[a-z][a-z0-9_-]{0,31}") || scheduler.equals(JobDetails.RUN)) {
                throw new IllegalArgumentException("'" + SafeText.forTerminal(entry)
                        + "' is not a layout; write slurm, openpbs, ocs, or a name and a path as in mine:jobs/{job}");
            }
            if (entry.length() > MAX_PATTERN_CHARS) {
                throw new IllegalArgumentException("a layout may have at most " + MAX_PATTERN_CHARS + " characters");
            }
            paths.forEach(path -> layouts.add(new Layout(scheduler, path)));
        }
        return List.copyOf(layouts);
    }

    /** Whether a job's cgroup at that path would be found. */
    public boolean fits(List<String> path) {
        return path.size() == depth() && IntStream.range(0, depth()).allMatch(i -> match(i, path.get(i)) != null);
    }

    String scheduler() {
        return scheduler;
    }

    boolean isSlurm() {
        return scheduler.equals(SLURM);
    }

    int depth() {
        return names.size();
    }

    /** The fields in the name of a directory at that level, counted from 0, or null if it does not fit. */
    @Nullable
    Map<String, String> match(int level, String directory) {
        Name name = names.get(level);
        Matcher matcher = name.pattern().matcher(directory);
        if (!matcher.matches()) {
            return null;
        }
        Map<String, String> fields = new HashMap<>();
        name.fields().forEach(field -> fields.put(field, matcher.group(field)));
        return fields;
    }

    private Name compile(String name, Set<String> used) {
        if (name.isEmpty() || name.equals(".") || name.equals("..")) {
            throw new IllegalArgumentException("a layout's path must be relative, with no empty, . or .. part");
        }
        StringBuilder regex = new StringBuilder();
        List<String> fields = new ArrayList<>();
        int wildcards = 0;
        Matcher tokens = TOKEN.matcher(name);
        while (tokens.find()) {
            String token = tokens.group();
            String field = token.replaceAll("[{}]", "");
            if (field.equals(token) && !token.equals("*")) {
                regex.append(Pattern.quote(token));
                continue;
            }
            if (++wildcards > MAX_WILDCARDS_A_NAME) {
                throw new IllegalArgumentException("a directory's name may have at most 4 wildcards and fields");
            } else if (token.equals("*") || token.equals("{n}")) {
                regex.append(token.equals("*") ? ".*" : "\\d+");
            } else if (FIELDS.containsKey(field) && used.add(field)) {
                String fits = isSlurm() && field.equals("job") ? "\\d{1,10}" : FIELDS.get(field);
                regex.append("(?<" + field + ">" + fits + ")");
                fields.add(field);
            } else {
                throw new IllegalArgumentException("'" + SafeText.forTerminal(token)
                        + "' is repeated or unknown; the fields are {job}, {index}, {uid}, {node} and {n}");
            }
        }
        return new Name(Pattern.compile(regex.toString()), fields);
    }
}
