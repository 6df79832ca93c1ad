package org.jobtally.sensor.gpu;

import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jobtally.support.CpuList;
import org.jspecify.annotations.Nullable;

/** The GPUs that a job is said to have, in its scheduler's numbering. */
public record GpuRequest(List<Integer> indexes, Source source) {
    /** Above the slices of a node's GPUs. */
    public static final int MAX_GPUS = 256;

    public enum Source {
        /** The scheduler said so to root. */
        SCHEDULER,
        /** The job's own environment, which counts for a GPU only once one of its processes has that open. */
        ENVIRONMENT,
        /** The user asked to be judged against them. */
        USER
    }

    /** From a list such as {@code 0,2-3}. One that is malformed or too long names none. */
    public static GpuRequest of(@Nullable String list, Source source) {
        try {
            BitSet indexes = CpuList.parse(Objects.requireNonNullElse(list, ""));
            return new GpuRequest(
                    indexes.length() > MAX_GPUS
                            ? List.of()
                            : indexes.stream().boxed().toList(),
                    source);
        } catch (IllegalArgumentException notAList) {
            return new GpuRequest(List.of(), source);
        }
    }
}
