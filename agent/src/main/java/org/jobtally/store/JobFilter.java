package org.jobtally.store;

import java.time.Instant;
import java.util.Objects;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jspecify.annotations.Nullable;

/**
 * Which ended jobs a scan wants. A null part narrows nothing.
 *
 * @param uid the owner
 * @param name a pattern for the job's whole name, in which {@code *} is any text and {@code ?} any one character
 * @param since only jobs that ended then or later
 */
public record JobFilter(
        @Nullable Long uid, @Nullable String name, @Nullable Instant since) {
    public static JobFilter since(@Nullable Instant since) {
        return new JobFilter(null, null, since);
    }

    public boolean matches(NodeRecord record) {
        return record.state() == State.ENDED
                && (uid == null || uid.equals(record.uid()))
                && (since == null || !record.sampledAt().isBefore(since))
                && (name == null
                        || fits(
                                name,
                                Objects.requireNonNullElse(record.details().name(), "")));
    }

    /** No regular expression: a user's pattern with many stars would keep the agent busy for years. */
    public static boolean fits(String glob, String name) {
        int[] pattern = glob.codePoints().toArray();
        int[] text = name.codePoints().toArray();
        int star = -1;
        int afterStar = 0;
        int p = 0;
        for (int t = 0; t < text.length || p < pattern.length; ) {
            if (p < pattern.length && pattern[p] == '*') {
                star = p++;
                afterStar = t;
            } else if (p < pattern.length && t < text.length && (pattern[p] == '?' || pattern[p] == text[t])) {
                p++;
                t++;
            } else if (star >= 0 && afterStar < text.length) {
                p = star + 1;
                t = ++afterStar;
            } else {
                return false;
            }
        }
        return true;
    }
}
