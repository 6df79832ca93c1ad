package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A script plays scontrol, and notes each call. */
class SlurmControllerTest {
    @TempDir
    Path commands;

    private SlurmController controller(boolean enabled, String script) throws IOException {
        Path scontrol =
                Files.writeString(commands.resolve("scontrol"), "#!/bin/sh\necho $3 >>$0.calls\n" + script + "\n");
        Files.setPosixFilePermissions(scontrol, PosixFilePermissions.fromString("rwx------"));
        Slurmd slurmd = new Slurmd((int) ProcessHandle.current().pid(), commands, null, null);
        return new SlurmController(enabled, () -> Optional.of(slurmd));
    }

    @Test
    void aControllerThatHangsIsAskedOnceForAThousandJobs() throws IOException {
        SlurmController controller = controller(true, "exec /bin/sleep 600");

        assertThat(IntStream.range(0, 1000)
                        .mapToObj(id -> controller.status(Integer.toString(id), false))
                        .toList())
                .extracting(CompletableFuture::join)
                .containsOnly(Optional.empty());
        assertThat(commands.resolve("scontrol.calls")).hasContent("0");
    }

    @Test
    void aJobThatTheControllerHasDroppedIsOver() throws IOException {
        SlurmController controller =
                controller(true, "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1");

        assertThat(controller.status("7", false).join()).contains(JobStatus.PURGED);
    }

    @Test
    void aSiteCanForbidTheQuestions() throws IOException {
        assertThat(controller(false, "").status("7", false).join()).isEmpty();
        assertThat(commands.resolve("scontrol.calls")).doesNotExist();
    }
}
