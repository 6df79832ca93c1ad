package org.jobtally.kernel.proc;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.Callable;
import org.jobtally.collect.naming.CommandRules;
import org.jobtally.collect.naming.Scripts;
import org.jobtally.model.ProcessRow;
import org.jobtally.support.CpuList;
import org.jobtally.support.Durations;
import org.jobtally.support.Json;
import org.jobtally.support.SafeText;
import org.jobtally.support.Sizes;

class ParsersFuzzTest {
    @FuzzTest(maxDuration = "3s")
    void anyTextIsReadOrRefused(byte[] bytes) {
        String text = new String(bytes, StandardCharsets.UTF_8);
        assertThat(SafeText.forTerminal(text).chars()).noneMatch(Character::isISOControl);
        assertThat(CommandRules.BUILT_IN.ofName(text)).isNotEmpty();
        assertThat(String.valueOf(Scripts.find("python", List.of(text.split(" ", -1)))))
                .doesNotContain("/");
        ProcessSample sample = ProcessSample.parse(text, ProcessStatus.parse(text), 0);
        assertThat(sample == null || text.contains(sample.name())).isTrue();
        readOrRefuse(() -> assertThat(Sizes.parse(text)).isNotNegative());
        readOrRefuse(() -> assertThat(Durations.parse(text).isNegative()).isFalse());
        readOrRefuse(() ->
                assertThat(CpuList.parse(CpuList.format(CpuList.parse(text)))).isEqualTo(CpuList.parse(text)));
        readOrRefuse(() -> Json.read(ProcessRow.class, bytes));
    }

    private static void readOrRefuse(Callable<?> read) {
        try {
            read.call();
        } catch (Exception refusal) {
            assertThat(refusal).isInstanceOfAny(IllegalArgumentException.class, IOException.class);
        }
    }
}
