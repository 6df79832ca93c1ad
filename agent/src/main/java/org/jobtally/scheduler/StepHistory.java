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
    private static final Comparator<StepUse> IN_ORDER_OF_START = Comparator.<StepUse, Instant>comparing(
                    step -> Objects.requireNonNullElse(step.start(), Instant.MAX))
            .thenComparing(step -> !step.step().equals(StepDirectories.BATCH));

    private final List<StepUse> ended = new ArrayList<>();
    private @Nullable StepUse other;

    void add(StepUse step) {
        if (ended.size() < MAX_STEPS || StepDirectories.lastsWholeJob(step.step())) {
            ended.add(step);
        } else {
            other = other == null
                    ? new StepUse("other", step.start(), step.end(), step.usage(), step.isFinal())
                    : join(other, step);
        }
    }

    /** All of a job's steps, given those that have ended but may still change, and those that run. */
    List<StepUse> with(Stream<StepUse> recent, Stream<StepUse> live) {
        StepHistory all = new StepHistory();
        all.ended.addAll(ended);
        all.other = other;
        recent.forEach(all::add);
        return Stream.of(all.ended.stream(), Stream.ofNullable(all.other), live)
                .flatMap(steps -> steps)
                .sorted(IN_ORDER_OF_START)
                .toList();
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
