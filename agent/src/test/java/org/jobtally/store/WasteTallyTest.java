package org.jobtally.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;

import java.util.List;
import java.util.stream.Stream;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Outcome;
import org.jobtally.support.Amounts;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WasteTallyTest {
    private static final double GIB_HOUR = Amounts.BYTE_SECONDS_PER_GIB_HOUR;

    private static WasteTable tally(WasteQuery query, Viewer viewer, SampleJob... jobs) {
        WasteTally tally = new WasteTally(query, viewer, Progress.NONE);
        Stream.of(jobs).map(SampleJob::record).forEach(tally::record);
        return tally.table();
    }

    private static WasteTable by(WasteQuery.By by, SampleJob... jobs) {
        return tally(new WasteQuery(by, null, 20), Viewer.ALL, jobs);
    }

    private static SampleJob[] three() {
        return new SampleJob[] {
            SampleJob.python("1"),
            SampleJob.python("2").idles(1800).inArray("2", 0),
            SampleJob.job("3")
                    .runs("R", 1, 2 * GIB, 7200, 1)
                    .ownedBy(1002, null)
                    .with(Fact.ACCOUNT, null)
        };
    }

    @ParameterizedTest
    @CsvSource({
        "COMMAND,python=14 R=12 (idle)=4",
        "USER,ada=18 1002=12",
        "ACCOUNT,physics=18 (none)=12",
        "JOB,3=12 2_0=11 1=7"
    })
    void everyRankingAddsUpToTheSameTotal(WasteQuery.By by, String expected) {
        WasteTable table = by(by, three());
        assertThat(table.rows())
                .map(row -> row.name() + "=" + Math.round(row.wastedSeconds() / GIB_HOUR))
                .containsExactly(expected.split(" ", -1));
        assertThat(table.wastedSeconds()).isEqualTo(30 * GIB_HOUR);
        assertThat(table.requestedSeconds()).isEqualTo(36 * GIB_HOUR);
        assertThat(table.jobs()).isEqualTo(3);
    }

    @Test
    void theLimitKeepsTheWorstAndTheTotals() {
        WasteTable table = tally(new WasteQuery(WasteQuery.By.JOB, null, 1), Viewer.ALL, three());
        assertThat(table.rows()).map(WasteTable.Row::name).containsExactly("3");
        assertThat(table.jobs()).isEqualTo(3);
    }

    @Test
    void aUserSeesOwnJobsThatEndedInTime() {
        WasteQuery query = new WasteQuery(WasteQuery.By.JOB, SampleJob.START.plusSeconds(3601), 20);
        assertThat(tally(query, new Viewer(1001, false), three()).rows())
                .map(WasteTable.Row::name)
                .containsExactly("2_0");
    }

    @Test
    void jobsThatCannotBeJudgedAreLeftOutWholeAndCounted() {
        WasteTable table = by(
                WasteQuery.By.COMMAND,
                SampleJob.python("1").requests(null),
                SampleJob.python("2").onNode(1, 2),
                SampleJob.python("3").with(Fact.WHOLE_NODE, true),
                SampleJob.python("2").onNode(2, 2).with(Figure.PEAK_BYTES, null),
                SampleJob.python("4").onNode(1, 2),
                SampleJob.python("4").onNode(2, 2).with("outcome", Outcome.OUT_OF_MEMORY),
                SampleJob.python("5").running());
        assertThat(table.rows()).isEmpty();
        assertThat(table.leftOut()).isEqualTo(new WasteTable.LeftOut(1, 2, 1, 7 * GIB_HOUR));
    }

    @Test
    void aJobCountsOnceHoweverManyRecordsItHasAndIsMarkedIfItLacksANode() {
        WasteTable table = by(
                WasteQuery.By.COMMAND,
                SampleJob.python("1").onNode(2, 2),
                SampleJob.python("1").onNode(2, 2).startsAfter(3600),
                SampleJob.python("2").onNode(2, 2),
                SampleJob.python("2").onNode(2, 2).startsAfter(3600),
                SampleJob.python("1").onNode(1, 2),
                SampleJob.python("3").with("incompleteReasons", List.of("records were lost")));
        assertThat(table.rows()).containsExactly(new WasteTable.Row("python", null, 3, 2, 42 * GIB_HOUR, null));
    }

    @Test
    void anEditedRecordCannotCancelTheWasteOfOthers() {
        WasteTable table = by(
                WasteQuery.By.ACCOUNT,
                SampleJob.python("1"),
                SampleJob.python("2").with(Figure.WASTED_BYTE_SECONDS, -1e15),
                SampleJob.python("3").with(Figure.WASTED_BYTE_SECONDS, 1e308));
        assertThat(table.wastedSeconds()).isEqualTo(7 * GIB_HOUR);
        assertThat(table.problems()).hasSize(2).allMatch(problem -> problem.contains("impossible"));
    }

    @ParameterizedTest
    @CsvSource({
        "CPU,COMMAND,,3,R=6 python=4 (idle)=2",
        "CPU,JOB,,3,3=6 2=4 1=2",
        "CPU,USER,physics,2,ada=6",
        "GPU,COMMAND,,1,python=3",
        "GPU,JOB,(none),0,"
    })
    void cpusAndGpusRankLikeMemory(Resource of, WasteQuery.By by, String account, int jobs, String hours) {
        WasteTable table = tally(
                new WasteQuery(by, of, null, null, account, 10),
                Viewer.ALL,
                SampleJob.python("1").gpus(1, 0, 0, 0),
                SampleJob.python("2").idles(1800),
                three()[2]);
        assertThat(table.rows().stream().map(row -> row.name() + "=" + Math.round(of.hours(row.wastedSeconds()))))
                .containsExactly(hours == null ? new String[0] : hours.split(" ", -1));
        assertThat(table.jobs()).isEqualTo(jobs);
    }

    @Test
    void gpusThatWereNotMeasuredAreLeftOutAndCounted() {
        WasteQuery query = new WasteQuery(WasteQuery.By.JOB, Resource.GPU, null, null, null, 10);
        WasteTable table =
                tally(query, Viewer.ALL, SampleJob.python("1").with(Fact.USES_GPUS, true), SampleJob.python("2"));
        assertThat(table.jobs()).isZero();
        assertThat(table.leftOut().unknownJobs()).isOne();
    }

    @Test
    void aSuspendedJobHoldsNoCpus() {
        WasteQuery query = new WasteQuery(WasteQuery.By.JOB, Resource.CPU, null, null, null, 10);
        SampleJob job = SampleJob.python("1").idles(1800).with(Figure.SUSPENDED_SECONDS, 1800.0);
        assertThat(tally(query, Viewer.ALL, job).wastedSeconds()).isEqualTo(2 * 3600);
    }
}
