package org.jobtally.collect.naming;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SrunOptionsTest {
    @ParameterizedTest
    @CsvSource({
        "srun --mem 1G solver, true",
        "srun -n 2 --exact --mem=1G solver, true",
        "srun -n2 --mem-per-cpu=1G solver, true",
        "srun --mem-bind=local solver, false",
        "srun solver --mem 1G, false",
        "srun -n 2 solver --mem 1G, false"
    })
    void onlySrunsOwnOptionsCount(String line, boolean asks) {
        assertThat(SrunOptions.askForMemory(List.of(line.split(" ", -1)))).isEqualTo(asks);
    }
}
