package org.jobtally.store;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Which ranking is wanted.
 *
 * @param since only jobs that ended then or later; null for all
 * @param limit the most rows wanted
 */
public record WasteQuery(By by, @Nullable Instant since, int limit) {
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
}
