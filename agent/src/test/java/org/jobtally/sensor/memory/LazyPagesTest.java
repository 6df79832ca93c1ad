package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The cgroup counts 700 MiB of one process, and 600 of them as given back. */
class LazyPagesTest {
    @TempDir
    Path root;

    private final AtomicInteger asked = new AtomicInteger();
    private KernelLoop loop;
    private LazyPages pages;

    @BeforeEach
    void start() throws IOException {
        write("job/cgroup.procs", "7\n");
        loop = KernelLoop.start();
        JobReader reader = new JobReader(loop.executor(), read -> {
            read.run();
            asked.incrementAndGet();
        });
        pages = new LazyPages(Cgroup.v2(root.resolve("job")), new ProcFiles(root), reader, () -> {});
    }

    @AfterEach
    void stop() {
        loop.close();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "nothing changed,       700, 600, 600",
        "half is used again,    700, 300, 300",
        "all is used again,     700,   0,   0",
        "it has grown since,    900, 600, 600",
        "it unmapped the pages, 100,   0, 600"
    })
    void onlyPagesThatAreUsedAgainAreTakenBack(String what, long anonymous, long lazyFree, long stillFree)
            throws Exception {
        writePages(anonymous, lazyFree);

        assertThat(stillFreeMebibytes()).isEqualTo(stillFree);
    }

    @Test
    void aProcessThatIsExitingTakesNothingBack() throws Exception {
        writeProcess("");

        assertThat(stillFreeMebibytes()).isEqualTo(600);
    }

    @Test
    void anExitDoesNotMakeFreeWhatWasUsedAgain() throws Exception {
        writePages(700, 200);
        assertThat(stillFreeMebibytes()).isEqualTo(200);

        write("7/smaps_rollup", "");
        assertThat(stillFreeMebibytes()).isEqualTo(200);
    }

    @Test
    void whatIsGivenBackASecondTimeIsFree() throws Exception {
        writePages(700, 0);
        assertThat(stillFreeMebibytes()).isZero();

        writePages(700, 600);
        assertThat(stillFreeMebibytes()).isEqualTo(600);
    }

    @Test
    void aProcessWhosePageTablesCannotBeReadUsesAll() throws Exception {
        writeProcess("VmPeak:\t716800 kB\nVmSize:\t716800 kB\nVmHWM:\t716800 kB\nVmRSS:\t716800 kB\n");

        assertThat(stillFreeMebibytes()).isZero();
    }

    private void writeProcess(String memory) throws IOException {
        write("7/stat", "7 (solver) R" + " 1".repeat(40));
        write("7/status", "Name:\tsolver\nPPid:\t1\nUid:\t5\t5\t5\t5\n" + memory);
    }

    private void writePages(long anonymous, long lazyFree) throws IOException {
        write("7/smaps_rollup", "Anonymous: %d kB\nLazyFree: %d kB\n".formatted(anonymous << 10, lazyFree << 10));
    }

    /** Reads until the page tables were asked, and then once more, which follows the answer on the loop. */
    private long stillFreeMebibytes() throws Exception {
        AtomicLong bytes = new AtomicLong();
        Runnable read = () -> bytes.set(pages.bytes(600 * MIB, 700 * MIB));
        int before = asked.get();
        Shell.await("a look at the page tables", () -> {
            loop.runAndWait(read);
            return asked.get() > before;
        });
        loop.runAndWait(read);
        return bytes.get() / MIB;
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
    }
}
