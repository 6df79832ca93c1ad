package org.jobtally.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {
    @ParameterizedTest
    @CsvSource({
        "8G, 8192",
        "8000M, 8000",
        "8000, 8000",
        "8gb, 8192",
        "1.5G, 1536",
        "2 GiB, 2048",
        "1024k, 1",
        "1T, 1048576"
    })
    void sizesAreReadAsSlurmTakesThem(String typed, long mebibytes) {
        assertThat(Sizes.parse(typed)).isEqualTo(mebibytes * Sizes.MIB);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "G", "-1G", "8X", "1,5G", "1e3", "8GG", "99999999999999999999P"})
    void aBadSizeIsQuotedBack(String typed) {
        assertThatThrownBy(() -> Sizes.parse(typed)).hasMessageStartingWith("'" + typed + "' is ");
    }

    @ParameterizedTest
    @CsvSource({
        "0, 0 MiB",
        "4096, <0.1 MiB",
        "1572864, 1.5 MiB",
        "284164096, 271 MiB",
        "1073741000, 1 GiB",
        "7408818585, 6.9 GiB"
    })
    void sizesPrintInMibOrGib(long bytes, String printed) {
        assertThat(Sizes.format(bytes)).isEqualTo(printed);
    }

    @ParameterizedTest
    @CsvSource({"250ms, 250 ms", "11.2s, 11.2 s", "58 min, 58 min", "10H, 10 h", "2w, 14 days"})
    void durationsAreReadAndPrinted(String typed, String printed) {
        assertThat(Durations.format(Durations.parse(typed).toMillis() / 1e3)).isEqualTo(printed);
    }

    @Test
    void cpuListsAreNormalisedOrRefused() {
        assertThat(CpuList.format(CpuList.parse("8,0-2,3\n"))).isEqualTo("0-3,8");
        assertThatThrownBy(() -> CpuList.parse("3-1")).hasMessageContaining("not a CPU list");
    }

    @Test
    void controlCharactersBecomeVisibleAndLettersStay() {
        assertThat(SafeText.forTerminal("é\033[2J\n" + Character.toString(0x202e)))
                .isEqualTo("é\\x1b[2J\\x0a\\u{202e}");
    }
}
