package org.jobtally.store.archive;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jobtally.store.local.StoreSettings;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.Key;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/**
 * Where the archive is, and what goes there.
 *
 * @param runningInterval how often running jobs are published; null for never
 */
public record ArchiveSettings(
        Path root,
        Path stateDir,
        @Nullable String adminGroup,
        Duration maxAge,
        boolean processRows,
        @Nullable Duration runningInterval) {

    private static final Key<Duration> MAX_AGE = Key.retention(
            "archive.max_age", "365d", "How long the archive keeps a record. Give every node the same value.");
    private static final Key<Boolean> PROCESS_ROWS =
            Key.flag("archive.process_rows", true, "Whether each record's process rows are copied to the archive too.");
    private static final Key<Optional<Duration>> RUNNING_INTERVAL = Key.optionalDuration(
                    "archive.running_interval",
                    "How often running jobs' totals and task rows are published in the archive. By default, never.")
            .map(interval -> interval.map(StoreSettings::atLeastASecond));

    public static final List<Key<?>> KEYS = List.of(MAX_AGE, PROCESS_ROWS, RUNNING_INTERVAL);

    /** Empty if the site has no archive. */
    public static Optional<ArchiveSettings> from(Config config) {
        return config.get(SiteKeys.ARCHIVE_DIR)
                .map(root -> new ArchiveSettings(
                        root,
                        config.get(SiteKeys.STATE_DIR),
                        config.get(SiteKeys.ADMIN_GROUP).orElse(null),
                        config.get(MAX_AGE),
                        config.get(PROCESS_ROWS),
                        config.get(RUNNING_INTERVAL).orElse(null)));
    }
}
