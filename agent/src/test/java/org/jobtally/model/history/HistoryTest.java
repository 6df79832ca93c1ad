package org.jobtally.model.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import java.util.List;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Outcome;
import org.jobtally.model.history.GroupAdvice.Caveat;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

class HistoryTest {
    private final History history = new History(256 * MIB);
    private int jobs;

    /** An hour's run of four, a day after the one before it, that asked for 16G. */
    private SampleJob job(long peakMib) {
        jobs++;
        return SampleJob.job(Integer.toString(jobs))
                .runs("bwa", 1, peakMib * MIB, 3600, 1)
                .requests(16 * GIB)
                .startsAfter(jobs * 86_400L)
                .with(Fact.NAME, "align_S" + jobs)
                .with(Fact.TIME_LIMIT_SECONDS, 4 * 3600L);
    }

    private void add(SampleJob job) {
        history.add(JobRow.of(List.of(job.record()), Grouping.BUILT_IN));
    }

    private GroupAdvice after(long... peaksMib) {
        for (long peak : peaksMib) {
            add(job(peak));
        }
        assertThat(history.advice()).hasSize(1);
        return history.advice().get(0);
    }

    @Test
    void runsThatDoNotSayWhetherTheyReadTheirCacheAgainLowerNothing() {
        for (int run = 0; run < 3; run++) {
            add(job(100).with(Figure.CACHE_BYTES, 6 * GIB).with(Figure.REUSED_FILE_BYTES, null));
        }
        assertThat(after().next()).isEqualTo(after().asked());

        for (int run = 0; run < 3; run++) {
            add(job(100).with(Figure.CACHE_BYTES, 6 * GIB).with(Figure.REUSED_FILE_BYTES, 0L));
        }
        assertThat(after().next().bytes()).isEqualTo(256 * MIB);
    }

    @Test
    void followsTheRuleOfTheManual() {
        GroupAdvice advice = after(2000, 1500, 1800);
        assertThat(advice.next().bytes()).isEqualTo((2000 + 100 + 6 * 500 / 3) * MIB);
        assertThat(advice.next().seconds()).isEqualTo(105 * 60);
        assertThat(advice.next().cpus()).isEqualTo(1);
        assertThat(advice.stakeByteSeconds()).isEqualTo(3 * 3600.0 * (16 * GIB - 3100 * MIB));
        assertThat(advice.caveats()).containsExactly(Caveat.FEW_RUNS);

        advice = after(1800, 1800, 1800, 1800, 1800, 1800, 1800);
        assertThat(advice.next().bytes()).isEqualTo(2400 * MIB);
        assertThat(advice.caveats()).isEmpty();
    }

    @Test
    void advisesTheMostGpusThatAnyRunMayHaveUsed() {
        add(job(100).with(Figure.GPUS_ALLOCATED, 4).with(Figure.GPUS_USED, 1));
        add(job(100).with(Figure.GPUS_ALLOCATED, 4).with(Figure.GPUS_USED, 1));
        assertThat(after().gpus()).isNull();
        add(job(100).with(Figure.GPUS_ALLOCATED, 4).with(Figure.GPUS_USED, 1));
        assertThat(after().gpus()).isEqualTo(1);

        add(job(100).with(Figure.GPUS_ALLOCATED, 4).with(Figure.GPUS_USED, 2).with("outcome", Outcome.FAILED));
        assertThat(after().gpus()).isEqualTo(2);
        add(job(100).with(Figure.GPUS_ALLOCATED, 4));
        assertThat(after().gpus()).isNull();
    }

    @Test
    void runsThatFailedOrStillRunNeverLowerTheAdvice() {
        after(2000, 1500);
        add(job(10).with("outcome", Outcome.FAILED));
        add(job(10).with("outcome", Outcome.CANCELLED));
        add(job(10).running());
        GroupAdvice advice = after();
        assertThat(advice.next()).isEqualTo(advice.asked());
        assertThat(advice.caveats()).containsExactly(Caveat.TOO_FEW_RUNS);
        assertThat(after(1800).next().bytes()).isEqualTo(3100 * MIB);

        add(job(2500).with("outcome", Outcome.FAILED));
        assertThat(after().next().bytes()).isEqualTo(4600 * MIB);
    }

    @Test
    void aKillDoublesItsLimitUntilARunGetsPastIt() {
        add(job(4000).requests(4 * GIB).with("outcome", Outcome.OUT_OF_MEMORY));
        assertThat(after().next().bytes()).isEqualTo(8 * GIB);
        GroupAdvice advice = after(1000, 1000, 1000);
        assertThat(advice.next().bytes()).isEqualTo(8 * GIB);
        assertThat(advice.caveats()).contains(Caveat.OPEN_MEMORY_KILL);
        assertThat(after(4200).caveats()).doesNotContain(Caveat.OPEN_MEMORY_KILL);
    }

    @Test
    void aTimeoutDoublesItsLimit() {
        after(1000, 1000, 1000);
        add(job(900).with(Fact.TIME_LIMIT_SECONDS, 3600L).with("outcome", Outcome.TIMEOUT));
        assertThat(after().next().seconds()).isEqualTo(7200);
        assertThat(after().caveats()).contains(Caveat.OPEN_TIMEOUT);
    }

    @Test
    void timeIsWhatCountedAgainstTheLimit() {
        for (int i = 0; i < 3; i++) {
            add(job(1000).onNode(2, 2).with(Fact.NODE_COUNT, 1).with(Fact.NODE_LIST, "n2"));
        }
        assertThat(after().next().bytes()).isEqualTo(1200 * MIB);
        assertThat(after().next().seconds()).as("under salloc").isEqualTo(4 * 3600);
        for (int i = 0; i < 3; i++) {
            add(job(1000).idles(36_000).with(Figure.SUSPENDED_SECONDS, 36_000.0));
        }
        assertThat(after().next().seconds()).isEqualTo(105 * 60);
    }

    @Test
    void aRequestThatFitsStaysAndOneThatIsNearlyFullGrows() {
        GroupAdvice varied = after(1000, 9000, 5000);
        assertThat(varied.next().bytes()).isEqualTo(16 * GIB);
        assertThat(varied.stakeByteSeconds()).isZero();
        assertThat(after(16_000).next().bytes()).isGreaterThan(20 * GIB);
    }

    @Test
    void saysThatPeaksGrowAndLeavesRoomForTheNext() {
        GroupAdvice advice = after(1000, 1200, 1400, 1600, 1800, 2000);
        assertThat(advice.caveats()).contains(Caveat.GROWING);
        assertThat(advice.next().bytes()).isGreaterThan(2200 * MIB);
    }

    @Test
    void memoryPerCpuAllowsForFewerCpus() {
        for (int i = 0; i < 3; i++) {
            add(job(2000)
                    .with(Figure.CPUS_ALLOCATED, 8)
                    .with(Fact.CPUS_PER_TASK, 8)
                    .with(Fact.MEM_PER_CPU_BYTES, 2 * GIB));
        }
        assertThat(after().next().cpus()).isEqualTo(1);
        assertThat(after().next().perCpuBytes()).isEqualTo(2300 * MIB);
    }

    @Test
    void ranksOfAnUnknownNumberAreNotTakenForOneTasksCpus() {
        for (int i = 0; i < 3; i++) {
            add(job(2000).runs("mpirun", 1, MIB, 1, 1).with(Fact.TASKS, null).with(Fact.CPUS_PER_TASK, null));
        }
        ResourceRequest script = new ResourceRequest(GIB, 0, 0, 1, 0);
        assertThat(history.advice(script).get(0).next().cpus()).isEqualTo(1);
    }

    @Test
    void ownersStayApartAndARowCountsOnce() {
        SampleJob job = job(100);
        add(job);
        add(job);
        add(job(100).ownedBy(7, "other"));
        add(job(100).with(Fact.NAME, "wrap"));
        assertThat(history.advice()).extracting(advice -> advice.runs().all()).containsExactly(1, 1);
        assertThat(history.ungroupedRuns()).isEqualTo(1);
    }

    @Test
    void theBacktestKnowsOnlyRunsThatHadEnded() {
        after(1000, 1000, 1000, 2000);
        // The fourth is killed at 1200M, and fits in 2400M.
        double unusedMib = 3 * (16_384 - 1000) + 1200 + 400;
        assertThat(history.backtest())
                .isEqualTo(new Backtest(4, 1, 0, unusedMib * MIB * 3600, (4 * 16_384 - 5000.0) * MIB * 3600));

        add(job(1500).startsAfter(86_400 * 3 + 60));
        assertThat(history.backtest().killed()).isEqualTo(0);
    }
}
