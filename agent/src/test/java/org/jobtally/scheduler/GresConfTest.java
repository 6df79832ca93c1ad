package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jobtally.model.GpuNumbering;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GresConfTest {
    /** By bus the minors are 2, 0, 3 and 1. Each row has the driver's indexes of Slurm's GPUs 0 to 3. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Name=gpu Type=a100 File=/dev/nvidia[0-3]                                    | 1 3 0 2
            name=gpu file=/dev/nvidia3,/dev/nvidia0;Name=shard Count=8 File=/dev/nvidia1 | 2 1 -1 -1
            AutoDetect=nvml                                                             | 0 1 2 3
            AutoDetect=nvml;Name=gpu File=/dev/nvidia[1-2]                              | 0 3 -1 -1
            AutoDetect=nvidia;Name=gpu File=/dev/nvidia[2-3,0-1]                        | 1 3 0 2
            AutoDetect=nvml;NodeName=n[1-2] AutoDetect=off Name=gpu File=/dev/nvidia[0-3] | 1 3 0 2
            NodeName=n3 AutoDetect=nvml;NodeName=n1 Name=gpu File=/dev/nvidia2 # one    | 0 -1 -1 -1
            Name=gpu MultipleFiles=/dev/nvidia0,/dev/nvidia-caps/nvidia-cap21           | -1 -1 -1 -1
            Name=gpu Count=4                                                            | -1 -1 -1 -1
            """)
    void slurmsIndexesBecomeTheDrivers(String lines, String expected, @TempDir Path directory) throws IOException {
        GpuNumbering numbering =
                GresConf.read(Files.writeString(directory.resolve("gres.conf"), lines.replace(';', '\n')), "n1");

        assertThat(Stream.of(0, 1, 2, 3).map(index -> "" + numbering.driverIndex(index, List.of(2, 0, 3, 1))))
                .containsExactly(expected.split(" "));
    }

    @Test
    void withNoFileAnIndexCountsWhereBothOrdersAgree() {
        assertThat(GresConf.read(Path.of("/nonexistent/gres.conf"), "n1").driverIndex(1, List.of(0, 1)))
                .isEqualTo(1);
    }
}
