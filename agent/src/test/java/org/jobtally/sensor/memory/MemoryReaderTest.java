package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.FakeTree;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryReaderTest {
    private static final NodeMemory NODE = new NodeMemory(4096, 4096, 2 << 20, 2, false);

    @TempDir
    Path root;

    /** The figures here are too small for the processes to be asked about mapped files. */
    static MemoryReader reader(Cgroup cgroup) {
        return new MemoryReader(
                cgroup,
                NODE,
                NODE::hugeBytesAllocated,
                new MappedFiles(cgroup, null, () -> {}),
                new LazyPages(cgroup, null, null, () -> {}));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "cache is left out,               0,   0, 900, 150",
        "shared memory counts,          300,   0, 600, 450",
        "mapped shared memory once,     300, 300, 600, 450",
        "a mapped file counts,            0, 400, 900, 550",
        "pages that reclaim cannot take,  0,   0, 200, 850"
    })
    void theNeedIsWhatCannotBeDropped(String what, int shared, int mapped, int reclaimable, long need)
            throws IOException {
        FakeTree v1 = new FakeTree(root.resolve("v1"))
                .with("memory.usage_in_bytes", "1050")
                .with(
                        "memory.stat",
                        "rss 1\ntotal_cache 900\ntotal_rss_huge 7\ntotal_rss 100\ntotal_shmem %d\ntotal_mapped_file %d\ntotal_inactive_file %d"
                                .formatted(shared, mapped, reclaimable));
        FakeTree v2 = new FakeTree(root.resolve("v2"))
                .with("memory.current", "1070")
                .with(
                        "memory.stat",
                        "anon 100\nfile 900\nshmem %d\nfile_mapped %d\nactive_file %d\nslab_reclaimable 20"
                                .formatted(shared, mapped, reclaimable));

        for (Cgroup cgroup : List.of(v1.v1(), v2.v2())) {
            MemoryReading reading = reader(cgroup).read();
            assertThat(reading.needBytes()).isEqualTo(need);
            assertThat(reading.heldBytes()).isEqualTo(100 + shared);
            assertThat(reading.cache().bytes()).isEqualTo(900 - shared);
        }
    }

    @Test
    void whatIsSwappedOutIsStillNeeded() throws IOException {
        FakeTree tree = new FakeTree(root)
                .with("memory.current", "100")
                .with("memory.swap.current", "400")
                .with("memory.stat", "anon 100\nfile 0");

        assertThat(reader(tree.v2()).read().needBytes()).isEqualTo(500);
    }

    @Test
    void hugePagesCountAsFreedWhenTheyGoThoughTheyCameEarlier() throws IOException {
        FakeTree tree = new FakeTree(root).with("memory.usage_in_bytes", "0");
        MemoryReader reader = reader(tree.v1());
        tree.with("memory.stat", "total_cache 0\ntotal_rss 0\ntotal_rss_huge 8388608\ntotal_pgpgout 0");
        long before = reader.read().flows().freedBytes();
        tree.with("memory.stat", "total_cache 0\ntotal_rss 0\ntotal_rss_huge 0\ntotal_pgpgout 4");

        assertThat(reader.read().flows().freedBytes() - before).isGreaterThanOrEqualTo(8 << 20);
    }

    @Test
    void activeCacheWasUsedTwiceUnlessItIsOnlyOfAYoungGeneration() throws IOException {
        Cgroup cgroup = new FakeTree(root)
                .with("memory.current", "900")
                .with("memory.stat", "anon 0\nfile 900\nactive_file 600\ninactive_file 300")
                .v2();
        NodeMemory generations = new NodeMemory(4096, 4096, 2 << 20, 2, true);
        MemoryReader underMglru = new MemoryReader(
                cgroup,
                generations,
                () -> 0,
                new MappedFiles(cgroup, null, () -> {}),
                new LazyPages(cgroup, null, null, () -> {}));

        assertThat(reader(cgroup).read().cache().reusedBytes()).isEqualTo(600);
        assertThat(underMglru.read().cache().reusedBytes()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"2, 2, 4096, 4, 0", "256, 4, 4096, 65, 8", "256, 9999, 4096, 128, 512", "64, 64, 65536, 512, 512"})
    void theCountersLagWithTheCpus(int cpus, int jobCpus, long pageBytes, long statMebibytes, long rssMebibytes) {
        NodeMemory node = new NodeMemory(pageBytes, pageBytes, 2 << 20, cpus, false);

        assertThat(node.statLagBytes(jobCpus) >> 20).isEqualTo(statMebibytes);
        assertThat(node.rssLagBytes(jobCpus) >> 20).isEqualTo(rssMebibytes);
    }

    @Test
    void theLimitOnV2IsTheLeastAboveTheCgroup() throws IOException {
        new FakeTree(root.resolve("job")).with("memory.max", "900").with("memory.high", "800");
        FakeTree task = new FakeTree(root.resolve("job/task")).with("memory.max", "max");

        assertThat(task.v2().enforcedLimitBytes()).isEqualTo(800);
    }

    @Test
    void aCgroupThatGoesHalfwayGivesNoReading() throws IOException {
        assertThat(reader(new FakeTree(root).with("memory.current", "100").v2()).read())
                .isNull();
    }
}
