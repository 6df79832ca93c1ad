package org.jobtally.model;

import org.jspecify.annotations.Nullable;

/** A job, node or step, with short ways into its usage. */
public interface Measured {
    Usage usage();

    default MemoryUse memory() {
        return new MemoryUse(usage());
    }

    default CpuUse cpu() {
        return new CpuUse(usage());
    }

    default @Nullable Long processes() {
        return usage().get(Figure.PROCESSES);
    }

    default @Nullable Long oomKills() {
        return usage().get(Figure.OOM_KILLS);
    }

    /** Whether the kernel has killed any of its processes for memory. */
    default boolean hadMemoryKill() {
        Long kills = oomKills();
        return kills != null && kills > 0;
    }
}
