package org.jobtally.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlurmTimeTest {
    @ParameterizedTest
    @CsvSource({
        "90, 01:30:00",
        "1:30, 00:01:30",
        "' 1:30:00 ', 01:30:00",
        "48:00:00, 2-00:00:00",
        "2-12, 2-12:00:00",
        "2-12:05, 2-12:05:00",
        "0-1:2:3, 01:02:03",
        "0,",
        "UNLIMITED,"
    })
    void everyFormThatSlurmTakes(String typed, String shown) {
        Long seconds = SlurmTime.parse(typed);
        assertThat(seconds == null ? null : SlurmTime.format(seconds)).isEqualTo(shown);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "2h", "1.5", "1:2:3:4", "-5", "99999999999999999999"})
    void anythingElseIsRefused(String typed) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SlurmTime.parse(typed))
                .withMessageContaining("is not a time limit");
    }
}
