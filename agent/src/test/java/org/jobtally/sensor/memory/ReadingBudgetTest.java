package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReadingBudgetTest {
    private static final long TEN_MILLIS = 10_000_000;

    @Test
    void manyBusyJobsShareTheBudgetAndGiveItBack() {
        ReadingBudget budget = new ReadingBudget();
        assertThat(budget.grantNanos(0, TEN_MILLIS)).isEqualTo(TEN_MILLIS);

        IntStream.range(0, 100).forEach(job -> budget.grantNanos(job, TEN_MILLIS));
        assertThat(100 * 1e9 / budget.grantNanos(0, TEN_MILLIS)).isEqualTo(ReadingBudget.READINGS_PER_SECOND);

        IntStream.range(1, 100).forEach(budget::release);
        assertThat(budget.grantNanos(0, TEN_MILLIS)).isEqualTo(TEN_MILLIS);
    }
}
