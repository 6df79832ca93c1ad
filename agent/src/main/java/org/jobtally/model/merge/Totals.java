package org.jobtally.model.merge;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jobtally.model.Gaps;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.StepUse;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/** Adds records up: those of several nodes, or those that followed each other on one. */
enum Totals {
    ACROSS_NODES,
    OVER_TIME;

    <T> Usage usage(List<T> holders, Function<T, Usage> usage) {
        List<Usage> parts = holders.stream().map(usage).toList();
        return this == ACROSS_NODES ? Usage.acrossNodes(parts) : Usage.overTime(parts);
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
        List<Instant> starts =
                parts.stream().map(StepUse::start).filter(Objects::nonNull).toList();
        List<Instant> ends =
                parts.stream().map(StepUse::end).filter(Objects::nonNull).toList();
        return new StepUse(
                parts.get(0).step(),
                starts.size() < parts.size() ? null : Collections.min(starts),
                ends.size() < parts.size() ? null : Collections.max(ends),
                usage(parts, StepUse::usage),
                parts.stream().allMatch(StepUse::isFinal));
    }

    /** That record's job, and the owner as any of them knows it. */
    static JobIdentity identity(NodeRecord record, List<NodeRecord> all) {
        return new JobIdentity(
                record.cluster(),
                record.jobId(),
                record.attempt(),
                any(all, NodeRecord::uid),
                any(all, NodeRecord::user));
    }

    static Gaps gaps(List<NodeRecord> records) {
        return records.stream().map(NodeRecord::gaps).reduce(Gaps.NONE, Gaps::plus);
    }

    /** The first value that is known. */
    static <T, V> @Nullable V any(List<T> parts, Function<T, @Nullable V> value) {
        return parts.stream().map(value).filter(Objects::nonNull).findFirst().orElse(null);
    }
}
