package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.FakeTree;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ActiveCacheTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "a writer that outruns its disk at a limit, 200,  380, 460, 120, true,    0",
        "a reader beside such a writer,             900,  380, 460, 120, true,  320",
        "a reader beside a writer that keeps up,    400, 3000, 400,  20, true,  400",
        "a new file that is read again,             400,    0, 400,   0, false, 400"
    })
    void whatReclaimPutAsideToBeWrittenWasNotReadAgain(
            String what,
            long active,
            long inactive,
            long dirty,
            long writing,
            boolean atLimit,
            long reused,
            @TempDir Path root)
            throws IOException {
        long cache = (active + inactive) * MIB;
        String lists = "%1$sactive_file %2$d\n%1$sinactive_file %3$d\n";
        FakeTree v1 = new FakeTree(root.resolve("v1"))
                .with("memory.usage_in_bytes", Long.toString(cache))
                .with("memory.max_usage_in_bytes", Long.toString(cache))
                .with(
                        "memory.stat",
                        lists.formatted("total_", active * MIB, inactive * MIB)
                                + "total_rss 0\ntotal_cache %d\ntotal_dirty %d\ntotal_writeback %d\nhierarchical_memory_limit %d"
                                        .formatted(cache, dirty * MIB, writing * MIB, atLimit ? cache : 2 * cache));
        FakeTree v2 = new FakeTree(root.resolve("v2"))
                .with("memory.current", Long.toString(cache))
                .with(
                        "memory.stat",
                        lists.formatted("", active * MIB, inactive * MIB)
                                + "anon 0\nfile %d\nfile_dirty %d\nfile_writeback %d\npgsteal %d"
                                        .formatted(cache, dirty * MIB, writing * MIB, atLimit ? 1 : 0));

        for (Cgroup cgroup : List.of(v1.v1(), v2.v2())) {
            ActiveCache seen = new ActiveCache();
            seen.add(MemoryReaderTest.reader(cgroup).read());
            assertThat(seen.reusedBytes(0, 0)).isEqualTo(reused * MIB);
            assertThat(seen.reusedBytes(0, 2 * active * MIB))
                    .as("of a job that read more than it wrote")
                    .isEqualTo(active * MIB);
        }
    }
}
