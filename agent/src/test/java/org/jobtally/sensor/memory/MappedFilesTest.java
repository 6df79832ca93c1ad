package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.GIB;
import static org.jobtally.support.Sizes.MIB;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MappedFilesTest {
    @Test
    void aFileThatWasHalfMappedIsAskedAboutAgain(@TempDir Path cgroup) throws Exception {
        Files.writeString(cgroup.resolve("cgroup.procs"), "");
        CompletableFuture<Boolean> grew = new CompletableFuture<>();
        try (KernelLoop loop = KernelLoop.start()) {
            JobReader reader = new JobReader(loop.executor(), Runnable::run);
            MappedFiles files = new MappedFiles(Cgroup.v2(cgroup), reader, () -> grew.complete(true));
            loop.runAndWait(() -> assertThat(files.bytes(120 * MIB, GIB, GIB)).isZero());

            Files.writeString(
                    cgroup.resolve("cgroup.procs"), ProcessHandle.current().pid() + "\n");
            loop.runAndWait(() -> files.bytes(192 * MIB, GIB, GIB));
            grew.get(Shell.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            loop.runAndWait(() -> assertThat(files.bytes(192 * MIB, GIB, GIB)).isPositive());
        }
    }
}
