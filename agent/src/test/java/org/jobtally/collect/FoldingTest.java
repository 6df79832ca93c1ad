package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.jobtally.collect.FakeNode.MS;
import static org.jobtally.collect.FakeNode.SECOND;
import static org.jobtally.collect.FakeNode.process;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.StepUse;
import org.jobtally.model.Usage;
import org.jobtally.netlink.fake.FakeThread;
import org.jobtally.support.Json;
import org.jobtally.support.Sizes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FoldingTest {
    @TempDir
    Path proc;

    private FakeNode node;
    private TrackedJob job;

    private void start(int version) {
        node = new FakeNode(proc, version, true);
        job = node.job("1");
        job.member(100, null, null);
        node.fork(100, 101);
    }

    private static FakeThread thread(int tid, String name, long elapsedNanos, boolean last) {
        FakeThread thread = process(tid, 100, name, elapsedNanos);
        thread.tgid = 101;
        thread.threaded = true;
        thread.lastOfGroup = last;
        return thread;
    }

    @ParameterizedTest
    @ValueSource(ints = {9, 10, 11, 13, 14, 15, 16, 17})
    void aRenamedLeaderThatExitsFirstAndItsThreadsAreOneProcess(int version) throws IOException {
        start(version);
        node.show(
                101, "pt_main_thread", "/opt/conda/bin/python3.11", "python", "-u", "/home/u/train.py", "--token", "x");
        node.kernel.exec(101, node.now);
        for (int tid = 102; tid < 110; tid++) {
            node.kernel.newThread(100, 101, tid, node.now);
        }
        node.kernel.settle();
        node.pass(SECOND);
        node.exit(thread(101, "pt_main_thread", SECOND, false));
        node.kernel.settle();
        node.pass(SECOND);
        for (int tid = 102; tid < 110; tid++) {
            node.exit(thread(tid, "worker", 2 * SECOND, tid == 109));
        }

        assertThat(node.end(job).complete()).isTrue();
        assertThat(node.rows).singleElement().satisfies(row -> {
            assertThat(row.command()).isEqualTo("python");
            assertThat(row.program().processName()).isEqualTo("pt_main_thread");
            assertThat(row.script()).isEqualTo("train.py");
            assertThat(row.cost().threads()).isEqualTo(9);
            assertThat(row.cpuSeconds()).isEqualTo(8.5);
            assertThat(row.elapsedSeconds()).isEqualTo(2.0);
            assertThat(row.peakRssBytes()).isEqualTo(10 * Sizes.MIB);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {9, 17})
    void aWorkerThatExecsIsOneProcessUnderTheNewName(int version) {
        start(version);
        node.kernel.newThread(100, 101, 102, node.now);
        node.pass(SECOND);
        node.exit(thread(101, "before", SECOND, false));
        node.kernel.exec(101, node.now);
        node.kernel.settle();
        node.pass(SECOND);
        node.exit(thread(101, "after", 2 * SECOND, true));

        assertThat(node.end(job).complete()).isTrue();
        assertThat(node.rows)
                .extracting(ProcessRow::command, ProcessRow::cpuSeconds)
                .containsExactly(tuple("after", 1.5));
    }

    @ParameterizedTest
    @ValueSource(ints = {9, 17})
    void aThreadsRecordMayComeAfterTheLastOne(int version) {
        start(version);
        node.kernel.newThread(100, 101, 102, node.now);
        node.pass(SECOND);
        node.exit(thread(101, "main", SECOND, true));
        node.kernel.settle();
        node.pass(50 * MS);
        node.exit(thread(102, "worker", SECOND, false));

        assertThat(node.end(job).complete()).isTrue();
        assertThat(node.rows)
                .extracting(ProcessRow::command, row -> row.cost().threads())
                .containsExactly(tuple("main", 2));
    }

    @ParameterizedTest
    @ValueSource(ints = {9, 17})
    void aThreadsRecordMayComeBeforeItsForkEvent(int version) {
        start(version);
        long forked = node.now;
        node.now += MS;
        FakeThread worker = thread(102, "worker", MS, false);
        node.kernel.record(0, worker);
        node.collector.batchEnd(true);
        node.kernel.newThread(100, 101, 102, forked);
        node.kernel.exitEvent(worker, node.now);
        node.kernel.settle();
        node.exit(thread(101, "main", MS, true));

        assertThat(node.end(job).complete()).isTrue();
        assertThat(node.rows)
                .extracting(ProcessRow::command, row -> row.cost().threads())
                .containsExactly(tuple("main", 2));
    }

    @Test
    void anSrunThatAsksForMemoryIsNoted() throws IOException {
        start(17);
        node.show(101, "srun", "/usr/bin/srun", "srun", "--mem=1G", "work");
        node.kernel.exec(101, node.now);
        node.kernel.settle();
        node.exit(process(101, 100, "srun", MS));

        assertThat(node.end(job).details().is(Fact.SRUN_ASKS_MEMORY)).isTrue();
    }

    @Test
    void aShortScriptIsNamedByAnExecutableLearnedFromALongerProcess() throws IOException {
        start(17);
        node.show(101, "python3", "/opt/conda/bin/python3.11", "python3");
        node.kernel.exec(101, node.now);
        node.kernel.settle();
        node.fork(100, 102);
        node.kernel.exec(102, node.now);
        for (FakeThread process : List.of(process(101, 100, "python3", MS), process(102, 100, "direct_script.p", MS))) {
            process.exeDevice = 5;
            process.exeInode = 77;
            node.exit(process);
        }

        assertThat(node.end(job).commands())
                .extracting(CommandUse::command, CommandUse::processes)
                .containsExactly(tuple("python", 2L));
    }

    @Test
    void aRunningProcessCountsOnceWhileItRunsAndOnceAfter() throws IOException {
        start(17);
        node.show(101, "a) R 1 (b", "/usr/bin/solver", "solver");
        node.kernel.exec(101, node.now);
        node.kernel.settle();
        node.pass(4 * SECOND);

        NodeRecord running = node.await(job.snapshot(false));
        assertThat(running.commands())
                .extracting(CommandUse::command, CommandUse::running, CommandUse::cpuSeconds)
                .containsExactly(tuple("solver", 1L, 2.0));
        assertThat(running.usage().get(Figure.READ_BYTES)).isNull();

        node.exit(process(101, 100, "a) R 1 (b", 4 * SECOND));
        assertThat(node.end(job).commands())
                .extracting(CommandUse::processes, CommandUse::running)
                .containsExactly(tuple(1L, 0L));
    }

    @Test
    void aProcessThatOutlivesTheJobGetsARowWithNoExitCode() throws IOException {
        start(17);
        node.show(101, "daemon", "/usr/bin/daemon", "daemon");

        assertThat(node.end(job).processes()).isEqualTo(1);
        assertThat(node.rows)
                .extracting(ProcessRow::exitCode, ProcessRow::signal, ProcessRow::peakRssBytes)
                .containsExactly(tuple(null, null, 100 * Sizes.MIB));
    }

    @Test
    void aJobEndsThoughItsReaderHangs() {
        start(17);
        node.child(101, 102, "done");
        node.readers = task -> {};

        NodeRecord record = node.end(job);
        assertThat(record.processes()).isEqualTo(1);
        assertThat(record.incompleteReasons()).singleElement().asString().contains("could not be read");
    }

    @Test
    void wasteNeverOutrunsTheRequestTimesTheElapsedTime() {
        start(17);
        node.pass(SECOND);
        job.stop();
        node.pass(100 * MS);
        node.exit(process(101, 100, "late", SECOND + 100 * MS));

        NodeRecord record = node.end(job);
        assertThat(record.elapsedSeconds()).isEqualTo(1.1);
        assertThat(record.memory().wastedByteSeconds()).isLessThan(8 * Sizes.GIB * record.elapsedSeconds());
    }

    @Test
    void timeUnderSuspensionIsNoWasteAlsoAcrossARestart() throws IOException {
        start(17);
        node.pass(10 * SECOND);
        job.suspended(true);
        node.pass(20 * SECOND);
        job.suspended(false);
        node.pass(5 * SECOND);
        job.suspended(true);
        node.pass(10 * SECOND);
        node.show(101, "solver", "/usr/bin/solver", "solver");
        Checkpoint stored = Json.read(Checkpoint.class, Json.toLine(node.await(job.checkpoint())));
        assertThat(stored.record().memory().wastedByteSeconds())
                .isCloseTo(15.0 * 8092 * Sizes.MIB, withinPercentage(1));

        FakeNode restarted = new FakeNode(proc, 17, true);
        restarted.now = node.now + 30 * SECOND;
        TrackedJob resumed = restarted.job("1");
        resumed.resume(stored);
        resumed.suspended(true);
        resumed.member(101, null, null);
        restarted.pass(20 * SECOND);
        resumed.suspended(false);
        restarted.pass(5 * SECOND);
        restarted.exit(process(101, 100, "solver", 100 * SECOND));
        NodeRecord record = restarted.end(resumed);

        assertThat(record.elapsedSeconds()).isCloseTo(100, withinPercentage(1));
        assertThat(record.memory().wastedByteSeconds()).isCloseTo(20.0 * 8182 * Sizes.MIB, withinPercentage(1));
        assertThat(record.commands().get(0).activeSeconds()).isCloseTo(20, withinPercentage(1));
    }

    @Test
    void theStepOtherHasTheProcessesOfAllStepsThatAreNotListed() {
        start(17);
        job.steps(() -> Stream.of("batch", "0", "other")
                .map(name -> new StepUse(name, FakeNode.BOOT, null, Usage.UNKNOWN, true))
                .toList());
        for (int step = 0; step < 10_000; step++) {
            job.member(1000 + step, Integer.toString(step), 0);
            node.exit(process(1000 + step, 100, "rank", MS));
            node.kernel.settle();
            node.pass(10 * MS);
        }
        job.member(101, "batch", 0);
        node.exit(process(101, 100, "script", MS));

        assertThat(node.end(job).steps())
                .extracting(StepUse::step, StepUse::processes)
                .containsExactly(tuple("batch", 1L), tuple("0", 1L), tuple("other", 9999L));
    }

    @Test
    void aCheckpointCarriesAJobOverARestartAndMarksTheGap() throws IOException {
        start(17);
        node.show(101, "solver", "/usr/bin/solver", "solver");
        job.facts().set(Fact.ACCOUNT, "physics");
        node.child(100, 102, "before");
        node.kernel.settle();
        Checkpoint stored = Json.read(Checkpoint.class, Json.toLine(node.await(job.checkpoint())));

        FakeNode restarted = new FakeNode(proc, 17, true);
        TrackedJob resumed = restarted.job("1");
        resumed.resume(stored);
        resumed.member(101, null, null);
        restarted.child(101, 103, "after");
        restarted.exit(process(101, 100, "solver", MS));
        NodeRecord record = restarted.end(resumed);

        assertThat(record.commands())
                .extracting(CommandUse::command)
                .containsExactlyInAnyOrder("before", "after", "solver");
        assertThat(record.processes()).isEqualTo(3);
        assertThat(record.details().account()).isEqualTo("physics");
        assertThat(record.complete()).isFalse();
        assertThat(restarted.rows).extracting(ProcessRow::seq).containsExactly(1L, 2L);
    }
}
