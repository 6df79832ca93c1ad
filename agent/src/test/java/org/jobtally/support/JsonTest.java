package org.jobtally.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import org.jobtally.model.Activity;
import org.jobtally.model.State;
import org.junit.jupiter.api.Test;

class JsonTest {
    record Sample(String jobId, boolean isFinal, State state, Instant start, List<Double> shares, Activity activity) {}

    private static final String LINE = "{\"job_id\":\"\\u00E9\\u001B\",\"final\":true,\"state\":\"ended\","
            + "\"start\":\"2026-01-05T09:00:00Z\",\"shares\":[0.5],\"read_bytes\":1,\"write_bytes\":null,"
            + "\"major_faults\":3,\"minor_faults\":4,\"context_switches\":5}\n";
    private static final Sample SAMPLE = new Sample(
            "é\033",
            true,
            State.ENDED,
            Instant.parse("2026-01-05T09:00:00Z"),
            List.of(0.5),
            new Activity(1L, null, 3L, 4L, 5L));

    private static Sample read(String json) throws IOException {
        return Json.read(Sample.class, json.getBytes(StandardCharsets.UTF_8));
    }

    @Test
    void aRecordGoesOutAsAsciiInSnakeCaseAndComesBack() throws IOException {
        assertThat(new String(Json.toLine(SAMPLE), StandardCharsets.UTF_8)).isEqualTo(LINE);
        assertThat(read(LINE.replace("{", "{\"added_later\":[{}],"))).isEqualTo(SAMPLE);
    }

    @Test
    void whatDoesNotFitIsNamed() {
        assertThatThrownBy(() -> read(LINE.replace("job_id", "id"))).hasMessage("job_id is missing");
        assertThatThrownBy(() -> read(LINE.replace("ended", "gone"))).hasMessage("state has a wrong value");
        assertThatThrownBy(() -> read(LINE.replace("0.5", "null"))).hasMessage("shares is missing");
        assertThatThrownBy(() -> read(LINE.substring(0, 70))).hasMessageStartingWith("not valid JSON");
    }
}
