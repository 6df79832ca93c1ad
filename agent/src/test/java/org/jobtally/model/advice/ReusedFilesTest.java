package org.jobtally.model.advice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jobtally.report.AdviceText;
import org.jobtally.support.config.Config;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

class ReusedFilesTest {
    /** A program of 20 MiB. */
    private static SampleJob reading(long reusedBytes, long requestBytes) {
        return SampleJob.job("1")
                .runs("sqlite3", 1, 20 * MIB, 3600, 1)
                .requests(requestBytes)
                .with(Figure.LIMIT_BYTES, requestBytes)
                .with(Figure.STARVED, false)
                .with(Figure.REUSED_FILE_BYTES, reusedBytes);
    }

    private static AdviceText advice(SampleJob job) {
        return AdviceText.of(job.report().advice());
    }

    @Test
    void theAdviceHoldsTheFilesAlsoAboveARequestThatAnotherJobsCacheMadeDo() {
        for (long requestBytes : List.of(8 * GIB, 100 * MIB)) {
            AdviceText advice = advice(reading(600 * MIB, requestBytes));

            assertThat(advice.mem()).isEqualTo("750M");
            assertThat(advice.notes()).anyMatch(note -> note.contains("600 MiB of files more than once"));
        }
    }

    @Test
    void aLimitThatHeldTheFilesAtEaseIsNotRaised() {
        assertThat(advice(reading(1020 * MIB, GIB).with(Figure.CACHE_BYTES, 1020 * MIB))
                        .mem())
                .isNull();
    }

    @Test
    void filesFarAboveTheRequestAreNamedAndTheRequestStays() {
        AdviceText advice = advice(reading(200 * GIB, 4 * GIB));

        assertThat(advice.mem()).isNull();
        assertThat(advice.notes()).anyMatch(note -> note.contains("200 GiB") && note.contains("far more"));
    }

    @Test
    void aStarvedJobIsToldToAskForMoreHoweverItEnded() {
        for (Outcome outcome : List.of(Outcome.COMPLETED, Outcome.KILLED, Outcome.TIMEOUT)) {
            AdviceText advice =
                    advice(reading(0, GIB).with(Figure.STARVED, true).with("outcome", outcome));

            assertThat(advice.mem()).isEqualTo("2100M");
            assertThat(advice.cpus()).isNull();
        }
        assertThat(advice(reading(600 * MIB, 100 * MIB).with(Figure.STARVED, true))
                        .mem())
                .isEqualTo("750M");
        assertThat(advice(reading(200 * GIB, 4 * GIB).with(Figure.STARVED, true))
                        .mem())
                .isEqualTo("8200M");
    }

    @Test
    void aStepWithItsOwnLimitKeepsRoomForTheFilesAndGetsMoreIfStarved() {
        Usage step = Usage.UNKNOWN.with(Figure.PEAK_BYTES, 20 * MIB).with(Figure.REQUESTED_BYTES, 2000 * MIB);

        assertThat(advice(reading(600 * MIB, 8 * GIB).step("0", 0, 30, step)).steps())
                .extracting(AdviceText.StepText::mem)
                .containsExactly("750M");
        assertThat(advice(reading(0, 8 * GIB).step("0", 0, 30, step.with(Figure.STARVED, true)))
                        .steps())
                .extracting(AdviceText.StepText::mem)
                .containsExactly("4000M");
    }

    @Test
    void theSiteSetsTheFloor() {
        try {
            MemoryFloor.configure(Config.parse("advice.memory_floor = '1G'"));
            assertThat(advice(reading(0, 8 * GIB)).mem()).isEqualTo("1G");
        } finally {
            MemoryFloor.configure(Config.EMPTY);
        }
    }

    @Test
    void steadyGrowthTellsWhenARunningJobReachesItsLimit() {
        assertThat(notes(bucket -> 10 * bucket))
                .anyMatch(note -> note.contains("grew steadily"))
                .anyMatch(note -> note.contains("reaches its memory limit in about 61 min"));
        assertThat(notes(bucket -> bucket < 50 ? 100 : 900)).noneMatch(note -> note.contains("grew"));
        assertThat(notes(bucket -> Math.min(bucket, 60) * 10)).noneMatch(note -> note.contains("grew"));
    }

    /** Of a job with 2000 MiB, after an hour. */
    private static List<String> notes(LongUnaryOperator mebibytes) {
        List<Long> used = LongStream.range(0, 100)
                .map(mebibytes)
                .mapToObj(size -> size * MIB)
                .toList();
        NodeRecord record =
                reading(0, 2000 * MIB).running().record().withTimeline(new Timeline(36, used, List.of(), List.of()));
        return AdviceText.of(Advisor.of(List.of(new Evidence("1", List.of(record), null, false, false)), null))
                .notes();
    }
}
