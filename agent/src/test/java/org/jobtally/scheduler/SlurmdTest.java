package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;

class SlurmdTest {
    @Test
    void aUsersProcessThatTookItsPidAndNameIsNotTheDaemon() throws Exception {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "printf slurmd >/proc/self/comm; read line"));
        if (ProcFiles.SYSTEM.ownStatus().uid() == 0) {
            command.addAll(0, List.of("setpriv", "--reuid=61001"));
        }
        Process process = new ProcessBuilder(command).start();
        try {
            int pid = (int) process.pid();
            Shell.await("its name", () -> ProcFiles.SYSTEM.name(pid).equals("slurmd"));

            assertThat(new Slurmd(pid, Path.of("/usr/bin"), null, null).isRunning())
                    .isFalse();
        } finally {
            process.destroyForcibly();
        }
    }
}
