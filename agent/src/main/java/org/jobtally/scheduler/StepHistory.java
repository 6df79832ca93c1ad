package org.jobtally.scheduler;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.model.Figure;
import org.jobtally.model.StepUse;
import org.jobtally.model.Usage;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jspecify.annotations.Nullable;

/** The steps of a job that have ended. Past a bound they are added up as one, named {@code other}. */
final class StepHistory {
    static final int MAX_STEPS = 1000;

    /** Steps that began before their job was found share its start. */
    static final Comparator<StepUse> IN_ORDER_OF_START = Comparator.<StepUse, Instant>comparing(
                    step -> Objects.requireNonNullElse(step.start(), Instant.MAX))
            .thenComparing(step -> !step.step().equals(StepDirectories.BATCH));

    private final List<StepUse> ended = new ArrayList<>();
    private @Nullable StepUse other;

    static StepUse use(
            String name,
            Instant start,
            @Nullable Instant end,
            Usage sensed,
            @Nullable Long requestedBytes,
            boolean isFinal) {
        return new StepUse(name, start, end, sensed.with(Figure.REQUESTED_BYTES, requestedBytes), isFinal);
    }

    void add(StepUse step) {
        if (ended.size() < MAX_STEPS || step.step().equals(StepDirectories.BATCH)) {
            ended.add(step);
        } else {
            other = other == null
                    ? new StepUse("other", step.start(), step.end(), step.usage(), step.isFinal())
                    : join(other, step);
        }
    }

    Stream<StepUse> steps() {
        return Stream.concat(ended.stream(), Stream.ofNullable(other));
    }

    private static StepUse join(StepUse sum, StepUse step) {
        Long least = Stream.of(sum, step)
                .flatMap(use -> Stream.ofNullable(use.memory().requestedBytes()))
                .min(Long::compare)
                .orElse(null);
        Usage usage = sum.usage().followedBy(step.usage()).with(Figure.REQUESTED_BYTES, least);
        return new StepUse(sum.step(), sum.start(), step.end(), usage, sum.isFinal() && step.isFinal());
    }
}
