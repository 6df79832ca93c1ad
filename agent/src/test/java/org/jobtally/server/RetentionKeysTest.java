package org.jobtally.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.ConfigException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A setting that deletes data is never guessed at. */
class RetentionKeysTest {
    @ParameterizedTest
    @ValueSource(strings = {"store.max_age", "archive.max_age", "clickhouse.retention", "clickhouse.process_retention"})
    void anAgeThatCouldMeanMoreIsRefused(String key) {
        for (String typed : new String[] {"'6M'", "'6m'", "'6 m'", "'1440m'"}) {
            assertRefused(key, typed, "minutes or months");
        }
        for (String typed : new String[] {"30", "'30'", "0", "-1", "'6mo'", "'1y'", "'30-00'"}) {
            assertRefused(key, typed, "not a duration");
        }
        assertRefused(key, "'0d'", "must be");
        assertRefused(key, "'6ms'", "must be");
    }

    @ParameterizedTest
    @ValueSource(strings = {"store.max_size", "store.max_rows_size", "clickhouse.spool_size"})
    void aSizeThatCouldMeanMoreIsRefused(String key) {
        assertRefused(key, "20", "needs a unit");
        assertRefused(key, "'2000000000'", "needs a unit");
        assertRefused(key, "0", "at least 1M");
        assertRefused(key, "'0G'", "at least 1M");
    }

    @ParameterizedTest
    @CsvSource({"180d, P180D", "26W, P182D", "90min, PT90M"})
    void aPlainAgeIsTaken(String typed, Duration age) {
        Config config = Config.parse("store.max_age = '" + typed + "'");
        assertThat(AgentSettings.from(config).store().maxAge()).isEqualTo(age);
    }

    private static void assertRefused(String key, String typed, String cause) {
        assertThatThrownBy(() -> AgentSettings.from(Config.parse(key + " = " + typed)), "%s = %s", key, typed)
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll(key, cause);
    }
}
