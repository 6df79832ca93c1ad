package org.jobtally.store;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Which ranking is wanted.
 *
 * @param since only jobs that ended then or later; null for all
 * @param uid only this owner's; null for all
 * @param account only this account's; null for all
 * @param limit the most rows wanted
 */
public record WasteQuery(
        By by,
        Resource of,
        @Nullable Instant since,
        @Nullable Long uid,
        @Nullable String account,
        int limit) {
    public static final int DEFAULT_LIMIT = 20;
    public static final int MAX_LIMIT = 10_000;

    public enum By {
        COMMAND,
        USER,
        ACCOUNT,
        JOB
    }

    public WasteQuery {
        if (limit < 1 || limit > MAX_LIMIT) {
            throw new IllegalArgumentException("the limit must be from 1 to " + MAX_LIMIT + ", not " + limit);
        }
    }

    /** Of everyone's memory. */
    public WasteQuery(By by, @Nullable Instant since, int limit) {
        this(by, Resource.MEMORY, since, null, null, limit);
    }

    public JobFilter filter() {
        return new JobFilter(uid, null, since);
    }
}
