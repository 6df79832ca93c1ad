package org.jobtally.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobIdTest {
    private static final List<NodeRecord> JOBS = List.of(
            SampleJob.python("104").with(Fact.SLUID, "s5K1KKYAYG5D00").record(),
            SampleJob.python("1040").record(),
            SampleJob.python("102").inArray("100", 3).record(),
            SampleJob.python("100").inArray("100", 30).record(),
            SampleJob.python("200")
                    .with(Fact.HET_JOB_ID, "200")
                    .with(Fact.HET_JOB_OFFSET, 0)
                    .record(),
            SampleJob.python("201")
                    .with(Fact.HET_JOB_ID, "200")
                    .with(Fact.HET_JOB_OFFSET, 1)
                    .record(),
            SampleJob.python("7.server").record(),
            SampleJob.python("8[2].server").record(),
            SampleJob.python("9.1").record(),
            SampleJob.python("9.2").record(),
            SampleJob.python("fAbCdEfG").record());

    @ParameterizedTest
    @CsvSource({
        "104,104",
        "' 104 ',104",
        "104.0,104",
        "s5K1KKYAYG5D00,104",
        "s5K1KKYAYG5D00.batch;hpc,104",
        "s5K1KKYAYG5D01,''",
        "104.batch,104",
        "100_3,102",
        "100_3.0,102",
        "100_[1-3],102",
        "'100_[1,3-30%2]',102 100",
        "100_[0-30:2],100",
        "100_[3].0,102",
        "100_[4-29],''",
        "104;hpc,104",
        "100_3;hpc,102",
        "104;other,''",
        "102,102",
        "100,102 100",
        "200+1,201",
        "200,200 201",
        "7,7.server",
        "7.server,7.server",
        "8[2].server,8[2].server",
        "9.2,9.2",
        "9,9.1 9.2",
        "\u0192AbCdEfG,fAbCdEfG",
        "10,''",
        "100_4,''"
    })
    void anIdMatchesItsJobsAndEachIsFoundUnderItsKey(String typed, String expected) {
        JobId id = JobId.parse(typed);
        List<NodeRecord> matched = JOBS.stream().filter(id::matches).toList();
        assertThat(String.join(" ", matched.stream().map(NodeRecord::jobId).toList()))
                .isEqualTo(expected);
        assertThat(matched)
                .allSatisfy(record -> assertThat(JobId.keysOf(record)).contains(id.key()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "abc",
                "",
                "../1",
                "1/2",
                "1' OR 1",
                "-1",
                "1 2",
                "100_[3-1]",
                "100_[1,]",
                "100_[1-3:0]",
                "100_[1,3...]",
                "1;",
                "1;a b",
                "1\u001b[2J"
            })
    void whatIsNoIdIsRefusedInOneLine(String typed) {
        assertThatThrownBy(() -> JobId.parse(typed))
                .hasMessageContaining("is not a job id")
                .hasMessageNotContaining("\u001b");
    }

    @Test
    void aGridEngineTaskIsNoStep() {
        assertThat(JobId.parse("9.2").stepOf("9.2")).isNull();
        assertThat(JobId.parse("9.2").stepOf("9")).isEqualTo("2");
    }

    @Test
    void aClaimedArrayThatIsNoNumberIsNoKey() {
        assertThat(JobId.keysOf(SampleJob.python("5").inArray("../x", 1).record()))
                .containsExactly("5");
    }
}
