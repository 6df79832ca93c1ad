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
        return new StepUse(
                name,
                Instant.EPOCH,
                Instant.EPOCH,
                Usage.UNKNOWN.with(Figure.CPU_SECONDS, 1.0).with(Figure.PEAK_BYTES, peakBytes),
                true);
    }

    @Test
    void stepsPastTheBoundAreAddedUpButNeverTheBatchStep() {
        StepHistory history = new StepHistory();
        IntStream.range(0, StepHistory.MAX_STEPS + 3).forEach(i -> history.add(step(Integer.toString(i), i)));
        history.add(step("batch", 1));

        assertThat(history.with(Stream.of(step("late", 0)), Stream.of()).stream()
                        .filter(use -> !use.step().matches("\\d+")))
                .extracting(
                        StepUse::step,
                        use -> use.cpu().seconds(),
                        use -> use.memory().peakBytes())
                .containsExactly(tuple("batch", 1.0, 1L), tuple("other", 4.0, StepHistory.MAX_STEPS + 2L));
    }

    @Test
    void theBatchStepLeadsThoseOfTheSameStart() {
        assertThat(new StepHistory().with(Stream.of(step("0", 1)), Stream.of(step("batch", 1))))
                .extracting(StepUse::step)
                .containsExactly("batch", "0");
    }
}
