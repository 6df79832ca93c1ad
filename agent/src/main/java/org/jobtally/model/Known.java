package org.jobtally.model;

import org.jspecify.annotations.Nullable;

/** Arithmetic on figures that are null where they are unknown. */
public final class Known {
    private Known() {}

    /** The larger of those that are known; null if neither is. */
    public static @Nullable Long larger(@Nullable Long one, @Nullable Long other) {
        return one == null || (other != null && other > one) ? other : one;
    }
}
