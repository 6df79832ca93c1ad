package org.jobtally.kernel.cgroup;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the node as a whole tells about its memory.
 *
 * @param pageBytes the most that one fault or one charge brings in, short of a full huge page
 */
public record NodeMemory(long pageBytes, long hugePageBytes) {
    private static final Path PROC = Path.of("/proc");
    private static final Path HUGE_PAGES = Path.of("/sys/kernel/mm/transparent_hugepage");
    private static final long AT_PAGESZ = 6;
    private static final long USUAL_PAGE_BYTES = 4096;
    private static final long USUAL_HUGE_PAGE_BYTES = 2 << 20;

    public static NodeMemory read() {
        long huge = Objects.requireNonNullElse(
                KernelFile.read(HUGE_PAGES, "hpage_pmd_size").number(), USUAL_HUGE_PAGE_BYTES);
        long page = basePageBytes();
        // From Linux 6.8 a site can enable sizes in between, which the counters take for single pages.
        for (long size = page * 2; size < huge; size *= 2) {
            for (String kind : List.of("enabled", "shmem_enabled")) {
                String setting = KernelFile.read(HUGE_PAGES, "hugepages-" + size / 1024 + "kB/" + kind)
                        .text();
                page = setting.isEmpty() || setting.contains("[never]") ? page : size;
            }
        }
        return new NodeMemory(page, huge);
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

    private static long basePageBytes() {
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
