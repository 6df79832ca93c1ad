package org.jobtally.model.advice;

import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;

/**
 * The least memory that is advised: a margin of a fifth is too thin for a small job, whose shell, libraries and helpers
 * vary by more. It is the site's setting, so one for the whole process.
 */
public final class MemoryFloor {
    private static volatile long bytes = Config.EMPTY.get(SiteKeys.MEMORY_FLOOR);

    private MemoryFloor() {}

    /** For a command that advises, once it has read its config. */
    public static void configure(Config config) {
        bytes = config.get(SiteKeys.MEMORY_FLOOR);
    }

    public static long bytes() {
        return bytes;
    }
}
