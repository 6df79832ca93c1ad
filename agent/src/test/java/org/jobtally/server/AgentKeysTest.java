package org.jobtally.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jobtally.support.Json;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.Key;
import org.jobtally.testing.Checkout;
import org.junit.jupiter.api.Test;

/** Holds the shipped config, which is the reference of the keys, to the code. */
class AgentKeysTest {
    private static final Path SHIPPED = Checkout.ROOT.resolve("deploy/jobtally.toml");

    @Test
    void noTwoPartsShareAKey() {
        assertThat(AgentKeys.ALL).extracting(Key::name).doesNotHaveDuplicates();
    }

    @Test
    void theShippedConfigSetsNothingAndShowsEveryDefault() throws IOException {
        Config shipped = Config.read(SHIPPED);
        Config uncommented = Config.parse(Files.readString(SHIPPED).replaceAll("(?m)^#(?!#)", ""))
                .checked(AgentKeys.ALL);
        for (Key<?> key : AgentKeys.ALL) {
            assertThat(shipped.has(key)).as("%s is set", key.name()).isFalse();
            assertThat(uncommented.has(key))
                    .as("%s is in %s", key.name(), SHIPPED)
                    .isTrue();
            if (key.typedDefault() != null) {
                assertThat(Files.readAllLines(SHIPPED)).contains("#" + key.name() + " = " + toml(key.typedDefault()));
            }
        }
    }

    @Test
    void theShippedConfigGivesEveryKeysMeaning() throws IOException {
        String comments = Files.readString(SHIPPED).replace("\n## ", " ");
        assertThat(AgentKeys.ALL).allSatisfy(key -> assertThat(comments).contains(key.doc()));
    }

    private static String toml(Object value) {
        return new String(Json.toLine(value), StandardCharsets.UTF_8).strip().replace("\",\"", "\", \"");
    }
}
