package org.jobtally.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SinceTest {
    private static final Instant NOW = Instant.parse("2026-01-08T12:30:00Z");

    @ParameterizedTest
    @CsvSource({
        "7d,2026-01-01T12:30:00Z",
        "now-2hours,2026-01-08T10:30:00Z",
        "Today,2026-01-08T00:00:00Z",
        "yesterday,2026-01-07T00:00:00Z",
        "2026-01-05,2026-01-05T00:00:00Z",
        "2026-01-05 09:00,2026-01-05T09:00:00Z",
        "2026-01-05t09:00:00z,2026-01-05T09:00:00Z",
        "2026-01-05T09:00:00+02:00,2026-01-05T07:00:00Z",
        "999999w,1970-01-01T00:00:00Z"
    })
    void readsWhatPeopleType(String typed, Instant expected) {
        assertThat(Since.parse(typed, NOW, ZoneOffset.UTC)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({
        "today,Pacific/Auckland,2026-01-08T11:00:00Z",
        "yesterday,America/New_York,2026-01-07T05:00:00Z",
        "2026-03-01,Europe/Berlin,2026-02-28T23:00:00Z",
        "2026-03-01T09:00,Europe/Berlin,2026-03-01T08:00:00Z",
        "2026-07-01T09:00,Europe/Berlin,2026-07-01T07:00:00Z",
        "2026-03-01T09:00Z,Europe/Berlin,2026-03-01T09:00:00Z",
        "7d,Europe/Berlin,2026-01-01T12:30:00Z"
    })
    void aTimeWithNoZoneIsLocal(String typed, ZoneId zone, Instant expected) {
        assertThat(Since.parse(typed, NOW, zone)).isEqualTo(expected);
    }

    @Test
    void aCapitalMIsAmbiguous() {
        assertThatThrownBy(() -> Since.parse("6M", NOW)).hasMessageContaining("minutes or months");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "7", "soon", "2026-13-01", "2026-01-05T25:00", "-7d"})
    void refusesTheRest(String typed) {
        assertThatThrownBy(() -> Since.parse(typed, NOW)).hasMessageContaining("write it like 7d");
    }
}
