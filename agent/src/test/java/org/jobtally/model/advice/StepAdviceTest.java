package org.jobtally.model.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import java.util.List;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Outcome;
import org.jobtally.model.Usage;
import org.jobtally.report.AdviceText;
import org.jobtally.report.AdviceText.StepText;
import org.jobtally.report.Reports;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

/** Jobs of several tasks or steps. Sizes are in MiB. */
class StepAdviceTest {
    private static SampleJob job(long request, long largestProcess, long peak) {
        return SampleJob.job("1")
                .runs("solver", 1, largestProcess * MIB, 60, 4)
                .requests(request * MIB)
                .with(Figure.PEAK_BYTES, peak * MIB)
                .with(Figure.CGROUP_PEAK_BYTES, peak * MIB)
                .step("batch", 0, 60, used(5, request));
    }

    private static SampleJob perCpu(int tasks, long each, long largestProcess, long peak) {
        return job(tasks * each, largestProcess, peak)
                .with(Fact.TASKS, tasks)
                .with(Figure.CPUS_ALLOCATED, tasks)
                .with(Figure.BUSIEST_CPUS, (double) tasks)
                .with(Fact.MEM_PER_CPU_BYTES, each * MIB);
    }

    private static Usage used(long peak, long limit) {
        return Usage.UNKNOWN
                .with(Figure.PROCESSES, 1L)
                .with(Figure.PEAK_BYTES, peak * MIB)
                .with(Figure.CGROUP_PEAK_BYTES, peak * MIB)
                .with(Figure.PEAK_RSS_BYTES, peak * MIB)
                .with(Figure.REQUESTED_BYTES, limit * MIB);
    }

    private static Usage killed(long peak, long limit) {
        return used(peak, limit).with(Figure.OOM_KILLS, 1L);
    }

    private static SampleJob twoRanks(long each, Long largestTask) {
        return perCpu(2, each, 400, 505)
                .step("0", 0, 60, used(500, 2 * each).with(Figure.TASK_PEAK_BYTES, largestTask));
    }

    private static AdviceText advice(SampleJob job) {
        return AdviceText.of(job.report().advice());
    }

    @Test
    void memoryPerCpuHoldsTheLargestTaskOnANodeOfItsOwn() {
        assertThat(advice(twoRanks(1000, 400 * MIB)).options()).containsExactly("--mem-per-cpu=490M");
        assertThat(advice(twoRanks(300, 400 * MIB)).options()).containsExactly("--mem-per-cpu=490M");
        assertThat(advice(twoRanks(512, 400 * MIB)).options()).isEmpty();
    }

    @Test
    void whereTasksWereNotMeasuredOneMayHaveHeldItsWholeStep() {
        assertThat(advice(twoRanks(1000, null)).options()).containsExactly("--mem-per-cpu=610M");
    }

    @Test
    void manyEvenTasksAreEachSizedAlone() {
        SampleJob job = perCpu(128, 2000, 500, 64_005)
                .step("0", 0, 60, used(64_000, 256_000).with(Figure.TASK_PEAK_BYTES, 500 * MIB));
        assertThat(advice(job).options()).containsExactly("--mem-per-cpu=610M");
    }

    @Test
    void oneHugeTaskIsNoReasonToAskForAsMuchForEveryCpu() {
        AdviceText advice = advice(perCpu(128, 1000, 10_000, 10_000).step("batch", 0, 60, used(10_000, 128_000)));
        assertThat(advice.options()).isEmpty();
        assertThat(advice.notes()).anyMatch(note -> note.contains("--nodes") && note.contains("--mem=12G"));
    }

    @Test
    void stepsThatAskForMemoryAreAdvisedWithTheirJobAndStillRunTogether() {
        SampleJob together =
                job(2000, 200, 215).step("0", 0, 30, used(200, 1000)).step("1", 1, 30, used(10, 1000));
        AdviceText advice = advice(together);
        assertThat(advice.steps()).containsExactly(new StepText(List.of("0", "1"), 1000 * MIB, "256M"));
        assertThat(advice.memWithSteps()).isEqualTo("520M");
        // By itself, that would let no step start.
        assertThat(advice.mem()).isNull();
        assertThat(advice.options()).isEmpty();

        assertThat(advice(together.step("1", 30, 60, used(10, 1000))).memWithSteps())
                .isEqualTo("260M");
    }

    @Test
    void theJobStaysAboveItsStepSoThatTheStepsRequestShowsNextTime() {
        AdviceText advice = advice(job(2000, 201, 206).step("0", 0, 30, used(201, 1000)));
        assertThat(advice.steps()).extracting(StepText::mem).containsExactly("256M");
        assertThat(advice.memWithSteps()).isEqualTo("260M");
    }

    @Test
    void aJobIsNotLoweredAloneUnderAnSrunThatRepeatsItsRequest() {
        SampleJob job = job(2000, 500, 505).step("0", 0, 30, used(500, 2000));
        assertThat(advice(job).options()).containsExactly("--mem=610M");
        AdviceText advice = advice(job.with(Fact.SRUN_ASKS_MEMORY, true));
        assertThat(advice.options()).isEmpty();
        assertThat(advice.mem()).isNull();
        assertThat(advice.memWithSteps()).isEqualTo("610M");
        assertThat(Reports.nodeSummary(job.record())).contains("--mem=610M and srun --mem=610M");

        SampleJob perCpu = twoRanks(1000, 400 * MIB).with(Fact.SRUN_ASKS_MEMORY, true);
        assertThat(advice(perCpu).options()).isEmpty();
        assertThat(advice(perCpu).memPerCpu()).isNull();
        assertThat(Reports.nodeSummary(perCpu.record())).contains("--mem-per-cpu=490M and srun --mem-per-cpu=490M");
    }

    @Test
    void aStepThatNeedsItsRequestKeepsRoomInTheJob() {
        AdviceText advice = advice(job(4000, 800, 805).step("0", 0, 30, used(800, 1000)));
        assertThat(advice.steps()).isEmpty();
        assertThat(advice.options()).containsExactly("--mem=1000M");
    }

    @Test
    void stepsWhoseRequestsAreNotAllKnownOrFollowAnotherUnitLeaveTheRequest() {
        for (SampleJob job : List.of(
                job(2000, 100, 105).step("other", 0, 60, used(100, 200)),
                perCpu(2, 1000, 100, 105).step("0", 0, 60, used(100, 1500)))) {
            assertThat(advice(job).options()).isEmpty();
            assertThat(advice(job).notes()).anyMatch(note -> note.contains("steps ask for memory of their own"));
        }
    }

    @Test
    void cpusAreNotTakenFromStepsThatDivideThem() {
        SampleJob job = job(2000, 100, 105).with(Figure.BUSIEST_CPUS, 1.0).step("0", 0, 60, used(100, 500));
        assertThat(advice(job).cpus()).isNull();
    }

    @Test
    void aStepKilledAtItsOwnLimitIsRaisedAndNotItsJob() {
        AdviceText advice = advice(
                job(1024, 200, 205).with("outcome", Outcome.OUT_OF_MEMORY).step("0", 0, 30, killed(200, 200)));
        assertThat(advice.steps()).containsExactly(new StepText(List.of("0"), 200 * MIB, "850M"));
        assertThat(advice.mem()).isNull();
        assertThat(advice.memWithSteps()).isNull();
    }

    @Test
    void theJobGrowsOnlyToHoldItsRaisedStep() {
        AdviceText advice = advice(
                job(1024, 800, 805).with("outcome", Outcome.OUT_OF_MEMORY).step("0", 0, 30, killed(800, 800)));
        assertThat(advice.steps()).extracting(StepText::mem).containsExactly("1600M");
        assertThat(advice.mem()).isEqualTo("1700M");
    }

    @Test
    void aStepKilledAtItsJobsLimitRaisesTheJob() {
        AdviceText advice = advice(
                job(1024, 900, 1024).with("outcome", Outcome.OUT_OF_MEMORY).step("0", 0, 30, killed(120, 500)));
        assertThat(advice.steps()).isEmpty();
        assertThat(advice.mem()).isEqualTo("2100M");
    }

    @Test
    void cacheInAStepsPeakIsNotItsNeed() {
        Usage full = used(4096, 4096).with(Figure.PEAK_RSS_BYTES, 500 * MIB);
        SampleJob job = perCpu(8, 4096, 500, 4096).with(Figure.CACHE_BYTES, 20_000 * MIB);
        assertThat(advice(job.step("0", 0, 60, full)).options()).containsExactly("--mem-per-cpu=620M");

        AdviceText unclear = advice(job.step("0", 0, 60, full.with(Figure.PROCESSES, 50L)));
        assertThat(unclear.options()).isEmpty();
        assertThat(unclear.notes().get(0)).contains("measured with cached files");
    }
}
