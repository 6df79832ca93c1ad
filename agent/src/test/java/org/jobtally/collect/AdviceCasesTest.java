package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.collect.FakeNode.SECOND;
import static org.jobtally.support.Sizes.GIB;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.jobtally.model.Fact;
import org.jobtally.model.merge.JobReport;
import org.jobtally.model.merge.Merge;
import org.jobtally.report.AdviceText;
import org.jobtally.support.CpuList;
import org.jobtally.support.Sizes;
import org.jobtally.testing.FakeKernel;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Long jobs from the kernel's records to the advice, on a played clock. */
class AdviceCasesTest {
    private static final int SHELL = 100;

    private FakeNode node;
    private TrackedJob job;
    private int lastPid = SHELL;

    @BeforeEach
    void startJob(@TempDir Path proc) {
        node = new FakeNode(proc, 14, true);
        job = node.job("1");
        job.facts().allocatedCpus = 8;
        job.facts().cpuset = CpuList.parse("0-7");
        job.facts().requestedBytes = 32 * GIB;
        job.factsChanged();
        job.member(SHELL, "batch", 0);
    }

    private void runTogether(String command, int processes, long eachBytes, Duration time) {
        IntStream.rangeClosed(1, processes).forEach(i -> node.fork(SHELL, lastPid + i));
        node.kernel.settle();
        node.now += time.toSeconds() * SECOND;
        for (int i = 0; i < processes; i++) {
            node.exit(FakeKernel.process(++lastPid, SHELL, command, time, time, eachBytes));
        }
        node.kernel.settle();
    }

    private JobReport end() {
        node.exit(FakeKernel.process(SHELL, 1, "bash", Duration.ofNanos(node.now - SECOND), Duration.ZERO, Sizes.MIB));
        return Merge.of(List.of(node.end(job)));
    }

    @Test
    void aShortLargePhaseBeforeALongSmallOneBlamesTheSecondAndSplitsTheJob() {
        runTogether("assemble", 1, 30 * GIB, Duration.ofMinutes(10));
        runTogether("polish", 1, 2 * GIB, Duration.ofHours(10));
        JobReport report = end();

        assertThat(report.commands().get(0).command()).isEqualTo("polish");
        assertThat(AdviceText.of(report.advice()).mem()).isNull();
        assertThat(AdviceText.of(report.advice()).notes().get(0))
                .startsWith("Split the job")
                .contains("about 2 GiB");
        assertThat(AdviceText.of(report.advice()).split().freedByteSeconds()
                        / report.memory().wastedByteSeconds())
                .isBetween(0.9, 1.0);
    }

    @Test
    void anSrunThatCouldNotBeReadMayHaveAskedForMemory() {
        runTogether("solve", 1, GIB, Duration.ofSeconds(1));
        assertThat(job.facts().is(Fact.SRUN_ASKS_MEMORY)).isFalse();
        runTogether("srun", 1, Sizes.MIB, Duration.ofSeconds(1));
        assertThat(end().labels().is(Fact.SRUN_ASKS_MEMORY)).isTrue();
    }

    @Test
    void aShortParallelPhaseAfterALongSerialOneKeepsItsCpus() {
        runTogether("prepare", 1, GIB, Duration.ofHours(10));
        runTogether("solve", 8, GIB / 8, Duration.ofMinutes(10));
        JobReport report = end();

        assertThat(report.cpu().seconds() / report.elapsedSeconds()).isLessThan(1.2);
        assertThat(AdviceText.of(report.advice()).options()).containsExactly("--mem=1300M");
    }
}
