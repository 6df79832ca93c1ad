package org.jobtally.model;

import org.jspecify.annotations.Nullable;

/** Short ways to the most used CPU {@link Figure}s. */
public record CpuUse(Usage usage) {
    public @Nullable Integer allocated() {
        return usage.get(Figure.CPUS_ALLOCATED);
    }

    public @Nullable Integer threadsPerCore() {
        return usage.get(Figure.THREADS_PER_CORE);
    }

    public @Nullable Double seconds() {
        return usage.get(Figure.CPU_SECONDS);
    }

    public @Nullable Double unattributedSeconds() {
        return usage.get(Figure.UNATTRIBUTED_SECONDS);
    }

    public @Nullable Double busiestCpus() {
        return usage.get(Figure.BUSIEST_CPUS);
    }
}
