package org.jobtally.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jobtally.model.Fact;
import org.jobtally.model.Outcome;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;
import org.jobtally.report.history.JobsCsv;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

class JobsPageTest {
    private static List<JobRow> rows(Stream<SampleJob> jobs) {
        return jobs.map(job -> JobRow.of(List.of(job.record()), Grouping.BUILT_IN))
                .toList();
    }

    private static List<String> lines(Stream<SampleJob> jobs, int most) {
        return JobsPage.text(rows(jobs), most, SampleJob.START.atZone(ZoneId.of("Asia/Tokyo")))
                .lines()
                .map(line -> line.replaceAll("  +", "|"))
                .toList();
    }

    @Test
    void anArrayIsOneLineWithItsWorstOutcome() {
        Stream<SampleJob> array = IntStream.range(0, 500)
                .mapToObj(task -> SampleJob.python("" + (100 + task))
                        .inArray("100", task)
                        .with("outcome", task % 200 == 1 ? Outcome.OUT_OF_MEMORY : Outcome.COMPLETED));
        assertThat(lines(
                        Stream.concat(
                                Stream.of(SampleJob.python("900").running()),
                                Stream.concat(array, Stream.of(SampleJob.python("1")))),
                        2))
                .startsWith(
                        "JOB|NAME|STARTED|ELAPSED|OUTCOME|REQUESTED|NEEDED|TOP COMMAND",
                        "900|train|01-05 18:00|60 min|running|8 GiB|1 GiB|python",
                        "100|train|01-05 18:00|60 min|3/500 out of memory|8 GiB|1 GiB|python",
                        "",
                        "And 1 earlier job: give --limit or --name.");
    }

    @Test
    void gpusHaveAColumnAndARuleStandsForItsRandomName() {
        SampleJob rule = SampleJob.python("2")
                .gpus(0.8, 0, 0, 0)
                .with(Fact.NAME, "0f8fad5b-d9cb-469f-a165-70867728950e")
                .with(Fact.COMMENT, "rule_align_wildcards_a");
        assertThat(lines(Stream.of(rule), 5).get(1)).startsWith("2|align|").endsWith("|20% of 4|python");
    }

    @Test
    void namesStayTextAndTheCsvReadsBack() throws IOException {
        List<JobRow> rows =
                rows(Stream.of(SampleJob.python("1").with(Fact.NAME, "=a,\"b\u001b[2J"), SampleJob.python("2")));
        ByteArrayOutputStream csv = new ByteArrayOutputStream();
        JobsPage.writeCsv(rows, csv);
        List<JobRow> back = new ArrayList<>();
        JobsCsv.read(
                new ByteArrayInputStream(csv.toByteArray()),
                Grouping.BUILT_IN,
                back::add,
                warning -> assertThat(warning).isNull());

        assertThat(JobsPage.text(
                        rows, 5, SampleJob.START.atZone(ZoneId.of("UTC")).plusYears(1)))
                .contains("2026-01-05")
                .doesNotContain("\u001b");
        assertThat(csv.toString(StandardCharsets.UTF_8))
                .startsWith("cluster,job_id,attempt,user,name,group,")
                .contains(",\"'=a,")
                .doesNotContain("\u001b");
        assertThat(back)
                .map(JobRow::memory)
                .containsExactly(rows.get(0).memory(), rows.get(1).memory());
    }
}
