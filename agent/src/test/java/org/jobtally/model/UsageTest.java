package org.jobtally.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.jobtally.model.Figure.ACTIVE_SECONDS;
import static org.jobtally.model.Figure.CACHE_BYTES;
import static org.jobtally.model.Figure.OOM_KILLS;
import static org.jobtally.model.Figure.PEAK_BYTES;
import static org.jobtally.model.Figure.PEAK_FINAL;
import static org.jobtally.model.Figure.PEAK_SOURCE;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.jobtally.support.Json;
import org.jobtally.testing.SampleJob;
import org.junit.jupiter.api.Test;

class UsageTest {
    private static final Usage ONE = Usage.UNKNOWN
            .with(OOM_KILLS, 1L)
            .with(PEAK_BYTES, 100L)
            .with(ACTIVE_SECONDS, 10.0)
            .with(PEAK_FINAL, true)
            .with(PEAK_SOURCE, PeakSource.SAMPLES)
            .with(CACHE_BYTES, 7L);
    private static final Usage OTHER = Usage.UNKNOWN
            .with(OOM_KILLS, 2L)
            .with(PEAK_BYTES, 300L)
            .with(ACTIVE_SECONDS, 5.0)
            .with(PEAK_FINAL, false)
            .with(PEAK_SOURCE, PeakSource.CGROUP);

    @Test
    void aFigureIsSetReplacedAndForgottenWithoutTouchingTheOthers() {
        assertThat(ONE.with(PEAK_BYTES, 0L).get(PEAK_BYTES)).isZero();
        assertThat(ONE.with(PEAK_BYTES, null).get(PEAK_BYTES)).isNull();
        assertThat(ONE.with(PEAK_BYTES, null).with(PEAK_BYTES, 100L)).isEqualTo(ONE);
        assertThat(ONE.with(OTHER)).isEqualTo(OTHER.with(CACHE_BYTES, 7L));
    }

    @Test
    void nodesAddTheirPeaksAndOneUnknownPartMakesTheTotalUnknown() {
        assertThat(Usage.acrossNodes(List.of(ONE, OTHER)))
                .hasToString("[active_seconds=10.0, memory.peak_bytes=400, memory.max_node_peak_bytes=300, "
                        + "memory.peak_source=SAMPLES, memory.peak_final=false, oom_kills=3]");
    }

    @Test
    void stretchesOfTimeAddTheirCountersButNotTheirPeaks() {
        for (Usage total : List.of(Usage.overTime(List.of(ONE, OTHER)), ONE.followedBy(OTHER))) {
            assertThat(total.get(PEAK_BYTES)).isEqualTo(300);
            assertThat(total.get(ACTIVE_SECONDS)).isEqualTo(15);
            assertThat(total.get(OOM_KILLS)).isEqualTo(3);
        }
        assertThat(Usage.overTime(List.of(ONE, OTHER)).get(CACHE_BYTES)).isNull();
        assertThat(ONE.followedBy(OTHER).get(CACHE_BYTES)).isEqualTo(7);
    }

    @Test
    void aRestartLosesNoPeakAndCountsNoKillTwice() {
        Usage resumed = OTHER.with(PEAK_BYTES, 50L).resuming(ONE);
        assertThat(resumed.get(PEAK_BYTES)).isEqualTo(100);
        assertThat(resumed.get(CACHE_BYTES)).isEqualTo(7);
        assertThat(resumed.get(OOM_KILLS)).isEqualTo(2);
    }

    @Test
    void aDamagedFigureOrFactIsNamed() {
        String json = new String(Json.toLine(SampleJob.python("1").record()), StandardCharsets.UTF_8);
        Map.of(
                        "\"cache_bytes\":0",
                        "memory.cache_bytes",
                        "\"failed\":0",
                        "failed",
                        "\"peak_final\":true",
                        "memory.peak_final",
                        "\"node_count\":1",
                        "node_count")
                .forEach((field, name) -> assertThatThrownBy(
                                () -> read(json.replace(field, field.replaceAll(":.*", ":\"x\""))))
                        .isInstanceOf(IOException.class)
                        .hasMessage(name + " has a wrong value"));
        assertThatThrownBy(() -> read(json.replace("\"failed\"", "\"x\""))).hasMessage("failed is missing");
        assertThatThrownBy(() -> read(json.replace("\"scheduler\"", "\"x\""))).hasMessage("scheduler is missing");
    }

    private static NodeRecord read(String json) throws IOException {
        return Json.read(NodeRecord.class, json.getBytes(StandardCharsets.UTF_8));
    }
}
