package org.jobtally.model;

import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/**
 * A job as a user names it: Slurm's {@code 104}, {@code 104.0}, {@code 100_3} and {@code 200+1}, or another scheduler's
 * id. The text is ASCII without spaces, quotes or slashes.
 *
 * @param key what a source looks up: every record that matches has it among its {@link #keysOf keys}
 */
public record JobId(
        String text,
        String key,
        @Nullable String arrayTask,
        @Nullable Integer hetOffset,
        @Nullable String step) {

    public static final int MAX_LENGTH = 128;

    private static final Pattern SLURM = Pattern.compile(
            "(\\d{1,20})(?:_(\\d{1,10})|\\+(\\d{1,9}))?(?:\\.(\\d{1,10}(?:\\+\\d{1,4})?|batch|extern|interactive))?");
    /** Anything with a digit, or an id of Flux, which may have none. */
    private static final Pattern OTHER =
            Pattern.compile("(?=.*\\d)[A-Za-z0-9][\\w.+@\\[\\]-]*|f[A-HJ-NP-Za-km-z]{5,11}");

    /** Slurm's tools take these too, but no record holds them: a SLUID, and a range of an array's tasks. */
    private static final Pattern NOT_STORED = Pattern.compile("s[0-9A-Z]{13}|\\d+_\\[.*");

    /** Throws {@link IllegalArgumentException} with a line for the user. */
    public static JobId parse(String typed) {
        // Flux prints the f of its ids with a hook.
        String text = typed.strip().replace('\u0192', 'f');
        Matcher slurm = SLURM.matcher(text);
        if (slurm.matches()) {
            Integer hetOffset = slurm.group(3) == null ? null : Integer.valueOf(slurm.group(3));
            return new JobId(text, slurm.group(1), slurm.group(2), hetOffset, slurm.group(4));
        }
        if (text.length() <= MAX_LENGTH
                && OTHER.matcher(text).matches()
                && !NOT_STORED.matcher(text).matches()) {
            return new JobId(text, keyOf(text), null, null, null);
        }
        throw new IllegalArgumentException("'" + SafeText.forTerminal(SafeText.truncate(typed, MAX_LENGTH))
                + "' is not a job id; write it like 104, 104.0, 100_3 or 200+1");
    }

    /** An id's leading digits, so that {@code 12} finds {@code 12.server}; or all of an id that has none. */
    public static String keyOf(String jobId) {
        int digits = 0;
        while (digits < jobId.length() && jobId.charAt(digits) >= '0' && jobId.charAt(digits) <= '9') {
            digits++;
        }
        return digits == 0 ? jobId : jobId.substring(0, digits);
    }

    /** The keys under which a record must be found: its own first, then its array's or heterogeneous job's. */
    public static List<String> keysOf(NodeRecord record) {
        Set<String> keys = new LinkedHashSet<>();
        keys.add(keyOf(record.jobId()));
        for (String group :
                Arrays.asList(record.details().arrayJobId(), record.details().hetJobId())) {
            if (group != null && isNumber(group)) {
                keys.add(group);
            }
        }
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
        return matches(record.jobId(), record.details());
    }

    /** A bare number matches the job, every task of the array and every component of the heterogeneous job. */
    public boolean matches(String jobId, JobDetails details) {
        if (text.equals(jobId)) {
            return true;
        }
        if (arrayTask != null) {
            return key.equals(details.arrayJobId()) && arrayTask.equals(details.arrayTaskId());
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
        return text;
    }
}
