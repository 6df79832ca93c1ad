package org.jobtally.support.config;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * One value as it was typed.
 *
 * @param place the file and line, or the flag
 * @param directory where a relative path counts from
 * @param earlierPlace where the file has the same name in another spelling
 */
record Setting(
        Object typed,
        String place,
        Path directory,
        @Nullable String earlierPlace) {}
