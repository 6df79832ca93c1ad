package org.jobtally.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import org.jobtally.model.JobId;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.params.provider.ValueSource;

class TypedTextFuzzTest {
    @ValueSource(
            strings = {"100_3.0", "200+1", "22_[1,3-7:2%2];hpc", "8[2].server", "now-7days", "2026-01-05T09:00:00+02:00"
            })
    @FuzzTest(maxDuration = "3s")
    void anyTextIsAnIdOrATimeOrIsRefused(String text) {
        if (text == null) {
            return;
        }
        try {
            JobId id = JobId.parse(text);
            assertThat(id.text()).matches("[\\w.+@\\[\\],:%-]{1,2100}").startsWith(id.key());
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageContaining("is not a job id");
        }
        try {
            assertThat(Since.parse(text, SampleJob.START)).isNotNull();
        } catch (IllegalArgumentException e) {
            assertThat(e).hasMessageContaining("is not a time");
        }
    }
}
