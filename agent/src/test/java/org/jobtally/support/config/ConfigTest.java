package org.jobtally.support.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigTest {
    private static final Key<Long> SIZE = Key.size("store.max_size", "2G", "");
    private static final Key<Duration> AGE = Key.duration("store.max_age", "30d", "");
    private static final Key<Integer> COUNT = Key.integer("store.copies", 1, 1, 3, "");
    private static final Key<List<String>> LIST = Key.textList("naming.launchers", List.of("sh"), "");
    private static final List<Key<?>> KEYS = Stream.concat(
                    SiteKeys.KEYS.stream(), Stream.<Key<?>>of(SIZE, AGE, COUNT, LIST))
            .toList();
    private static final String FILE = """
            node = "n1"
            collect = false
            [store]
            max_size = "1.5G"
            max_age = "12h"
            """;

    @Test
    void anEmptyConfigGivesTheDefaults() {
        Config config = Config.parse("# nothing\n\n").checked(KEYS);
        assertThat(config.get(SIZE)).isEqualTo(2L << 30);
        assertThat(config.get(SiteKeys.LISTEN)).contains(new ListenAddress("127.0.0.1", 9877));
        assertThat(config.get(SiteKeys.ARCHIVE_DIR)).isEmpty();
        assertThat(config.get(LIST)).containsExactly("sh");
    }

    @Test
    void aFileMeansTheSameHoweverItWasSaved() {
        List<byte[]> variants = List.of(
                saved(FILE, StandardCharsets.UTF_8),
                saved("\ufeff" + FILE.replace("\n", "\r\n"), StandardCharsets.UTF_8),
                saved(FILE.replace("\n", "\r"), StandardCharsets.UTF_8),
                saved(FILE.strip(), StandardCharsets.UTF_8),
                saved(FILE.replace("\n", " \t\n  ").replace("\"n1\"", "' n1 '"), StandardCharsets.UTF_8),
                saved(FILE.replace("[store]", "[Store]").replace("max_size", "MAX-SIZE"), StandardCharsets.UTF_8),
                saved(FILE.replace("1.5G", "1.5 gb").replace("false", "\"No\""), StandardCharsets.UTF_8),
                saved(FILE.replace("\"1.5G\"", "'1536M'"), StandardCharsets.UTF_8));
        for (byte[] variant : variants) {
            Config config = Config.parse(variant, Path.of("a.toml")).checked(KEYS);
            assertThat(List.<Object>of(
                            SiteKeys.node(config), config.get(SiteKeys.COLLECT), config.get(SIZE), config.get(AGE)))
                    .containsExactly("n1", false, 3L << 29, Duration.ofHours(12));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ~stat_dir = "/a"               | 2: unknown key stat_dir; the nearest is state_dir
            [store]~max_sise = "1G"        | 2: unknown key store.max_sise; the nearest is store.max_size
            max_age = "1d"                 | 1: unknown key max_age; the nearest is store.max_age
            [store]~node = "n1"            | 2: unknown key store.node; the nearest is node, which belongs above the first [table]
            [store]~max_age = "soon"       | 2: store.max_age: 'soon' is not a duration
            [store]~copies = 4             | 2: store.copies: must be a whole number from 1 to 3
            collect = True                 | 1: collect: write true or false in lower case
            node = n1                      | 1: node: put the value in straight double quotes
            node = “n1”                    | 1: node: put the value in straight double quotes
            node = "../n1"                 | 1: node: must be up to 64 letters
            node = "a"~NODE = "b"          | 2: node: is already set at jobtally.toml:1
            node = "a"~node = "b"          | 2: node: node previously defined
            [node]~name = "b"              | 1: node: must be text in quotes
            listen = "9877"                | 1: listen: must be HOST:PORT
            listen = "a:65536"             | 1: listen: must be HOST:PORT
            state_dir = ""                 | 1: state_dir: must be a path
            naming.launchers = "sh"        | 1: naming.launchers: must be a list
            [store                         | 1: not valid TOML
            """)
    void aMistakeIsNamedWithItsFileLineAndKey(String toml, String message) {
        assertThatThrownBy(() -> Config.parse(toml.replace('~', '\n')).checked(KEYS))
                .isInstanceOf(ConfigException.class)
                .hasMessageStartingWith("jobtally.toml:" + message);
    }

    @Test
    void aSyntaxErrorRepeatsNoValue() {
        assertThatThrownBy(() -> Config.parse("clickhouse_url = \"http://db\" hunter2"))
                .hasMessageContaining("clickhouse_url")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aFileThatIsNoConfigIsRefused(@TempDir Path directory) {
        assertThatThrownBy(() -> Config.read(directory.resolve("absent"))).hasMessageEndingWith("no such config file");
        assertThatThrownBy(() -> Config.read(directory)).hasMessageContaining("cannot be read");
        assertThatThrownBy(() -> Config.read(Path.of("/dev/zero"))).hasMessageContaining("256 KiB");
        assertThatThrownBy(() -> Config.parse(saved("# \u00e9", StandardCharsets.ISO_8859_1), directory))
                .hasMessageEndingWith("save it as UTF-8");
        assertThatThrownBy(() -> Config.parse(saved(FILE, StandardCharsets.UTF_16), directory))
                .hasMessageEndingWith("save it as UTF-8");
        assertThatThrownBy(() -> Config.parse("a = " + "[".repeat(20) + "]".repeat(20)))
                .hasMessageContaining("nested too deeply");
    }

    @Test
    void aFlagWinsAndIsNamedInItsError() {
        Config config = Config.parse(FILE).with(SiteKeys.NODE, "n2").with(SiteKeys.COLLECT, null);
        assertThat(SiteKeys.node(config)).isEqualTo("n2");
        assertThat(config.get(SiteKeys.COLLECT)).isFalse();
        assertThat(config.with(SiteKeys.LISTEN, "[::1]:1").get(SiteKeys.LISTEN)).contains(new ListenAddress("::1", 1));
        assertThat(config.with(SiteKeys.LISTEN, "off").get(SiteKeys.LISTEN)).isEmpty();
        assertThatThrownBy(() -> config.with(SiteKeys.LISTEN, "x").checked(KEYS))
                .hasMessageStartingWith("--listen: must be HOST:PORT");
    }

    @Test
    void aRelativePathCountsFromTheFile(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("a.toml"), "state_dir = \"state\"");
        assertThat(Config.site(file).get(SiteKeys.STATE_DIR)).isEqualTo(directory.resolve("state"));
    }

    private static byte[] saved(String text, Charset charset) {
        return text.getBytes(charset);
    }
}
