package org.jobtally.model.merge;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import org.jobtally.model.Activity;
import org.jobtally.model.CpuUse;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.StepUse;
import org.jspecify.annotations.Nullable;

/** Adds records up. Counters always add; levels such as peaks add across nodes, but not over time. */
enum Totals {
    ACROSS_NODES,
    OVER_TIME;

    MemoryUse memory(List<NodeRecord> records) {
        List<MemoryUse> parts = records.stream().map(NodeRecord::memory).toList();
        return new MemoryUse(
                level(parts, MemoryUse::requestedBytes),
                level(parts, MemoryUse::peakBytes),
                level(parts, MemoryUse::peakAtLeastBytes),
                max(parts, MemoryUse::peakSource),
                parts.stream().allMatch(MemoryUse::peakFinal),
                level(parts, MemoryUse::cgroupPeakBytes),
                level(parts, MemoryUse::cacheBytes),
                level(parts, MemoryUse::sharedBytes),
                fold(parts, MemoryUse::wastedByteSeconds, Double::sum),
                fold(parts, MemoryUse::idleByteSeconds, Double::sum));
    }

    CpuUse cpu(List<NodeRecord> records) {
        List<CpuUse> parts = records.stream().map(NodeRecord::cpu).toList();
        return new CpuUse(
                this == ACROSS_NODES ? fold(parts, CpuUse::allocated, Integer::sum) : max(parts, CpuUse::allocated),
                max(parts, CpuUse::threadsPerCore),
                fold(parts, CpuUse::seconds, Double::sum),
                fold(parts, CpuUse::unattributedSeconds, Double::sum),
                this == ACROSS_NODES ? fold(parts, CpuUse::busiestCpus, Double::sum) : max(parts, CpuUse::busiestCpus));
    }

    List<StepUse> steps(List<NodeRecord> records) {
        Map<String, List<StepUse>> byName = new LinkedHashMap<>();
        for (NodeRecord record : records) {
            for (StepUse step : record.steps()) {
                byName.computeIfAbsent(step.step(), unused -> new ArrayList<>()).add(step);
            }
        }
        return byName.values().stream().map(this::step).toList();
    }

    private StepUse step(List<StepUse> parts) {
        return new StepUse(
                parts.get(0).step(),
                fold(parts, StepUse::start, BinaryOperator.minBy(Comparator.<Instant>naturalOrder())),
                max(parts, StepUse::end),
                sum(parts, StepUse::processes),
                new StepUse.Cpu(fold(parts, step -> step.cpu().seconds(), Double::sum)),
                new StepUse.Memory(
                        level(parts, step -> step.memory().peakBytes()),
                        level(parts, step -> step.memory().cgroupPeakBytes()),
                        max(parts, step -> step.memory().peakRssBytes()),
                        level(parts, step -> step.memory().requestedBytes())),
                sum(parts, StepUse::oomKills),
                parts.stream().allMatch(StepUse::isFinal));
    }

    private <T> @Nullable Long level(List<T> parts, Figure<T, Long> figure) {
        return this == ACROSS_NODES ? sum(parts, figure) : max(parts, figure);
    }

    static <T> Activity activity(List<T> holders, Function<T, Activity> activity) {
        List<Activity> parts = holders.stream().map(activity).toList();
        return new Activity(
                sum(parts, Activity::readBytes),
                sum(parts, Activity::writeBytes),
                sum(parts, Activity::majorFaults),
                sum(parts, Activity::minorFaults),
                sum(parts, Activity::contextSwitches));
    }

    static <T> @Nullable Long sum(List<T> parts, Figure<T, Long> figure) {
        return fold(parts, figure, Long::sum);
    }

    static <T, V extends Comparable<V>> @Nullable V max(List<T> parts, Figure<T, V> figure) {
        return fold(parts, figure, BinaryOperator.maxBy(Comparator.<V>naturalOrder()));
    }

    /** Null if any part's figure is unknown. */
    static <T, V> @Nullable V fold(List<T> parts, Figure<T, V> figure, BinaryOperator<V> combine) {
        V total = null;
        for (T part : parts) {
            V value = figure.of(part);
            if (value == null) {
                return null;
            }
            total = total == null ? value : combine.apply(total, value);
        }
        return total;
    }

    /** The first part's figure that is known. */
    static <T, V> @Nullable V any(List<T> parts, Figure<T, V> figure) {
        return parts.stream()
                .map(figure::of)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    @FunctionalInterface
    interface Figure<T, V> {
        @Nullable
        V of(T holder);
    }
}
