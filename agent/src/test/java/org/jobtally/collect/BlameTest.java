package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.jobtally.collect.FakeNode.MS;
import static org.jobtally.collect.FakeNode.SECOND;
import static org.jobtally.support.Sizes.MIB;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.model.CommandUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.netlink.fake.FakeThread;
import org.jobtally.testing.FakeKernel;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Processes that wait for a child, and forks that borrow their parent's memory. The parent is pid 101. */
class BlameTest {
    @TempDir
    Path proc;

    private FakeNode node;
    private TrackedJob job;

    @BeforeEach
    void startParent() {
        node = new FakeNode(proc, 17, true);
        job = node.job("1");
        job.member(100, "batch", 0);
        node.fork(100, 101);
    }

    @ParameterizedTest
    @CsvSource({
        "driver, 80, 1000, 20, true",
        "driver, 80, 9000, 20, false",
        "driver, 900, 1000, 20, false",
        "driver, 900, 1000, 4000, true",
        "bash, 900, 1000, 20, false"
    })
    void aParentIsALauncherUnlessItWorksOrHoldsMuch(
            String name, long mebibytes, long cpuMillis, long childMebibytes, boolean launcher) {
        node.pass(SECOND);
        run(102, "tool", 9 * SECOND, childMebibytes);
        node.exit(exit(101, name, 10 * SECOND, cpuMillis * MS, mebibytes));
        NodeRecord record = node.end(job);

        assertThat(use(record, name).launcher()).isEqualTo(launcher);
        assertThat(record.commands().get(0).command()).isEqualTo(launcher ? "tool" : name);
    }

    @Test
    void aDriverIsChargedForNoneOfItsToolsTimeThoughItsCommandAlsoWorks() {
        run(102, "tool", 8 * SECOND, 20);
        run(103, "python", 2 * SECOND, 20);
        node.exit(exit(101, "python", 10 * SECOND, 100 * MS, 80));
        NodeRecord record = node.end(job);

        assertThat(use(record, "tool").wastedByteSeconds()).isCloseTo(8.0 * 8092 * MIB, withinPercentage(1));
        assertThat(use(record, "python").wastedByteSeconds()).isCloseTo(2.0 * 8092 * MIB, withinPercentage(3));
        assertThat(use(record, "python").activeSeconds()).isCloseTo(10, withinPercentage(0.1));
        assertThat(use(record, "python").launcher()).isFalse();
    }

    @Test
    void aProgramDoesNotWaitForWhatItsShellLeftRunning() {
        node.fork(101, 102);
        node.now += MS;
        node.kernel.exec(101, node.now);
        node.pass(10 * SECOND);
        node.exit(exit(102, "tee", 10 * SECOND, MS, 1));
        node.exit(exit(101, "rsync", 10 * SECOND, 100 * MS, 50));

        assertThat(node.end(job).commands().get(0).command()).isEqualTo("rsync");
    }

    @Test
    void aRunningParentIsALauncherAlready() throws IOException {
        node.show(101, "make", "/usr/bin/make");
        node.fork(101, 102);
        node.show(102, "cc", "/usr/bin/cc");
        node.kernel.exec(102, node.now);
        node.pass(30 * SECOND);

        assertThat(use(node.await(job.snapshot(false)), "make").launcher()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"100, 0, 0", "100, 40, 40", "500, 1, 400"})
    void aForkCountsForWhatItCopiedOrGainedWhileThePeakStaysABound(long mebibytes, long faultMebibytes, long own)
            throws IOException {
        node.show(101, "solver", "/usr/bin/solver");
        node.fork(101, 102);
        node.pass(SECOND);
        FakeThread fork = fork(SECOND, mebibytes);
        fork.minorFaults = faultMebibytes * MIB / NodeMemory.read().pageBytes();
        node.exit(fork);
        node.pass(SECOND);
        node.exit(exit(101, "solver", 2 * SECOND, SECOND, 100));
        NodeRecord record = node.end(job);

        assertThat(use(record, "solver").meanPeakRssBytes()).isEqualTo((100 + own) * MIB / 2);
        assertThat(record.memory().peakBytes()).isEqualTo((100 + mebibytes) * MIB);
    }

    @Test
    void aFailedSpawnAddsNoMoreToThePeakThanItHadTimeToTouch() {
        node.pass(SECOND);
        node.fork(101, 102);
        node.now += MS / 3;
        node.exit(fork(MS / 3, 310));
        node.pass(SECOND);
        node.exit(exit(101, "solver", 2 * SECOND, SECOND, 310));

        assertThat(node.end(job).memory().peakBytes()).isBetween(310 * MIB, 325 * MIB);
    }

    @Test
    void aForkThatOutlivesItsParentCountsWhole() {
        node.fork(101, 102);
        node.pass(SECOND);
        node.exit(exit(101, "solver", SECOND, SECOND, 300));
        node.kernel.settle();
        node.pass(5 * SECOND);
        node.exit(fork(6 * SECOND, 300));

        assertThat(use(node.end(job), "solver").meanPeakRssBytes()).isEqualTo(300 * MIB);
    }

    @Test
    void aTasksLoadNowHoldsItsBriefProcessesAndItsForksAddNoMemory() throws IOException {
        node.show(101, "solver", "/usr/bin/solver");
        node.fork(101, 102);
        node.show(102, "solver", "/usr/bin/solver");
        node.pass(10 * SECOND);
        CompletableFuture<LiveTasks> asked = job.liveTasks();
        node.pass(100 * MS);
        run(103, "cc", 250 * MS, 20);
        LiveTasks live = node.await(asked);

        assertThat(live.loads()).singleElement().satisfies(load -> {
            assertThat(load.step()).isEqualTo("batch");
            assertThat(load.busyCpus()).isCloseTo(0.5, within(0.02));
        });
        assertThat(live.processes())
                .extracting(LiveProcess::pid, LiveProcess::ownRssBytes)
                .containsExactlyInAnyOrder(tuple(101, 50 * MIB), tuple(102, 0L));
    }

    private void run(int pid, String name, long nanos, long mebibytes) {
        node.fork(101, pid);
        node.kernel.exec(pid, node.now);
        node.pass(nanos);
        node.exit(exit(pid, name, nanos, nanos, mebibytes));
        node.kernel.settle();
    }

    private static FakeThread fork(long nanos, long mebibytes) {
        FakeThread fork = exit(102, "solver", nanos, nanos, mebibytes);
        fork.forkedWithoutExec = true;
        return fork;
    }

    private static FakeThread exit(int pid, String name, long nanos, long cpuNanos, long mebibytes) {
        return FakeKernel.process(
                pid,
                pid == 101 ? 100 : 101,
                name,
                Duration.ofNanos(nanos),
                Duration.ofNanos(cpuNanos),
                mebibytes * MIB);
    }

    private static CommandUse use(NodeRecord record, String command) {
        return record.commands().stream()
                .filter(use -> use.command().equals(command))
                .findFirst()
                .orElseThrow();
    }
}
