package org.jobtally.store.local;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.Key;
import org.jobtally.support.config.SiteKeys;

/** How much the store keeps, and how often it saves running jobs. */
public record StoreSettings(
        Path stateDir, Duration maxAge, long maxBytes, long maxRowBytesPerJob, Duration checkpointInterval) {

    private static final Key<Duration> MAX_AGE =
            Key.retention("store.max_age", "30d", "How long this node keeps an ended job's record and process rows.");
    private static final Key<Long> MAX_SIZE =
            Key.size("store.max_size", "2G", "The most disk space for ended jobs on this node. The oldest go first.");
    private static final Key<Long> MAX_ROWS_SIZE = Key.size(
            "store.max_rows_size",
            "512M",
            "The most disk space for one job's process rows. Later processes count in the record, without a row.");
    private static final Key<Duration> CHECKPOINT_INTERVAL = Key.duration(
                    "store.checkpoint_interval",
                    "1m",
                    "How often a running job is saved while its processes come and go; a quiet job, a tenth as often.")
            .map(StoreSettings::atLeastASecond);

    public static final List<Key<?>> KEYS = List.of(MAX_AGE, MAX_SIZE, MAX_ROWS_SIZE, CHECKPOINT_INTERVAL);

    public static StoreSettings from(Config config) {
        return new StoreSettings(
                config.get(SiteKeys.STATE_DIR),
                config.get(MAX_AGE),
                config.get(MAX_SIZE),
                config.get(MAX_ROWS_SIZE),
                config.get(CHECKPOINT_INTERVAL));
    }

    /** These settings with no more space than a directory in memory may take. */
    StoreSettings within(MemoryBackedDirectory memory) {
        return new StoreSettings(stateDir, maxAge, memory.share(maxBytes, 8), maxRowBytesPerJob, checkpointInterval);
    }

    /** Zero could be meant as "never", and would mean "all the time". */
    public static Duration atLeastASecond(Duration duration) {
        if (duration.compareTo(Duration.ofSeconds(1)) < 0) {
            throw new IllegalArgumentException("must be at least 1s");
        }
        return duration;
    }
}
