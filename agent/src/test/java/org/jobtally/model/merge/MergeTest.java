package org.jobtally.model.merge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.State;
import org.jobtally.model.Timeline;
import org.jobtally.report.AdviceText;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

class MergeTest {
    private static JobReport merge(SampleJob... nodes) {
        return Merge.of(Stream.of(nodes).map(SampleJob::record).toList());
    }

    private static SampleJob node(int number, int count, long bytes) {
        return SampleJob.job("1")
                .requests(16 * GIB)
                .runs("solver", 1, bytes, 3600, 4)
                .onNode(number, count);
    }

    @Test
    void theFiguresAreSummedAndTheAdviceFollowsTheFullestNode() {
        JobReport job = merge(node(2, 2, 7 * GIB), node(1, 2, 3 * GIB));

        assertThat(job.nodes()).map(node -> node.memory().peakBytes()).containsExactly(3 * GIB, 7 * GIB);
        assertThat(job.memory().requestedBytes()).isEqualTo(32 * GIB);
        assertThat(job.memory().peakBytes()).isEqualTo(10 * GIB);
        assertThat(job.memory().maxNodePeakBytes()).isEqualTo(7 * GIB);
        assertThat(job.cpu().allocated()).isEqualTo(8);
        assertThat(job.usage().get(Figure.READ_BYTES)).isEqualTo(8192);
        assertThat(job.commands())
                .map(
                        CommandUse::processes,
                        CommandUse::peakRssBytes,
                        CommandUse::meanPeakRssBytes,
                        CommandUse::wastedBytes)
                .containsExactly(tuple(2L, 7 * GIB, 5 * GIB, 22 * GIB));
        assertThat(AdviceText.of(job.advice()).mem()).isEqualTo("8700M");
        assertThat(job.imbalances())
                .containsExactly(new Imbalance(Imbalance.Resource.MEMORY, "n2", 7.0 * GIB, "n1", 3.0 * GIB, 0));
        assertThat(job.complete()).isTrue();
    }

    @Test
    void ranksOnOtherNodesAreCountedAsTheBatchScriptAskedAndNotAsTheirFirstStepDid() {
        // mpirun starts its ranks on n2 through one task there.
        JobReport job = merge(
                node(1, 2, GIB).with(Figure.CPUS_ALLOCATED, 16).with(Fact.TASKS, 16),
                node(2, 2, GIB).with(Figure.CPUS_ALLOCATED, 8).with(Fact.TASKS, 1));

        assertThat(AdviceText.of(job.advice()).options()).containsExactly("--mem=1300M");
    }

    @Test
    void aStepsOwnMemoryOptionDoesNotShrinkTheAdvice() {
        JobReport job = merge(
                node(1, 2, GIB).with(Fact.MEM_PER_CPU_BYTES, 4 * GIB),
                node(2, 2, 4 * GIB).with(Fact.MEM_PER_CPU_BYTES, GIB));

        assertThat(AdviceText.of(job.advice()).options()).containsExactly("--mem-per-cpu=1300M");
    }

    @Test
    void anIdleNodeIsNotMissing() {
        JobReport job = merge(node(1, 3, GIB), SampleJob.job("1").idles(3600).onNode(2, 3));

        assertThat(job.incompleteReasons()).containsExactly("2 of 3 nodes reported; no record from n3");
        assertThat(job.missingNodes()).containsExactly("n3");
        assertThat(job.imbalances())
                .anyMatch(gap -> gap.resource() == Imbalance.Resource.CPU
                        && gap.leastNode().equals("n2")
                        && gap.idleNodes() == 1);
        assertThat(AdviceText.of(job.advice()).options()).isEmpty();
    }

    @Test
    void oneNodesSummaryIsCompleteButGivesNoAdvice() {
        JobReport summary = Merge.ofOneNode(node(1, 2, GIB).record());

        assertThat(summary.complete()).isTrue();
        assertThat(AdviceText.of(summary.advice()).options()).isEmpty();
        assertThat(AdviceText.of(summary.advice()).notes())
                .singleElement()
                .asString()
                .endsWith("jobtally report 1");
    }

    @Test
    void aSumWithAnUnknownPartIsUnknown() {
        JobReport job = merge(node(1, 2, GIB), node(2, 2, GIB).requests(null).with(Figure.PROCESSES, null));

        assertThat(job.memory().requestedBytes()).isNull();
        assertThat(job.memory().wastedByteSeconds()).isNull();
        assertThat(job.commands().get(0).wastedBytes()).isNull();
        assertThat(job.processes()).isNull();
    }

    @Test
    void oneNodeOutOfMemoryLeavesTheWholeJobWithNoWaste() {
        JobReport job = merge(node(1, 2, GIB), node(2, 2, 16 * GIB).with("outcome", Outcome.OUT_OF_MEMORY));

        assertThat(job.outcome()).isEqualTo(Outcome.OUT_OF_MEMORY);
        assertThat(job.memory().wastedByteSeconds()).isZero();
        assertThat(job.nodes().get(0).commands().get(0).wastedBytes()).isZero();
        assertThat(AdviceText.of(job.advice()).mem()).isEqualTo("32G");
    }

    @Test
    void theBatchScriptDecidesTheOutcomeAndAnyRunningNodeTheState() {
        assertThat(merge(node(1, 2, GIB), node(2, 2, GIB).with("outcome", Outcome.KILLED))
                        .outcome())
                .isEqualTo(Outcome.COMPLETED);
        JobReport running = merge(node(1, 2, GIB), node(2, 2, GIB).running());
        assertThat(running.state()).isEqualTo(State.RUNNING);
        assertThat(running.end()).isNull();
        assertThat(running.outcome()).isNull();
    }

    @Test
    void aNodeWithARecordForEachStepIsOneNodeAtItsHighestPeak() {
        JobReport job = merge(
                node(1, 2, GIB).idles(3600),
                node(2, 2, 2 * GIB),
                node(2, 2, 3 * GIB).startsAfter(3600));

        JobReport.Node twice = job.nodes().get(1);
        assertThat(job.nodesReported()).isEqualTo(2);
        assertThat(twice.memory().peakBytes()).isEqualTo(3 * GIB);
        assertThat(twice.memory().requestedBytes()).isEqualTo(16 * GIB);
        assertThat(twice.commands().get(0).wastedBytes()).isEqualTo(27 * GIB / 2);
        assertThat(twice.processes()).isEqualTo(2);
    }

    @Test
    void wasteAndMemoryOverTimeAddUpOverAnyNodes() {
        Random random = new Random(4);
        for (int round = 0; round < 50; round++) {
            List<NodeRecord> nodes = new ArrayList<>();
            for (int number = 1; number <= 5; number++) {
                SampleJob node = SampleJob.job("1")
                        .onNode(number, 5)
                        .startsAfter(random.nextInt(600))
                        .idles(random.nextInt(9));
                for (int command = random.nextInt(3); command < 4; command++) {
                    node.runs(
                            "c" + command,
                            1 + random.nextInt(4),
                            (1 + random.nextInt(2000)) * MIB,
                            1 + random.nextInt(500),
                            1);
                }
                nodes.add(node.record());
            }
            JobReport job = Merge.of(nodes);

            assertThat(job.commands().stream()
                                    .mapToDouble(CommandUse::wastedByteSeconds)
                                    .sum()
                            + job.memory().idleByteSeconds())
                    .isCloseTo(job.memory().wastedByteSeconds(), withinPercentage(1e-6));
            assertThat(byteSeconds(job.timeline(), job.elapsedSeconds()))
                    .isCloseTo(
                            nodes.stream()
                                    .mapToDouble(node -> byteSeconds(node.timeline(), node.elapsedSeconds()))
                                    .sum(),
                            withinPercentage(1e-4));
        }
    }

    private static double byteSeconds(Timeline timeline, double elapsedSeconds) {
        return IntStream.range(0, timeline.usedBytes().size())
                .mapToDouble(i -> timeline.usedBytes().get(i)
                        * Math.min(timeline.bucketSeconds(), elapsedSeconds - i * timeline.bucketSeconds()))
                .sum();
    }
}
