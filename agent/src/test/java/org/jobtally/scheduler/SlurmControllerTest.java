package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jobtally.scheduler.SlurmVariables.ArrayClaim;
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
        return new SlurmController(enabled, Duration.ofSeconds(3), () -> Optional.of(slurmd));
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
    void anArrayIsCheckedOnceAndAJobThatMayHaveInheritedItsIdsIsToo() throws IOException {
        SlurmController controller = controller(true, """
                [ $3 -lt 900 ] && array='ArrayJobId=7 ArrayTaskId=1 '
                printf 'JobId=%s %sJobName=x\\n   UserId=a(1)\\n   JobState=RUNNING\\n   Command=x\\n' $3 "$array"
                """);

        IntStream.range(100, 300)
                .mapToObj(id -> controller.checkArray("" + id, new ArrayClaim("7", "" + id, "from login")))
                .toList()
                .forEach(CompletableFuture::join);
        controller.checkArray("900", new ArrayClaim("7", "1", "from a node")).join();
        controller.checkArray("901", new ArrayClaim("7", "2", "from a node")).join();
        controller.checkArray("902", new ArrayClaim("7", "100", "from login")).join();

        assertThat(commands.resolve("scontrol.calls")).hasContent("100\n900\n901\n902");
    }

    @Test
    void aSignalledJobIsAskedAboutAlsoJustAfterAFailure() throws IOException {
        SlurmController controller = controller(true, "exit 1");
        controller.status("1", false).join();
        controller.status("2", false).join();
        controller.ending("3", false).join();

        assertThat(commands.resolve("scontrol.calls")).hasContent("1\n3");
    }

    @Test
    void aSiteCanForbidTheQuestions() throws IOException {
        assertThat(controller(false, "").status("7", false).join()).isEmpty();
        assertThat(commands.resolve("scontrol.calls")).doesNotExist();
    }
}
