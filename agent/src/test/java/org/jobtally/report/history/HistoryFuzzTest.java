package org.jobtally.report.history;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import org.jobtally.model.history.History;
import org.junit.jupiter.params.provider.ValueSource;

class HistoryFuzzTest {
    @ValueSource(strings = {"a_1,2026-01-05T09:00:00Z,\"1,234.5\",8E+09,3", "#SBATCH -J 'a b' --mem=8G -t 1:00 # x"})
    @FuzzTest(maxDuration = "3s")
    void anyTextIsReadOrRefused(String text) {
        if (text == null) {
            return;
        }
        try {
            History history = new History(1);
            JobsCsvTest.read((JobsCsvTest.HEADER + "\n" + text).getBytes(UTF_8)).forEach(history::add);
            history.advice().forEach(GroupText::of);
            assertThat(history.backtest().killed()).isNotNegative();
        } catch (IOException e) {
            assertThat(e).hasMessageContaining("line ");
        }
        try {
            assertThat(BatchOptions.ofScript(text).request().cpus()).isPositive();
        } catch (IllegalArgumentException e) {
            assertThat(e.getMessage()).containsAnyOf("--", "heterogeneous");
        }
    }
}
