package org.jobtally.scheduler;

import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/**
 * A cgroup's limits. Slurm sets the hard one to {@code AllowedRAMSpace} percent of the request, and the soft one to the
 * request if that is less. New kernels have no soft limit on cgroup v1.
 */
record MemoryLimit(long hardBytes, @Nullable Long softBytes) {
    static final double FULL_PERCENT = 100;

    /** Null if it has none. */
    static @Nullable MemoryLimit of(Cgroup cgroup) {
        Long soft = cgroup.softLimitBytes();
        Long hard = cgroup.limitBytes();
        Long limit = hard != null ? hard : soft;
        return limit == null ? null : new MemoryLimit(limit, soft);
    }

    /** The hard limit as a percentage of the request, by cgroup.conf. */
    static double percentIn(SlurmConf conf) {
        return conf.isOn("ConstrainRAMSpace")
                ? percent(conf.get("AllowedRAMSpace"), FULL_PERCENT)
                : FULL_PERCENT + percent(conf.get("AllowedSwapSpace"), 0);
    }

    private static double percent(String text, double usual) {
        double given = text.matches("\\d{1,6}(\\.\\d*)?") ? Double.parseDouble(text) : 0;
        return given >= 1 ? given : usual;
    }

    long requestBytes(double percent) {
        if (percent >= FULL_PERCENT && softBytes != null) {
            return Math.min(softBytes, hardBytes);
        }
        // Slurm's requests are whole MiB, and the kernel's limits whole pages.
        return percent == FULL_PERCENT
                ? hardBytes
                : Math.round((double) hardBytes * FULL_PERCENT / percent / Sizes.MIB) * Sizes.MIB;
    }
}
