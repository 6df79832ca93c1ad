package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.jobtally.collect.FakeNode.MS;
import static org.jobtally.collect.FakeNode.SECOND;
import static org.jobtally.collect.FakeNode.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jobtally.model.CommandUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.ProcessRow;
import org.jobtally.netlink.fake.FakeThread;
import org.jobtally.support.Sizes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A process that runs several programs in turn. */
class ExecTest {
    @TempDir
    Path proc;

    private FakeNode node;
    private TrackedJob job;

    @BeforeEach
    void startPython() throws IOException {
        node = new FakeNode(proc, 17, true);
        job = node.job("1");
        job.member(100, "batch", 0);
        node.fork(100, 101);
        exec("python3", "train.py");
    }

    @Test
    void aProgramKeepsTheWorkThatItDidBeforeItsExec() throws IOException {
        job.leader(101);
        node.pass(9 * SECOND);
        exec("gzip", "out");
        node.pass(SECOND);
        assertThat(node.await(job.snapshot(false)).commands())
                .extracting(CommandUse::command, CommandUse::running)
                .containsExactly(tuple("python", 0L), tuple("gzip", 1L));

        FakeThread exit = exitRecord("gzip", 10 * SECOND, 3 * SECOND);
        exit.rssMibMicros = 300 * 2_000_000 + 10 * 1_000_000;
        exit.waitStatus = 1 << 8;
        node.exit(exit);

        NodeRecord record = node.end(job);
        CommandUse python = record.commands().get(0);
        assertThat(record.processes()).isEqualTo(1);
        assertThat(record.outcome()).isEqualTo(Outcome.FAILED);
        assertThat(record.commands())
                .extracting(CommandUse::command, CommandUse::cpuSeconds, CommandUse::failed)
                .containsExactly(tuple("python", 2.0, 0L), tuple("gzip", 1.0, 1L));
        assertThat(python.wastedByteSeconds()).isCloseTo(9.0 * (8192 - 300) * Sizes.MIB, withinPercentage(1));
        assertThat(python.peakRssBytes()).isBetween(240 * Sizes.MIB, 300 * Sizes.MIB);
        assertThat(node.rows)
                .extracting(ProcessRow::pid, ProcessRow::script, ProcessRow::exitCode)
                .containsExactly(tuple(101, "train.py", null), tuple(101, null, 1));
    }

    @Test
    void aLastProgramThatIsGoneBeforeItCanBeReadGetsNoMoreThanItsOwnTime() throws IOException {
        node.pass(9 * SECOND);
        Files.delete(proc.resolve("101/stat"));
        Files.delete(proc.resolve("101/exe"));
        node.kernel.exec(101, node.now);
        node.now += MS;
        node.exit(exitRecord("true", 9 * SECOND + MS, 3 * SECOND));

        assertThat(node.end(job).commands())
                .extracting(CommandUse::command, CommandUse::cpuSeconds)
                .containsExactly(tuple("python", 2.999), tuple("true", 0.001));
    }

    @Test
    void anExecThatIsReadLateGivesTheEarlierProgramNothingOfTheLaterOnes() throws IOException {
        node.pass(3 * SECOND);
        long execNanos = node.now;
        node.show(101, "solver", "/usr/bin/solver");
        node.pass(2 * SECOND);
        node.kernel.exec(101, execNanos);
        node.kernel.settle();
        node.pass(10 * MS);
        FakeThread exit = exitRecord("solver", 5 * SECOND + 10 * MS, 2 * SECOND);
        exit.peakRssKib = 800 << 10;
        exit.rssMibMicros = 400 * 2_000_000;
        node.exit(exit);

        node.end(job);
        assertThat(node.rows)
                .extracting(ProcessRow::command, ProcessRow::cpuSeconds, ProcessRow::peakRssBytes)
                .containsExactly(tuple("python", 0.0, 100 * Sizes.MIB), tuple("solver", 2.0, 800 * Sizes.MIB));
    }

    @Test
    void aForksLateRecordGivesItsParentNothingOfTheNextProgram() throws IOException {
        node.pass(3 * SECOND);
        node.fork(101, 102);
        long execNanos = node.now + MS;
        node.now += 2 * SECOND;
        Path status = proc.resolve("101/status");
        Files.writeString(status, Files.readString(status).replace("102400", "819200"));
        FakeThread fork = process(102, 101, "python3", MS);
        fork.forkedWithoutExec = true;
        fork.peakRssKib = 200 << 10;
        node.exit(fork);
        node.kernel.settle();
        node.kernel.exec(101, execNanos);
        node.exit(exitRecord("solver", 5 * SECOND, 2 * SECOND));

        node.end(job);
        assertThat(node.rows)
                .filteredOn(row -> row.pid() == 101 && row.command().equals("python"))
                .singleElement()
                .satisfies(row -> assertThat(row.peakRssBytes()).isLessThan(800 * Sizes.MIB));
    }

    @Test
    void aWrapperThatExecsSoonIsNoCommand() throws IOException {
        node.pass(300 * MS);
        node.kernel.exec(101, node.now);
        node.now += MS;
        Files.delete(proc.resolve("101/stat"));
        node.exit(exitRecord("true", 301 * MS, 20 * MS));

        assertThat(node.end(job).commands())
                .extracting(CommandUse::command, CommandUse::cpuSeconds)
                .containsExactly(tuple("true", 0.02));
    }

    private void exec(String program, String argument) throws IOException {
        node.show(101, program, "/usr/bin/" + program, program, argument);
        node.kernel.exec(101, node.now);
        node.kernel.settle();
    }

    private static FakeThread exitRecord(String name, long elapsedNanos, long cpuNanos) {
        FakeThread thread = process(101, 100, name, elapsedNanos);
        thread.exactCpuNanos = cpuNanos;
        thread.userMicros = cpuNanos / 1000;
        return thread;
    }
}
