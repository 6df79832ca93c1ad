package org.jobtally.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.support.Json;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.Key;
import org.jobtally.testing.Checkout;
import org.junit.jupiter.api.Test;

/** Holds the shipped config and the manual to the keys. */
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
    void theManualHasEveryKeyWithItsDefaultAndNoOther() throws IOException {
        List<String> rows = Files.readAllLines(Checkout.ROOT.resolve("docs/configuration.md")).stream()
                .filter(line -> line.startsWith("| `"))
                .toList();
        assertThat(rows)
                .containsExactlyInAnyOrderElementsOf(AgentKeys.ALL.stream()
                        .map(key -> "| `" + key.name() + "` | "
                                + (key.typedDefault() == null ? "" : "`" + toml(key.typedDefault()) + "` ") + "| "
                                + key.doc() + " |")
                        .toList());
    }

    private static String toml(Object value) {
        return new String(Json.toLine(value), StandardCharsets.UTF_8).strip().replace("\",\"", "\", \"");
    }
}
