package org.jobtally.collect;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.jobtally.support.CpuList;
import org.jspecify.annotations.Nullable;

/** Which logical CPUs share a core. Each CPU's file is read once. */
final class CpuTopology {
    private final Path cpuDirectory;
    private final Map<Integer, BitSet> siblings = new HashMap<>();

    CpuTopology(Path cpuDirectory) {
        this.cpuDirectory = cpuDirectory;
    }

    /** How many of these CPUs share the first one's core, or null where the kernel does not say. */
    @Nullable
    Integer threadsPerCore(@Nullable BitSet cpus) {
        int first = cpus == null ? 0 : Math.max(0, cpus.nextSetBit(0));
        BitSet shared = (BitSet) siblings.computeIfAbsent(first, this::read).clone();
        if (cpus != null) {
            shared.and(cpus);
        }
        return shared.isEmpty() ? null : shared.cardinality();
    }

    private BitSet read(int cpu) {
        try {
            return CpuList.parse(
                    Files.readString(cpuDirectory.resolve("cpu" + cpu + "/topology/thread_siblings_list")));
        } catch (IOException | IllegalArgumentException unknown) {
            return new BitSet();
        }
    }
}
