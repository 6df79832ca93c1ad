package org.jobtally.scheduler;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.support.CpuList;
import org.jobtally.support.Log;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** A node's online CPUs and memory; each is null if it cannot be read. */
record NodeSize(@Nullable Integer cpus, @Nullable Long memoryBytes) {
    private static final double LEAST_REAL_MEMORY_SHARE = 0.75;
    private static final Pattern MEM_TOTAL = Pattern.compile("MemTotal: +(\\d{1,15}) kB");

    static NodeSize read() {
        try {
            Matcher total = MEM_TOTAL.matcher(Files.readString(Path.of("/proc/meminfo")));
            return new NodeSize(
                    CpuList.parse(Files.readString(Path.of("/sys/devices/system/cpu/online")))
                            .cardinality(),
                    total.find() ? Long.valueOf(Long.parseLong(total.group(1)) * Sizes.KIB) : null);
        } catch (IOException | IllegalArgumentException e) {
            Log.warn("cannot read this node's size, so no job is seen as whole-node: " + e);
            return new NodeSize(null, null);
        }
    }

    boolean isAllCpus(int count) {
        return cpus != null && count >= cpus;
    }

    /** Slurm sets a limit of all the memory where there is to be none. It counts in whole MiB. */
    boolean isAllMemory(long bytes) {
        return memoryBytes != null && bytes > memoryBytes - Sizes.MIB;
    }

    /** Sites set {@code RealMemory} some way below what the node has. */
    boolean mayBeRealMemory(@Nullable Long bytes) {
        return bytes != null && memoryBytes != null && bytes >= LEAST_REAL_MEMORY_SHARE * memoryBytes;
    }

    /** {@code --exclusive} has no variable. It gives every CPU, however few were asked for, and maybe all the memory. */
    boolean isWhole(@Nullable Integer jobCpus, @Nullable Integer askedCpus, @Nullable Long jobBytes) {
        return jobCpus != null
                && isAllCpus(jobCpus)
                && (mayBeRealMemory(jobBytes) || (askedCpus != null && askedCpus < jobCpus));
    }
}
