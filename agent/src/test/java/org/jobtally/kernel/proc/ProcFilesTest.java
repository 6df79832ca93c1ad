package org.jobtally.kernel.proc;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcFilesTest {
    @Test
    void theStatusOfThisProcessAgreesWithTheRuntime() throws IOException {
        ProcessStatus status = ProcFiles.SYSTEM.ownStatus();
        UnixSystem user = new UnixSystem();

        assertThat(status.ppid())
                .isEqualTo(ProcessHandle.current().parent().orElseThrow().pid());
        assertThat(status.uid()).isEqualTo(user.getUid());
        assertThat(status.gids()).contains(user.getGid());
        assertThat(status.allowedCpus().cardinality())
                .isGreaterThanOrEqualTo(Runtime.getRuntime().availableProcessors());
        assertThat(status.isAlive()).isTrue();
        assertThat(status.bytes("VmRSS")).isGreaterThan(1 << 20);
    }

    @Test
    void aZombieIsNotAliveUnlessAThreadRunsOn() {
        String zombie = "Name:\tUid: 7\nState:\tZ (zombie)\nPPid:\t1\nUid:\t5\t6\t6\t6\nThreads:\t";

        ProcessStatus status = ProcessStatus.parse(zombie + "1\n");
        assertThat(status.isAlive()).isFalse();
        assertThat(status.uid()).isEqualTo(5);
        assertThat(status.effectiveUid()).isEqualTo(6);
        assertThat(status.bytes("VmRSS")).isNull();
        assertThat(ProcessStatus.parse(zombie + "2\n").isAlive()).isTrue();
        assertThat(ProcessStatus.parse("")).isNull();
    }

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
