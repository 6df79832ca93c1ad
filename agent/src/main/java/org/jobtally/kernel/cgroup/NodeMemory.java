package org.jobtally.kernel.cgroup;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jobtally.support.CpuList;
import org.jspecify.annotations.Nullable;

/**
 * What the node as a whole tells about its memory.
 *
 * @param pageBytes the most that one fault or one charge brings in, short of a full huge page
 * @param multiGenerational whether MGLRU is on, under which "active" cache need not have been used twice
 */
public record NodeMemory(long basePageBytes, long pageBytes, long hugePageBytes, int cpus, boolean multiGenerational) {
    /** Covers {@link #statLagBytes} up to 8 CPUs, and the pages that are on their way to or from a list. */
    public static final long LEAST_LAG_BYTES = 4 << 20;

    /** {@code MEMCG_CHARGE_BATCH}, which was 32 before Linux 6.1. */
    private static final long STAT_BATCH_PAGES = 64;

    private static final Path PROC = Path.of("/proc");
    private static final Path HUGE_PAGES = Path.of("/sys/kernel/mm/transparent_hugepage");
    private static final long AT_PAGESZ = 6;
    private static final long USUAL_PAGE_BYTES = 4096;
    private static final long USUAL_HUGE_PAGE_BYTES = 2 << 20;

    public static NodeMemory read() {
        long huge = Objects.requireNonNullElse(
                KernelFile.read(HUGE_PAGES, "hpage_pmd_size").number(), USUAL_HUGE_PAGE_BYTES);
        long base = readBasePageBytes();
        long page = base;
        // From Linux 6.8 a site can enable sizes in between, which the counters take for single pages.
        for (long size = page * 2; size < huge; size *= 2) {
            for (String kind : List.of("enabled", "shmem_enabled")) {
                String setting = KernelFile.read(HUGE_PAGES, "hugepages-" + size / 1024 + "kB/" + kind)
                        .text();
                page = setting.isEmpty() || setting.contains("[never]") ? page : size;
            }
        }
        Path system = Path.of("/sys");
        String online = KernelFile.read(system, "devices/system/cpu/online").text();
        // A mask such as 0x0007, whose lowest bit is the main switch.
        String generations =
                KernelFile.read(system, "kernel/mm/lru_gen/enabled").text();
        return new NodeMemory(
                base,
                page,
                huge,
                online.isBlank() ? 1 : CpuList.parse(online).cardinality(),
                !generations.isBlank() && (Integer.decode(generations.strip()) & 1) != 0);
    }

    /**
     * How far {@code memory.stat} can be behind. Each CPU that a job runs on keeps a batch of changes to itself, and a
     * read adds up the others only once they pass a batch for every CPU of the node.
     */
    public long statLagBytes(int jobCpus) {
        return Math.max(LEAST_LAG_BYTES, (cpus + Math.min(cpus, jobCpus)) * STAT_BATCH_PAGES * basePageBytes);
    }

    /** How far a process's RSS can be behind, from Linux 6.2: {@code percpu_counter_batch} for each CPU it ran on. */
    public long rssLagBytes(int jobCpus) {
        return Math.min(cpus, jobCpus) * Math.max(32, 2L * cpus) * basePageBytes;
    }

    /** The node's running total of huge pages given to processes and to shared memory. */
    public long hugeBytesAllocated() {
        return vmstat().sum("thp_fault_alloc", "thp_file_alloc", "thp_collapse_alloc") * hugePageBytes;
    }

    public static @Nullable Long oomKills() {
        return vmstat().number("oom_kill");
    }

    private static KernelFile vmstat() {
        return KernelFile.read(PROC, "vmstat");
    }

    private static long readBasePageBytes() {
        try {
            ByteBuffer pairs = ByteBuffer.wrap(Files.readAllBytes(PROC.resolve("self/auxv")))
                    .order(ByteOrder.nativeOrder());
            while (pairs.remaining() >= 2 * Long.BYTES) {
                long key = pairs.getLong();
                long value = pairs.getLong();
                if (key == AT_PAGESZ) {
                    return value;
                }
            }
            return USUAL_PAGE_BYTES;
        } catch (IOException unreadable) {
            return USUAL_PAGE_BYTES;
        }
    }
}
