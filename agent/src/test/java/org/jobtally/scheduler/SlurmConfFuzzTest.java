package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.provider.ValueSource;

class SlurmConfFuzzTest {
    @ValueSource(strings = {"Epilog=/a # b\nInclude %c.conf\n", "A=1 \\\n epilog = \"x y\"", "Epilog=\\#\"\n"})
    @FuzzTest(maxDuration = "3s")
    void anyTextGivesValuesOfOneLine(String text) throws IOException {
        if (text != null) {
            assertThat(SlurmConf.parse(text, path -> List.of("Epilog=/included"))
                            .all("Epilog"))
                    .noneMatch(value -> value.contains("\n"));
        }
    }

    @ValueSource(strings = {"ClusterName=Lab\n", "clustername = \"a/b\"", "ClusterName=\u001b[0m\n"})
    @FuzzTest(maxDuration = "3s")
    void aClusterNameIsPlainOrUnknown(String text) throws IOException {
        String name = text == null ? null : ClusterName.in(SlurmConf.parse(text, path -> List.of()));
        if (name != null) {
            assertThat(name).matches("[a-z0-9_][a-z0-9_.-]{0,63}");
        }
    }
}
