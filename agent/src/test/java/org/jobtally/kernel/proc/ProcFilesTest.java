package org.jobtally.kernel.proc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcFilesTest {
    @Test
    void aProcessWhoseLeaderHasExitedIsNamedByAThread(@TempDir Path root) throws IOException {
        ProcFiles proc = new ProcFiles(root);
        assertThat(proc.executableName(7)).isNull();

        Files.createDirectories(root.resolve("7/task/7"));
        assertThat(proc.executableName(7)).isNull();

        Path thread = Files.createDirectories(root.resolve("7/task/8"));
        Files.createSymbolicLink(thread.resolve("exe"), Path.of("/opt/solver (deleted)"));
        assertThat(proc.executableName(7)).isEqualTo("solver");
    }
}
