package org.jobtally.model;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** The known {@link Fact}s of a job. It is immutable. A new fact needs no method here: {@link #get} reads any. */
public final class JobDetails implements Json.Keyed {
    /** The scheduler of a job that {@code jobtally run} started. */
    public static final String RUN = "run";

    private final Map<String, Object> byName;

    private JobDetails(Map<String, Object> byName) {
        this.byName = Map.copyOf(byName);
    }

    public static JobDetails of(String scheduler) {
        return new JobDetails(Map.of(Fact.SCHEDULER.name(), scheduler));
    }

    public <T> @Nullable T get(Fact<T> fact) {
        return fact.type().cast(byName.getOrDefault(fact.name(), fact.type() == Boolean.class ? false : null));
    }

    public boolean is(Fact<Boolean> flag) {
        return byName.containsKey(flag.name());
    }

    public <T> JobDetails with(Fact<T> fact, @Nullable T value) {
        Map<String, Object> changed = new HashMap<>(byName);
        put(changed, fact, value);
        return new JobDetails(changed);
    }

    /** With the other's facts where this one's are unknown. */
    public JobDetails orElse(JobDetails other) {
        Map<String, Object> both = new HashMap<>(other.byName);
        both.putAll(byName);
        return new JobDetails(both);
    }

    public String scheduler() {
        return Objects.requireNonNull(get(Fact.SCHEDULER));
    }

    public @Nullable String name() {
        return get(Fact.NAME);
    }

    public @Nullable String account() {
        return get(Fact.ACCOUNT);
    }

    public @Nullable String partition() {
        return get(Fact.PARTITION);
    }

    public @Nullable String arrayJobId() {
        return get(Fact.ARRAY_JOB_ID);
    }

    public @Nullable String arrayTaskId() {
        return get(Fact.ARRAY_TASK_ID);
    }

    public @Nullable String hetJobId() {
        return get(Fact.HET_JOB_ID);
    }

    public @Nullable Integer hetJobOffset() {
        return get(Fact.HET_JOB_OFFSET);
    }

    public @Nullable String nodeList() {
        return get(Fact.NODE_LIST);
    }

    public @Nullable Integer nodeCount() {
        return get(Fact.NODE_COUNT);
    }

    public @Nullable Integer tasks() {
        return get(Fact.TASKS);
    }

    public @Nullable Integer cpusPerTask() {
        return get(Fact.CPUS_PER_TASK);
    }

    public @Nullable Long memPerCpuBytes() {
        return get(Fact.MEM_PER_CPU_BYTES);
    }

    public boolean usesGpus() {
        return is(Fact.USES_GPUS);
    }

    public boolean wholeNode() {
        return is(Fact.WHOLE_NODE);
    }

    @Override
    public Map<String, @Nullable Object> toJson() {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (Fact<?> fact : Fact.ALL) {
            object.put(fact.name(), get(fact));
        }
        return object;
    }

    public static JobDetails fromJson(Map<?, ?> object) {
        Map<String, Object> byName = new HashMap<>();
        for (Fact<?> fact : Fact.ALL) {
            Object tree = object.get(fact.name());
            if (tree != null || fact.name().equals(Fact.SCHEDULER.name())) {
                put(byName, fact, Json.field(fact.type(), tree, fact.name()));
            }
        }
        return new JobDetails(byName);
    }

    private static void put(Map<String, Object> byName, Fact<?> fact, @Nullable Object value) {
        if (value == null || value.equals(false)) {
            byName.remove(fact.name());
        } else {
            byName.put(fact.name(), value);
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JobDetails details && byName.equals(details.byName);
    }

    @Override
    public int hashCode() {
        return byName.hashCode();
    }

    @Override
    public String toString() {
        return byName.toString();
    }
}
