package org.jobtally.model.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.report.AdviceText;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdvisorTest {
    private static SampleJob holding(long bytes) {
        return SampleJob.job("1").runs("solver", 1, bytes, 3600, 4);
    }

    private static AdviceText advice(SampleJob job) {
        return AdviceText.of(job.report().advice());
    }

    private static AdviceText forAll(SampleJob... jobs) {
        List<Evidence> evidence = IntStream.range(0, jobs.length)
                .mapToObj(i -> jobs[i].with("jobId", Integer.toString(i)).record())
                .map(record -> new Evidence(record.jobId(), List.of(record), record.outcome(), false, false))
                .toList();
        return AdviceText.of(Advisor.of(evidence, null));
    }

    @Test
    void theRequestIsThePeakPlusAFifthAndTheBusyCores() {
        AdviceText advice = advice(SampleJob.python("1").with(Figure.PEAK_BYTES, 1_100_000_000L));
        assertThat(advice.options()).containsExactly("--mem=1300M", "--cpus-per-task=2");
        assertThat(advice.mem()).isEqualTo("1300M");
        assertThat(advice.cpus()).isEqualTo(2);
        assertThat(advice.notes()).isEmpty();
    }

    @Test
    void roundingNeverEatsTheMarginAndAddsAtMostATenth() {
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            long peak = (long) Math.pow(2, 26 + 16 * random.nextDouble());
            assertThat(MemoryAdvice.roundUp(1.2 * peak) / (double) peak).isBetween(1.2, 1.2 * 1.1);
        }
    }

    @Test
    void aTinyJobGetsTheFloorAndAJobWithNoRequestStillGetsAdvice() {
        assertThat(advice(holding(2 * MIB)).mem()).isEqualTo("256M");
        assertThat(advice(holding(2 * MIB).requests(50 * MIB)).mem()).isNull();
        assertThat(advice(holding(20 * GIB).requests(null)).mem()).isEqualTo("24G");
    }

    @Test
    void aRequestThatIsUsedToSeventyPercentStaysAndOneThatWasPassedGrows() {
        assertThat(advice(holding(690 * MIB).requests(1000 * MIB)).mem()).isEqualTo("830M");
        assertThat(advice(holding(700 * MIB).requests(1000 * MIB)).options()).isEmpty();
        assertThat(advice(holding(1500 * MIB).requests(1000 * MIB)).mem()).isEqualTo("1800M");
    }

    @Test
    void everyDoubtWithholdsAdviceAndSaysWhy() {
        Map<String, SampleJob> doubted = Map.of(
                "was killed", holding(GIB).with("outcome", Outcome.KILLED),
                "failed", holding(GIB).with("outcome", Outcome.FAILED),
                "still running", holding(GIB).running(),
                "not known", holding(GIB).with(Figure.PEAK_BYTES, null),
                "record is missing", holding(GIB).onNode(1, 2),
                "whole node", holding(GIB).with(Fact.WHOLE_NODE, true),
                "sampling", holding(GIB).with(Figure.PEAK_SOURCE, PeakSource.SAMPLES),
                "incomplete", holding(GIB).with(Figure.PEAK_FINAL, false).with("incompleteReasons", List.of("a gap")));
        doubted.forEach((why, job) -> {
            assertThat(advice(job).options()).as(why).isEmpty();
            assertThat(advice(job).mem()).as(why).isNull();
            assertThat(advice(job).notes()).singleElement().asString().contains(why);
        });
    }

    @Test
    void lostRecordsLeaveTheKernelsPeakButNoCpuAdvice() {
        SampleJob job = SampleJob.python("1").with("incompleteReasons", List.of("a gap"));
        assertThat(advice(job).options()).containsExactly("--mem=1300M");
        // Without a script, Slurm can make the job's cgroup anew for each step.
        assertThat(advice(job.onNode(2, 1)).options()).isEmpty();
    }

    @Test
    void afterAnOutOfMemoryKillItAsksForMore() {
        AdviceText advice = advice(holding(3 * GIB).with("outcome", Outcome.OUT_OF_MEMORY));
        assertThat(advice.options()).containsExactly("--mem=16G");
        assertThat(advice.notes()).singleElement().asString().contains("more memory");
    }

    @Test
    void memoryPerCpuFollowsTheNewNumberOfCpus() {
        assertThat(advice(holding(GIB).with(Fact.MEM_PER_CPU_BYTES, 2 * GIB)).options())
                .containsExactly("--mem-per-cpu=310M");
        assertThat(advice(SampleJob.python("1").with(Fact.MEM_PER_CPU_BYTES, 2 * GIB))
                        .options())
                .containsExactly("--mem-per-cpu=620M", "--cpus-per-task=2");
        SampleJob fullButSerial =
                SampleJob.job("1").runs("solver", 1, 7 * GIB, 3600, 1).with(Fact.MEM_PER_CPU_BYTES, 2 * GIB);
        assertThat(advice(fullButSerial).options()).containsExactly("--mem-per-cpu=8200M", "--cpus-per-task=1");
    }

    @ParameterizedTest
    @CsvSource({
        // busiest, allocated, threads a core, tasks, advice
        "1,2,2,1,",
        "1,8,2,1,2",
        "4,8,2,1,",
        "2.05,4,1,1,2",
        "2.3,4,1,1,3",
        "0.01,4,1,1,1",
        "1,4,1,4,",
        "4,16,1,4,1",
        "6,16,1,4,2",
        "3,2,1,1,3",
        "1.5,,1,1,2"
    })
    void cpusAreWholeCoresAndRanksStay(double busiest, Integer allocated, int threadsPerCore, int tasks, Integer cpus) {
        SampleJob job = holding(GIB)
                .with(Figure.BUSIEST_CPUS, busiest)
                .with(Figure.CPUS_ALLOCATED, allocated)
                .with(Figure.THREADS_PER_CORE, threadsPerCore)
                .with(Fact.TASKS, tasks);
        assertThat(advice(job).cpus()).isEqualTo(cpus);
    }

    @ParameterizedTest
    @CsvSource({"16, 2, 2", "16, 5, 5", "8, 2, 4"})
    void cpusAreCountedAsTheJobsRequestWas(int threadsGivenForEight, double busiest, int cpus) {
        SampleJob job = holding(GIB)
                .with(Figure.BUSIEST_CPUS, busiest)
                .with(Figure.CPUS_ALLOCATED, threadsGivenForEight)
                .with(Figure.THREADS_PER_CORE, 2)
                .with(Fact.TASKS, 1)
                .with(Fact.CPUS_PER_TASK, 8);
        assertThat(advice(job).cpus()).isEqualTo(cpus);
    }

    @ParameterizedTest
    @CsvSource({
        // allocated, busiest, wanted, seconds waited in the hour, advice
        "1, 1, 4, 10800, 4",
        "1, 1, 128, 400000, 8",
        "4, 1, 4, 10800,",
        "4, 0.5, 1, 1800,",
        "4, 1, 4, 30, 1"
    })
    void aJobThatWaitedForItsCpusIsNotCut(int allocated, double busiest, double wanted, double waited, Integer cpus) {
        AdviceText advice = advice(holding(GIB)
                .with(Figure.CPUS_ALLOCATED, allocated)
                .with(Figure.BUSIEST_CPUS, busiest)
                .with(Figure.WANTED_CPUS, wanted)
                .with(Figure.CPU_WAIT_SECONDS, waited));
        assertThat(advice.cpus()).isEqualTo(cpus);
        assertThat((advice.why().cpusReason() + advice.notes()).contains("waited"))
                .isEqualTo(waited > 30);
    }

    @ParameterizedTest
    @CsvSource({
        // outcome, minutes elapsed, suspended and allowed, advice
        "COMPLETED, 1, 0, 60, 00:10:00",
        "COMPLETED, 60, 0, 1440, 02:15:00",
        "COMPLETED, 660, 600, 1440, 02:15:00",
        "COMPLETED, 1200, 0, 10080, 1-17:00:00",
        "COMPLETED, 60, 0, 120,",
        "COMPLETED, 110, 0, 120, 03:45:00",
        "COMPLETED, 60, 0, ,",
        "FAILED, 1, 0, 1440,",
        "TIMEOUT, 60.5, 0, 60, 02:00:00",
        "TIMEOUT, 660.5, 600, 60, 02:00:00",
        "TIMEOUT, 60, 0, , 02:00:00"
    })
    void timeIsTwiceWhatItRan(Outcome outcome, double elapsed, double suspended, Long limit, String time) {
        AdviceText advice = advice(SampleJob.job("1")
                .runs("solver", 1, 7 * GIB, 60 * elapsed, 4)
                .with("outcome", outcome)
                .with(Figure.SUSPENDED_SECONDS, 60 * suspended)
                .with(Fact.TIME_LIMIT_SECONDS, limit == null ? null : 60 * limit));
        assertThat(advice.time()).isEqualTo(time);
        assertThat(advice.options()).isEqualTo(time == null ? List.of() : List.of("--time=" + time));
    }

    @Test
    void stepsAloneDoNotShowHowLongTheirJobLasted() {
        assertThat(advice(holding(GIB).onNode(2, 1).with(Fact.TIME_LIMIT_SECONDS, 86_400L))
                        .time())
                .isNull();
    }

    @Test
    void thereIsNoCpuAdviceForGpusOrUnknownRanks() {
        assertThat(advice(SampleJob.python("1").with(Fact.USES_GPUS, true)).options())
                .containsExactly("--mem=1300M");
        assertThat(advice(SampleJob.python("1").runs("mpirun", 1, MIB, 1, 0).with(Fact.TASKS, null))
                        .cpus())
                .isNull();
    }

    @Test
    void aGpuJobIsToldThatTheAdviceReplacesMemoryPerGpu() {
        assertThat(advice(SampleJob.python("1").with(Fact.USES_GPUS, true)).notes())
                .anyMatch(note -> note.contains("--mem-per-gpu"));
        assertThat(advice(SampleJob.python("1")).notes()).noneMatch(note -> note.contains("--mem-per-gpu"));
    }

    @Test
    void runtimesThatSizeThemselvesAreWarnedOf() {
        assertThat(advice(SampleJob.job("1").runs("java", 1, GIB, 60, 4)).notes())
                .anyMatch(note -> note.contains("-Xmx"));
    }

    @Test
    void anotherSchedulerGetsFiguresButNoSlurmOptions() {
        AdviceText advice = advice(SampleJob.python("1.server").with(Fact.SCHEDULER, "openpbs"));
        assertThat(advice.mem()).isEqualTo("1300M");
        assertThat(advice.options()).isEmpty();
    }

    @Test
    void aSplitIsAdvisedOnlyWhereThePeakIsOneShortPhase() {
        Advice.Split split = advice(SampleJob.job("1")
                        .runs("a", 1, GIB, 3000, 1)
                        .runs("b", 1, 7 * GIB, 200, 1)
                        .runs("c", 1, GIB / 2, 2800, 1))
                .split();
        assertThat(split).isEqualTo(new Advice.Split(2900, 3300, 5600, GIB, 6.8 * GIB * 5600));

        assertThat(advice(SampleJob.python("1")).split()).isNull();
        assertThat(advice(SampleJob.job("1")
                                .runs("a", 1, 7 * GIB, 200, 1)
                                .runs("b", 1, GIB, 5600, 1)
                                .runs("c", 1, 7 * GIB, 200, 1))
                        .split())
                .isNull();
    }

    @Test
    void aSpikeThatTheMeansHideIsNotSplitAway() {
        SampleJob job = SampleJob.job("1")
                .runs("a", 1, 7 * GIB, 200, 1)
                .runs("b", 1, GIB, 5000, 1)
                .runs("c", 1, 7 * GIB, 1, 1)
                .runs("d", 1, GIB, 799, 1);
        assertThat(advice(job).split()).isNull();
    }

    @Test
    void oneRequestFitsEveryJobOfAGroup() {
        assertThat(forAll(holding(GIB), holding(3 * GIB), holding(2 * GIB)).options())
                .containsExactly("--mem=3700M");
        assertThat(forAll(holding(7 * GIB), holding(GIB).requests(2 * GIB)).mem())
                .isEqualTo("8700M");

        assertThat(forAll(holding(GIB), holding(GIB).with("outcome", Outcome.OUT_OF_MEMORY))
                        .mem())
                .isEqualTo("16G");
        assertThat(forAll(holding(GIB).running(), holding(GIB).running()).options())
                .isEmpty();
    }
}
