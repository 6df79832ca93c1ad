package org.jobtally.model.merge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.report.AdviceText;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Copies;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

class FoundJobsTest {
    private static FoundJobs find(String typed, SampleJob... jobs) {
        JobId id = JobId.parse(typed);
        FoundJobs found = new FoundJobs(id);
        Stream.of(jobs).map(SampleJob::record).filter(id::matches).forEach(found::record);
        return found;
    }

    private static JobReport only(FoundJobs found) {
        assertThat(found.reports()).hasSize(1);
        return found.reports().get(0);
    }

    private static SampleJob node(int number, int count) {
        return SampleJob.python("1").onNode(number, count);
    }

    @Test
    void anIdThatAnotherUserReusedMeansTheNewerJobAlone() {
        JobReport job = only(find(
                "1", node(1, 2), node(2, 2), node(1, 2).ownedBy(1002, "bob").startsAfter(10)));
        assertThat(job.user()).isEqualTo("bob");
        assertThat(job.nodesReported()).isEqualTo(1);
    }

    @Test
    void aRequeueIsAnotherAttemptWhetherOrNotItWasCounted() {
        for (int attempt = 0; attempt <= 1; attempt++) {
            JobReport job = only(find(
                    "1",
                    node(1, 2),
                    node(2, 2).startsAfter(1),
                    node(1, 2).startsAfter(3601).with("attempt", attempt),
                    node(2, 2).startsAfter(3600 + 2).with("attempt", attempt)));
            assertThat(job.start()).isEqualTo(SampleJob.START.plusSeconds(3601));
            assertThat(job.processes()).isEqualTo(8);
        }
    }

    @Test
    void aJobRequeuedAtOnceOnAnotherNodeIsNotOfTwoNodes() {
        JobReport job = only(find(
                "1",
                SampleJob.python("1"),
                SampleJob.python("1").with("node", "n2").startsAfter(3600)));
        assertThat(job.nodes()).map(JobReport.Node::node).containsExactly("n2");
    }

    @Test
    void nodesThatJoinLateOrTwiceBelongToTheJob() {
        JobReport job = only(find(
                "1",
                node(1, 3).idles(20_000),
                node(2, 3).startsAfter(100),
                node(3, 3).startsAfter(9000),
                node(2, 3).startsAfter(15_000)));
        assertThat(job.processes()).isEqualTo(16);
        assertThat(job.complete()).isTrue();
    }

    @Test
    void theEndedCopyOfARecordWinsInAnyOrder() {
        assertThat(only(find("1", node(1, 1).running(), node(1, 1))).state()).isEqualTo(State.ENDED);
        assertThat(only(find("1", node(1, 1), node(1, 1).running())).state()).isEqualTo(State.ENDED);
    }

    @Test
    void anArrayIsItsOwnersTasksInOrder() {
        FoundJobs found = find(
                "100",
                SampleJob.python("100").inArray("100", 10),
                SampleJob.python("101").inArray("100", 2),
                SampleJob.python("777").inArray("100", 2).ownedBy(1002, "bob").startsAfter(50));
        assertThat(found.reports())
                .map(JobReport::displayId, JobReport::user)
                .containsExactly(tuple("100_2", "ada"), tuple("100_10", "ada"));
    }

    @Test
    void aJobThatATaskSubmittedDoesNotPassForThatTask() {
        SampleJob task = SampleJob.python("99").inArray("98", 2);
        SampleJob submitted = SampleJob.python("105").inArray("98", 2).startsAfter(50);

        assertThat(only(find("98_2", task, submitted)).jobId()).isEqualTo("99");
        assertThat(only(find("98", task, submitted)).jobId()).isEqualTo("99");
        assertThat(only(find("105", task, submitted)).jobId()).isEqualTo("105");
        assertThat(only(find("98_2", task, submitted.startsAfter(30 * 86_400))).jobId())
                .isEqualTo("105");
    }

    @Test
    void theComponentsOfAHeterogeneousJobGetNoCommonRequest() {
        FoundJobs found = find(
                "200",
                SampleJob.python("200").with(Fact.HET_JOB_ID, "200").with(Fact.HET_JOB_OFFSET, 0),
                SampleJob.python("201").with(Fact.HET_JOB_ID, "200").with(Fact.HET_JOB_OFFSET, 1));

        GroupReport group = GroupReport.of(List.of(found));

        assertThat(AdviceText.of(group.advice()).options()).isEmpty();
        assertThat(AdviceText.of(group.advice()).notes())
                .singleElement()
                .asString()
                .endsWith("jobtally report 200+0");
        assertThat(group.jobs())
                .hasSize(2)
                .noneMatch(job -> AdviceText.of(job.advice()).options().isEmpty());
    }

    @Test
    void aClaimToBeOfAnArrayDoesNotHideThePlainJobOfThatId() {
        SampleJob claim =
                SampleJob.python("777").inArray("100", 2).ownedBy(1002, "bob").startsAfter(50);
        assertThat(only(find("100", SampleJob.python("100"), claim)).user()).isEqualTo("ada");
    }

    @Test
    void aRecordThatCannotBeReadIsNamedAndTheRestIsIncomplete() {
        FoundJobs found = find("1", node(1, 2));
        found.problem("x.json was skipped: format 2 needs a newer jobtally");
        assertThat(only(found).incompleteReasons())
                .containsExactly(
                        "1 of 2 nodes reported; no record from n2",
                        "x.json was skipped: format 2 needs a newer jobtally");
    }

    @Test
    void aHugeJobIsThinnedButKeepsItsTotals() {
        SampleJob sample = SampleJob.job("1").onNode(1, 1500);
        IntStream.range(0, 120).forEach(i -> sample.runs("c" + i, 1, Sizes.GIB, 1 + i, 1));
        NodeRecord record = sample.record();
        FoundJobs found = new FoundJobs(JobId.parse("1"));
        IntStream.rangeClosed(1, 1500).forEach(number -> found.record(Copies.with(record, "node", "n" + number)));
        JobReport job = found.reports().get(0);

        assertThat(job.complete()).isTrue();
        assertThat(job.commands()).hasSize(64).map(CommandUse::command).contains("c119", CommandUse.OTHER);
        assertThat(job.commands().stream().mapToLong(CommandUse::processes).sum())
                .isEqualTo(1500 * 120);
        assertThat(job.commands().stream()
                        .mapToDouble(CommandUse::wastedByteSeconds)
                        .sum())
                .isCloseTo(1500 * record.memory().wastedByteSeconds(), withinPercentage(1e-6));
        assertThat(job.timeline().usedBytes()).hasSizeLessThan(60).allMatch(bytes -> bytes == 1500 * Sizes.GIB);
    }
}
