package org.jobtally.model.merge;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostListFuzzTest {
    @ValueSource(strings = {"n[08-10,3],gpu", "r[1-2]n[0-1]x"})
    @FuzzTest(maxDuration = "3s")
    void anyTextStaysWithinTheBounds(String text) {
        if (text != null) {
            assertThat(HostList.expand(text))
                    .hasSizeLessThanOrEqualTo(HostList.MAX_NODES)
                    .allMatch(node -> !node.isEmpty() && node.length() <= 64);
        }
    }
}
