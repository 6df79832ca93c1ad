package org.jobtally.sensor.memory;

import java.util.Objects;
import java.util.function.LongSupplier;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.KernelFile;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.cgroup.OpenFiles;
import org.jobtally.model.Known;
import org.jspecify.annotations.Nullable;

/** Takes the readings of one cgroup. */
final class MemoryReader {
    /**
     * The most shared memory that one CPU is taken to fill per nanosecond in the kernel. v2 counts no event for it, as
     * it does for page faults.
     */
    static final long BYTES_PER_SYSTEM_NANO = 4;

    private static final double NEAR_LIMIT = 0.9;
    /** Of the inactive list. With less unwritten, the old end from which reclaim takes is on storage already. */
    private static final double BACKLOG_SHARE = 0.25;

    private final Cgroup cgroup;
    private final OpenFiles memory;
    private final NodeMemory node;
    private final LongSupplier hugeBytesOnNode;
    private final MappedFiles mappedFiles;
    private final LazyPages lazyPages;
    private @Nullable Long swapPeakBytes;
    private long unmappedSharedBytes;

    MemoryReader(
            Cgroup cgroup,
            NodeMemory node,
            LongSupplier hugeBytesOnNode,
            MappedFiles mappedFiles,
            LazyPages lazyPages) {
        this.lazyPages = lazyPages;
        this.cgroup = cgroup;
        this.memory = new OpenFiles(cgroup.directory("memory"));
        this.node = node;
        this.hugeBytesOnNode = hugeBytesOnNode;
        this.mappedFiles = mappedFiles;
    }

    /** Null if the cgroup has no memory controller, or goes during the reading. */
    @Nullable
    MemoryReading read() {
        // These come first: if this thread now waits for a CPU, what happens meanwhile falls in the next interval.
        Long highWater = memory.read(cgroup.peakFile()).number();
        Long systemNanos = cgroup.isV2() ? cgroup.systemNanos() : null;
        long hugeOnNode = cgroup.isV2() ? 0 : hugeBytesOnNode.getAsLong();
        Long usageBefore = usage();
        KernelFile stat = memory.read("memory.stat");
        Long usage = usage();
        Long anonymous = stat.number(cgroup.isV2() ? "anon" : "total_rss");
        Long files = stat.number(cgroup.isV2() ? "file" : "total_cache");
        if (usageBefore == null || usage == null || anonymous == null || files == null) {
            return null;
        }
        long shared = stat.sum(cgroup.isV2() ? "shmem" : "total_shmem");
        long cache = Math.max(0, files - shared);
        long mappedWithShared = stat.sum(cgroup.isV2() ? "file_mapped" : "total_mapped_file");
        long mapped = mappedFiles.bytes(mappedWithShared, shared, cache);
        unmappedSharedBytes = Math.max(0, shared - (mappedWithShared - mapped));
        long active = stat.sum(key("active_file"));
        long inactive = stat.sum(key("inactive_file"));
        // Locked pages and ramfs are cache too, but on no list that reclaim takes from.
        long reclaimable = active + inactive;
        long unwritten =
                cgroup.isV2() ? stat.sum("file_dirty", "file_writeback") : stat.sum("total_dirty", "total_writeback");
        long droppableFiles = Math.max(0, Math.min(reclaimable, cache - mapped));
        // MADV_FREE moves anonymous pages to the lists of files.
        long offOwnLists = anonymous + shared - stat.sum(key("active_anon"), key("inactive_anon"), key("unevictable"));
        long lazy = lazyPages.bytes(Math.min(offOwnLists, reclaimable - cache), anonymous);
        // Directory entries, inodes and buffer heads go with the cache. v1 does not tell them from other kernel memory.
        long droppable = droppableFiles + lazy + stat.sum("slab_reclaimable");
        Long swapped = cgroup.isV2() ? memory.read("memory.swap.current").number() : stat.number("total_swap");
        long swap = Objects.requireNonNullElse(swapped, 0L);
        swapPeakBytes = cgroup.isV2() && swapped != null
                ? Known.larger(swapped, memory.read("memory.swap.peak").number())
                : swapped;
        // Usage holds every kind of kernel memory, named or not, but it is read at another instant than the cache.
        long need =
                Math.max(anonymous - lazy + files - droppableFiles, Math.min(usageBefore, usage) - droppable) + swap;
        Long limit = stat.number("hierarchical_memory_limit");
        return new MemoryReading(
                highWater,
                usage,
                need,
                anonymous - lazy + shared,
                droppable,
                shared,
                swap,
                lazy,
                new MemoryReading.Cache(
                        cache,
                        mapped,
                        node.multiGenerational() ? 0 : Math.min(active, droppableFiles),
                        unwritten >= inactive * BACKLOG_SHARE ? unwritten : 0),
                flows(stat, systemNanos, hugeOnNode),
                limit != null && highWater != null && highWater > limit * NEAR_LIMIT);
    }

    /** Closes its files until the next reading. */
    void rest() {
        memory.close();
    }

    /**
     * What the last reading tells of the most in swap. Only v2 keeps a high-water mark of it, from Linux 6.5. Null where
     * the kernel does not count swap by cgroup.
     */
    @Nullable
    Long swapPeakBytes() {
        return swapPeakBytes;
    }

    /** The shared memory of the last reading that is in no process's RSS, such as a file in {@code /dev/shm}. */
    long unmappedSharedBytes() {
        return unmappedSharedBytes;
    }

    /** v1 does not count a cgroup's huge pages as they come and go, so any on the node may be this job's. */
    private MemoryReading.Flows flows(KernelFile stat, @Nullable Long systemNanos, long hugeOnNode) {
        long huge = hugeOnNode + stat.sum("thp_fault_alloc", "thp_collapse_alloc") * node.hugePageBytes();
        Long faults = stat.number(key("pgfault"));
        Long gained = systemNanos == null
                ? bytes(stat.number("total_pgpgin"), huge)
                : bytes(faults, huge + systemNanos * BYTES_PER_SYSTEM_NANO);
        // Linux 5.9 gave it the longer name.
        Long refaults = Known.larger(stat.number(key("workingset_refault_file")), stat.number("workingset_refault"));
        return new MemoryReading.Flows(
                gained,
                bytes(faults, huge),
                bytes(stat.number("total_pgpgout"), huge - stat.sum("total_rss_huge")),
                bytes(stat.number("pgsteal"), 0),
                refaults == null ? null : Long.valueOf(refaults * node.basePageBytes()));
    }

    /** On v1, the figure that includes the cgroups beneath. */
    private String key(String name) {
        return cgroup.isV2() ? name : "total_" + name;
    }

    /** A huge page counts as one event, so its bytes come on top. */
    private @Nullable Long bytes(@Nullable Long events, long moreBytes) {
        return events == null ? null : events * node.pageBytes() + moreBytes;
    }

    private @Nullable Long usage() {
        return memory.read(cgroup.isV2() ? "memory.current" : "memory.usage_in_bytes")
                .number();
    }
}
