package org.jobtally.kernel.cgroup;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenFilesTest {
    @Test
    void eachReadStartsAgainAndAClosedFileIsLookedUpAnew(@TempDir Path directory) throws IOException {
        try (OpenFiles files = new OpenFiles(directory)) {
            assertThat(files.read("usage").number()).isNull();
            Path file = Files.writeString(directory.resolve("usage"), "100\n");
            assertThat(files.read("usage").number()).isEqualTo(100);
            Files.writeString(file, "7\n");
            assertThat(files.read("usage").number()).isEqualTo(7);

            Files.delete(file);
            files.close();
            assertThat(files.read("usage").number()).isNull();
        }
    }
}
