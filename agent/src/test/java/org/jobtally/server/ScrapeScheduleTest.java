package org.jobtally.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScrapeScheduleTest {
    private final AtomicLong job = new AtomicLong();
    private final AtomicLong nanos = new AtomicLong();
    private final ScrapeSchedule<AtomicLong> schedule = new ScrapeSchedule<>(AtomicLong::get, nanos::get);

    @Test
    void aQuietJobIsReadEverLessOftenDownToOnceAMinute() {
        assertThat(IntStream.rangeClosed(0, 16).map(scrape -> scrape * 15).filter(this::isDueAt))
                .containsExactly(0, 15, 30, 60, 120, 180, 240);
    }

    @Test
    void aJobThatRanIsReadAtOnce() {
        assertThat(List.of(isDueAt(0), isDueAt(600), isDueAt(601))).containsExactly(true, true, false);
        job.incrementAndGet();
        assertThat(List.of(isDueAt(602), isDueAt(603))).containsExactly(true, false);
        schedule.forgetAllBut(List.of());
        assertThat(isDueAt(604)).isTrue();
    }

    private boolean isDueAt(int seconds) {
        nanos.set(TimeUnit.SECONDS.toNanos(seconds));
        boolean due = schedule.isDue(job);
        if (due) {
            schedule.read(job);
        }
        return due;
    }
}
