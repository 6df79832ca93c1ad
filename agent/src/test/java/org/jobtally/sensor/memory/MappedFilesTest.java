package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jobtally.kernel.cgroup.Cgroup;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MappedFilesTest {
    @Test
    void aFileThatWasHalfMappedIsAskedAboutAgain(@TempDir Path cgroup) throws IOException {
        MappedFiles files = new MappedFiles(Cgroup.v2(cgroup));
        assertThat(files.bytes(120 * MIB, GIB, GIB)).isZero();

        Files.writeString(
                cgroup.resolve("cgroup.procs"), ProcessHandle.current().pid() + "\n");
        assertThat(files.bytes(192 * MIB, GIB, GIB)).isPositive();
    }
}
