package org.jobtally.model;

import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/**
 * A job as a user names it: Slurm's {@code 104}, {@code 104.0}, {@code 100_3}, {@code 100_[1,3-7%2]}, {@code 200+1} and
 * {@code 104;cluster}, a SLUID, or another scheduler's id.
 *
 * @param text without the cluster; ASCII without spaces, quotes or slashes
 * @param key what a source looks up: every record that matches has it among its {@link #keysOf keys}
 * @param tasks of an array; empty if none is named
 */
public record JobId(
        String text,
        String key,
        List<TaskRange> tasks,
        @Nullable Integer hetOffset,
        @Nullable String step,
        @Nullable String cluster) {

    /** A longer id is refused, unless a list of tasks makes it so. */
    public static final int MAX_LENGTH = 128;

    public static final String SLUID = "s[0-9A-Z]{13}";

    /** A list of tasks may have 2,000 characters. */
    private static final Pattern SLURM = Pattern.compile("(\\d{1,20}|" + SLUID + "(?![_+]))"
            + "(?:_(?:(\\d{1,10})|\\[([\\d,:-]{1,2000})(?:%\\d{1,10})?])|\\+(\\d{1,9}))?"
            + "(?:\\.(\\d{1,10}(?:\\+\\d{1,4})?|batch|extern|interactive))?");

    private static final Pattern RANGE = Pattern.compile("(\\d{1,10})(?:-(\\d{1,10})(?::([1-9]\\d{0,9}))?)?");
    private static final Pattern ON_CLUSTER = Pattern.compile("(.*);(\\w[\\w.-]{0,63})");
    /** Anything with a digit, or an id of Flux, which may have none. No record holds a broken list. */
    private static final Pattern OTHER =
            Pattern.compile("(?!\\d+_\\[)(?=.*\\d)[A-Za-z0-9][\\w.+@\\[\\]-]{0,127}|f[A-HJ-NP-Za-km-z]{5,11}");

    /** Slurm's {@code 3-7:2}. */
    public record TaskRange(long first, long last, long stride) {
        boolean holds(long task) {
            return task >= first && task <= last && (task - first) % stride == 0;
        }
    }

    /** Throws {@link IllegalArgumentException} with a line for the user. */
    public static JobId parse(String typed) {
        // Flux prints the f of its ids with a hook.
        String text = typed.strip().replace('\u0192', 'f');
        String cluster = null;
        Matcher onCluster = ON_CLUSTER.matcher(text);
        if (onCluster.matches()) {
            text = onCluster.group(1);
            cluster = onCluster.group(2);
        }
        Matcher slurm = SLURM.matcher(text);
        if (slurm.matches()) {
            String list = slurm.group(2) != null ? slurm.group(2) : slurm.group(3);
            List<TaskRange> tasks = list == null
                    ? List.of()
                    : Stream.of(list.split(",", -1))
                            .map(part -> range(part, typed))
                            .distinct()
                            .toList();
            Integer hetOffset = slurm.group(4) == null ? null : Integer.valueOf(slurm.group(4));
            return new JobId(text, slurm.group(1), tasks, hetOffset, slurm.group(5), cluster);
        }
        if (!OTHER.matcher(text).matches()) {
            throw refusal(typed);
        }
        return new JobId(text, keyOf(text), List.of(), null, null, cluster);
    }

    private static TaskRange range(String part, String typed) {
        Matcher range = RANGE.matcher(part);
        if (range.matches()) {
            long first = Long.parseLong(range.group(1));
            long last = range.group(2) == null ? first : Long.parseLong(range.group(2));
            if (first <= last) {
                return new TaskRange(first, last, range.group(3) == null ? 1 : Long.parseLong(range.group(3)));
            }
        }
        throw refusal(typed);
    }

    private static IllegalArgumentException refusal(String typed) {
        return new IllegalArgumentException("'" + SafeText.forTerminal(SafeText.truncate(typed, MAX_LENGTH))
                + "' is not a job id; write it like 104, 104.0, 100_3, 100_[1-3] or 200+1");
    }

    /** How many of an array's tasks are named. */
    public long taskCount() {
        return tasks.stream()
                .mapToLong(range -> (range.last() - range.first()) / range.stride() + 1)
                .sum();
    }

    /** The task, if just one is named. */
    public @Nullable String arrayTask() {
        return taskCount() == 1 ? Long.toString(tasks.get(0).first()) : null;
    }

    /** An id's leading digits, so that {@code 12} finds {@code 12.server}; or all of an id that has none. */
    public static String keyOf(String jobId) {
        int digits = 0;
        while (digits < jobId.length() && jobId.charAt(digits) >= '0' && jobId.charAt(digits) <= '9') {
            digits++;
        }
        return digits == 0 ? jobId : jobId.substring(0, digits);
    }

    /** The keys under which a record must be found: its own first, then its array's, heterogeneous job's or SLUID. */
    public static List<String> keysOf(NodeRecord record) {
        Set<String> keys = new LinkedHashSet<>();
        keys.add(keyOf(record.jobId()));
        for (String group :
                Arrays.asList(record.details().arrayJobId(), record.details().hetJobId())) {
            if (group != null && isNumber(group)) {
                keys.add(group);
            }
        }
        Stream.ofNullable(record.details().get(Fact.SLUID)).forEach(keys::add);
        return List.copyOf(keys);
    }

    /** The id as the scheduler shows it: {@code 100_3} for a task of an array, {@code 200+1} for a component. */
    public static String displayOf(String jobId, JobDetails details) {
        if (details.arrayJobId() != null && details.arrayTaskId() != null) {
            return details.arrayJobId() + "_" + details.arrayTaskId();
        }
        if (details.hetJobId() != null && details.hetJobOffset() != null) {
            return details.hetJobId() + "+" + details.hetJobOffset();
        }
        return jobId;
    }

    public boolean matches(NodeRecord record) {
        return matches(record.cluster(), record.jobId(), record.details());
    }

    public boolean isOn(String name) {
        return cluster == null || cluster.equals(name);
    }

    /** A bare number matches the job, every task of the array and every component of the heterogeneous job. */
    public boolean matches(String clusterName, String jobId, JobDetails details) {
        if (!isOn(clusterName)) {
            return false;
        }
        if (text.equals(jobId) || key.equals(details.get(Fact.SLUID))) {
            return true;
        }
        if (!tasks.isEmpty()) {
            String task = details.arrayTaskId();
            return key.equals(details.arrayJobId())
                    && task != null
                    && task.matches("\\d{1,10}")
                    && tasks.stream().anyMatch(range -> range.holds(Long.parseLong(task)));
        }
        if (hetOffset != null) {
            return key.equals(details.hetJobId()) && hetOffset.equals(details.hetJobOffset());
        }
        if (step != null) {
            return key.equals(jobId);
        }
        return text.equals(keyOf(jobId)) || text.equals(details.arrayJobId()) || text.equals(details.hetJobId());
    }

    /** The step that was asked for, if any. Grid Engine's {@code 104.2} is a job, and not a step of one. */
    public @Nullable String stepOf(String jobId) {
        return text.equals(jobId) ? null : step;
    }

    private static boolean isNumber(String text) {
        return !text.isEmpty() && text.length() <= 20 && text.chars().allMatch(c -> c >= '0' && c <= '9');
    }

    @Override
    public String toString() {
        return cluster == null ? text : text + ";" + cluster;
    }
}
