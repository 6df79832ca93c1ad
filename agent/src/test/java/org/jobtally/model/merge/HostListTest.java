package org.jobtally.model.merge;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostListTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "n1;n1",
                "n[08-10,3],gpu;n08 n09 n10 n3 gpu",
                "r[1-2]n[0-1]x;r1n0x r1n1x r2n0x r2n1x",
                "n[2-1];''",
                "n[1;''",
                "n1,;''",
                "n];''",
                "n[0-999999999];''",
                "n[0-999][0-999];''"
            })
    void expandsAsSlurmDoes(String list, String nodes) {
        assertThat(String.join(" ", HostList.expand(list))).isEqualTo(nodes);
    }
}
