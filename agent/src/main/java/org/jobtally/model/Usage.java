package org.jobtally.model;

import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jobtally.model.MergeRule.Operator;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** The values of some {@link Figure}s: what a job, node, step or command used. It is immutable, and null is unknown. */
public final class Usage implements Json.Inline, Json.Keyed {
    public static final Usage UNKNOWN = new Usage(UsageLevel.NODE, 0, new long[0]);

    private final UsageLevel level;
    /** The bits of the known figures. Only those have a place in {@link #values}: a report can hold 150,000 usages. */
    private final long known;

    private final long[] values;

    private Usage(UsageLevel level, long known, long[] values) {
        this.level = level;
        this.known = known;
        this.values = values;
    }

    public <T> @Nullable T get(Figure<T> figure) {
        return has(figure) ? figure.unit().fromBits(values[placeOf(figure)]) : null;
    }

    /** For a figure that its holder requires. */
    <T> T require(Figure<T> figure) {
        return Objects.requireNonNull(get(figure));
    }

    public <T> Usage with(Figure<T> figure, @Nullable T value) {
        long nowKnown = value == null ? known & ~figure.bit : known | figure.bit;
        long[] copy = new long[Long.bitCount(nowKnown)];
        int place = placeOf(figure);
        int later = values.length - place - (has(figure) ? 1 : 0);
        System.arraycopy(values, 0, copy, 0, place);
        System.arraycopy(values, values.length - later, copy, copy.length - later, later);
        if (value != null) {
            copy[place] = figure.unit().toBits(value);
        }
        return new Usage(level, nowKnown, copy);
    }

    /** With each figure that the other knows in place of this one's. */
    public Usage with(Usage other) {
        long both = known | other.known;
        long[] joined = new long[Long.bitCount(both)];
        int mine = 0;
        int theirs = 0;
        int place = 0;
        for (long rest = both; rest != 0; rest &= rest - 1) {
            long bit = rest & -rest;
            joined[place++] = (other.known & bit) != 0 ? other.values[theirs++] : values[mine];
            mine += (known & bit) != 0 ? 1 : 0;
        }
        return new Usage(level, both, joined);
    }

    /** With the larger of this figure and a value, or whichever of them is known. */
    public <T> Usage atLeast(Figure<T> figure, @Nullable T value) {
        return combined(figure, Operator.MAX, value);
    }

    /** With a later stretch of time added. Unlike {@link #overTime}, it keeps a figure that only one of them knows. */
    public Usage followedBy(Usage later) {
        return combined(later, rule -> rule.overTime);
    }

    /** These readings, joined with what the job's record held before the agent restarted. */
    public Usage resuming(Usage earlier) {
        return combined(earlier, rule -> rule.afterRestart);
    }

    /** The figures of that level alone. Throws {@link IllegalArgumentException} if one that it requires is unknown. */
    public Usage on(UsageLevel newLevel) {
        Usage kept = level == newLevel ? this : new Usage(newLevel, known, values);
        for (Figure<?> figure : Figure.ALL) {
            if (has(figure) && !figure.isOn(newLevel)) {
                kept = kept.with(figure, null);
            } else if (!has(figure) && figure.isRequiredOn(newLevel)) {
                throw new IllegalArgumentException(figure + " is missing");
            }
        }
        return kept;
    }

    /** The total of several nodes. A figure is unknown if any part's is. */
    public static Usage acrossNodes(List<Usage> parts) {
        return total(parts, rule -> rule.acrossNodes);
    }

    /** The total of stretches that followed each other on one node. */
    public static Usage overTime(List<Usage> parts) {
        return total(parts, rule -> rule.overTime);
    }

    @Override
    public Map<String, @Nullable Object> toJson() {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        Map<String, Map<String, @Nullable Object>> groups = new HashMap<>();
        for (Figure<?> figure : level.figures()) {
            if (figure.group.isEmpty() || level == UsageLevel.COMMAND) {
                object.put(figure.flatName(), get(figure));
                continue;
            }
            Map<String, @Nullable Object> group = groups.computeIfAbsent(figure.group, name -> new LinkedHashMap<>());
            group.put(figure.field, get(figure));
            object.put(figure.group, lacksGroupOf(figure) ? null : group);
        }
        return object;
    }

    /** A figure that is absent, as new ones are from older records, is unknown. */
    public static Usage fromJson(Map<?, ?> object) {
        long known = 0;
        long[] values = new long[Figure.ALL.size()];
        for (Figure<?> figure : Figure.ALL) {
            Object tree = object.get(figure.group) instanceof Map<?, ?> group
                    ? group.get(figure.field)
                    : object.get(figure.flatName());
            if (tree != null) {
                values[Long.bitCount(known)] = bits(figure, tree);
                known |= figure.bit;
            }
        }
        return new Usage(UsageLevel.NODE, known, Arrays.copyOf(values, Long.bitCount(known)));
    }

    private static <T> long bits(Figure<T> figure, Object tree) {
        return figure.unit().toBits(Json.field(figure.unit().type(), tree, figure.path()));
    }

    private boolean has(Figure<?> figure) {
        return (known & figure.bit) != 0;
    }

    private int placeOf(Figure<?> figure) {
        return Long.bitCount(known & (figure.bit - 1));
    }

    /** A node without GPUs has no GPU figures, which is not the same as unknown ones. */
    private boolean lacksGroupOf(Figure<?> figure) {
        return figure.isOfOptionalGroup()
                && Figure.ALL.stream().noneMatch(other -> has(other) && other.group.equals(figure.group));
    }

    private Usage combined(Usage other, Function<MergeRule, Operator> operator) {
        if ((known & other.known) == 0) {
            return with(other);
        }
        Usage both = this;
        for (Figure<?> figure : Figure.ALL) {
            both = both.combinedWithThatOf(other, figure, operator.apply(figure.rule()));
        }
        return both;
    }

    private <T> Usage combinedWithThatOf(Usage other, Figure<T> figure, Operator operator) {
        return combined(figure, operator, other.get(figure));
    }

    private <T> Usage combined(Figure<T> figure, Operator operator, @Nullable T value) {
        T own = get(figure);
        return value == null ? this : with(figure, own == null ? value : operator.apply(figure.unit(), own, value));
    }

    private static Usage total(List<Usage> parts, Function<MergeRule, Operator> operator) {
        Usage total = UNKNOWN;
        for (Figure<?> figure : Figure.ALL) {
            total = total.withTotal(figure, operator.apply(figure.rule()), parts);
        }
        return total;
    }

    private <T> Usage withTotal(Figure<T> figure, Operator operator, List<Usage> parts) {
        T total = null;
        for (Usage part : parts) {
            T value = part.get(figure.source);
            if (value != null) {
                total = total == null ? value : operator.apply(figure.unit(), total, value);
            } else if (!part.lacksGroupOf(figure)) {
                return this;
            }
        }
        return with(figure, total);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Usage usage && known == usage.known && Arrays.equals(values, usage.values);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(values);
    }

    @Override
    public String toString() {
        return Figure.ALL.stream()
                .filter(this::has)
                .map(figure -> figure + "=" + get(figure))
                .toList()
                .toString();
    }
}
