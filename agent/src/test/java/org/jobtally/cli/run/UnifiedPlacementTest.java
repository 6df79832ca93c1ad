package org.jobtally.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnifiedPlacementTest {
    @TempDir
    Path root;

    /** A cgroup with no {@code cgroup.subtree_control} refuses a write to it, as a populated one does. */
    private Path cgroup(String path, String... filesAndContents) throws IOException {
        Path directory = Files.createDirectories(root.resolve(path));
        for (int i = 0; i < filesAndContents.length; i += 2) {
            Files.writeString(directory.resolve(filesAndContents[i]), filesAndContents[i + 1] + "\n");
        }
        return directory;
    }

    @Test
    void aLoginSessionsJobGoesBesideIt() throws IOException {
        Path user = cgroup("user.slice/user-1000.slice", "cgroup.subtree_control", "memory pids", "memory.max", "4096");
        Path session = cgroup(
                "user.slice/user-1000.slice/session-1.scope",
                "memory.max",
                "max",
                "cpu.max",
                "max 100000",
                "cpuset.cpus",
                "");

        assertThat(UnifiedPlacement.parentFor(session, root)).isEqualTo(user);
    }

    @Test
    void theControllerIsSwitchedOnWhereThatIsPossible() throws IOException {
        cgroup("", "cgroup.subtree_control", "");

        assertThat(UnifiedPlacement.parentFor(cgroup("shell"), root)).isEqualTo(root);
        assertThat(root.resolve("cgroup.subtree_control")).hasContent("+memory");
    }

    @ParameterizedTest
    @CsvSource({
        "memory.max,4096",
        "memory.high,4096",
        "memory.swap.max,0",
        "cpu.max,50000 100000",
        "cpuset.cpus,0-3",
        "io.max,8:0 rbps=1"
    })
    void noLimitIsLeftBehind(String file, String limit) throws IOException {
        cgroup("", "cgroup.subtree_control", "memory");
        Path limited = cgroup("limited", file, limit);

        assertThat(UnifiedPlacement.parentFor(limited, root)).isEqualTo(limited);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "system.slice/slurmstepd.scope/job_1/step_0/user/task_0",
                "system.slice/n1_slurmstepd.scope/s8FGH1J2K3M4N5/step_batch/user/task_0",
                "pbs_jobs.service/jobid/12.server",
                "ocs6444-jobs.slice/ocs6444.7.scope",
                "user.slice/imp-shell-0-f2Ab.service",
                "system.slice/docker-0123.scope"
            })
    void noSchedulersJobIsLeft(String path) throws IOException {
        Path own = cgroup(path);
        Files.writeString(own.resolveSibling("cgroup.subtree_control"), "memory");

        assertThat(UnifiedPlacement.parentFor(own, root)).isEqualTo(own);
    }

    @Test
    void theCapOnProcessesComesAlong() throws IOException {
        Path job = cgroup("slice/job", "pids.max", "");

        UnifiedPlacement.carryLimits(cgroup("slice/terminal.scope", "pids.max", "4915"), job);

        assertThat(job.resolve("pids.max")).hasContent("4915");
    }
}
