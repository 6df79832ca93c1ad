package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.time.Instant;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.model.Figure;
import org.jobtally.model.StepUse;
import org.jobtally.model.Usage;
import org.junit.jupiter.api.Test;

class StepHistoryTest {
    private static StepUse step(String name, long peakBytes) {
        return StepHistory.use(
                name,
                Instant.EPOCH,
                Instant.EPOCH,
                Usage.UNKNOWN.with(Figure.CPU_SECONDS, 1.0).with(Figure.PEAK_BYTES, peakBytes),
                1000L,
                true);
    }

    @Test
    void stepsPastTheBoundAreAddedUpButNeverTheBatchStep() {
        StepHistory history = new StepHistory();
        IntStream.range(0, StepHistory.MAX_STEPS + 3).forEach(i -> history.add(step(Integer.toString(i), i)));
        history.add(step("batch", 1));

        assertThat(history.steps().skip(StepHistory.MAX_STEPS))
                .extracting(
                        StepUse::step,
                        use -> use.cpu().seconds(),
                        use -> use.memory().peakBytes())
                .containsExactly(tuple("batch", 1.0, 1L), tuple("other", 3.0, StepHistory.MAX_STEPS + 2L));
    }

    @Test
    void theBatchStepLeadsThoseOfTheSameStart() {
        assertThat(Stream.of(step("0", 1), step("batch", 1)).sorted(StepHistory.IN_ORDER_OF_START))
                .extracting(StepUse::step)
                .containsExactly("batch", "0");
    }
}
