package org.jobtally.support.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.nio.file.Path;

class ConfigFuzzTest {
    @FuzzTest(maxDuration = "3s")
    void anyFileIsReadOrRefusedInOneLine(byte[] file) {
        try {
            Config.parse(file, Path.of("a.toml")).checked(SiteKeys.KEYS);
        } catch (ConfigException e) {
            assertThat(e.getMessage()).startsWith("a.toml").doesNotContain("\n");
        }
    }
}
