package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The shipped hooks, with no agent to answer. Whatever is wrong they exit 0, or Slurm would drain the node. */
class HookScriptsIT {
    @TempDir
    Path directory;

    private Path hooks;

    @BeforeEach
    void copyHooks() throws IOException {
        Needs.programs("curl", "timeout");
        hooks = directory.resolve("slurm");
        Shell.run("cp", "-r", Checkout.ROOT.resolve("deploy/slurm"), hooks).ok();
        Files.createDirectory(hooks.resolve("gres.d"));
    }

    /** Runs a hook as Slurm does, with no PATH. A hook that overran its deadline by far fails the test. */
    private Shell.Result run(String hook, String settings) throws IOException {
        Files.writeString(hooks.resolve("hooks.env"), settings + "\n");
        ProcessBuilder builder = new ProcessBuilder(hooks.resolve(hook).toString());
        builder.environment().clear();
        builder.environment()
                .putAll(Map.of(
                        "SLURM_JOB_ID", "7",
                        "JOBTALLY_SOCKET", directory.resolve("socket").toString(),
                        "JOBTALLY_GRES_STATE", directory.resolve("gres").toString()));
        return Shell.run(builder, Duration.ofMinutes(1)).ok();
    }

    private void script(String name, String text) throws IOException {
        Path file = Files.writeString(hooks.resolve(name), "#!/bin/sh\n" + text + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"prolog", "epilog", "task-prolog", "task-epilog"})
    void exitsQuietlyWithTheAgentAbsentOrStalled(String hook) throws IOException {
        Shell.Result quiet = new Shell.Result(0, "", "");
        assertThat(run(hook, "")).isEqualTo(quiet);

        try (ServerSocketChannel stalled = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            stalled.bind(UnixDomainSocketAddress.of(directory.resolve("socket")));
            assertThat(run(hook, "JOBTALLY_DEADLINE=1")).isEqualTo(quiet);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"prolog", "epilog", "task-prolog", "task-epilog"})
    void survivesBrokenSettingsAndMissingPrograms(String hook) throws IOException {
        for (String settings : List.of("if then (", "exit 9", "JOBTALLY_DEADLINE=soon", "PATH=/none")) {
            assertThat(run(hook, settings).out()).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"prolog", "epilog", "task-prolog", "task-epilog"})
    void neverGivesCurlADeadlineThatMeansNone(String hook) throws IOException {
        script("curl", "echo \"$*\" >" + directory + "/call");

        run(hook, "JOBTALLY_DEADLINE=0; PATH=" + hooks);

        assertThat(directory.resolve("call")).content().contains("--max-time 5 ");
    }

    @ParameterizedTest
    @ValueSource(strings = {"task-prolog", "task-epilog"})
    void aTaskHookWithstandsTheJobsLibrariesAndShellOptions(String hook) throws IOException {
        script("curl", "echo \"[$LD_LIBRARY_PATH]\" >" + directory + "/call; exit 7");
        Files.writeString(hooks.resolve("hooks.env"), "PATH=" + hooks + "\n");

        // As on systems whose sh is bash.
        Shell.run(
                        "env",
                        "SHELLOPTS=errexit:nounset",
                        "LD_LIBRARY_PATH=/opt/conda/lib",
                        "bash",
                        "--posix",
                        hooks.resolve(hook))
                .ok();

        assertThat(directory.resolve("call")).hasContent("[]");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "TresPerNode=gres:ime; ime",
                "TresPerNode=gres/gpu:a100:2,gres/ime:1; gpu:a100:2,ime:1",
                "TresPerTask=cpu=2,gres/gpu=1; gpu:1",
                "TresPerNode=gres:$(reboot); ''",
                "Comment=TresPerNode=gres:ime; ''"
            })
    void handsOnTheGresOfOneCallToScontrol(String line, String gres) throws IOException {
        script("scontrol", "echo call >>" + directory + "/calls; echo 'JobId=7 JobName=x'; echo '   " + line + "'");
        script("gres.d/show", "echo \"$1 [$JOBTALLY_GRES]\"");
        String settings = "JOBTALLY_GRES_SOURCE=scontrol; PATH=" + hooks + ":$PATH";

        assertThat(run("prolog", settings).out()).isEqualTo("start [" + gres + "]\n");
        assertThat(run("epilog", settings).out()).isEqualTo("end [" + gres + "]\n");
        assertThat(directory.resolve("calls")).hasContent("call");
    }

    @ParameterizedTest
    @ValueSource(strings = {"prolog", "epilog", "task-prolog", "task-epilog"})
    void runsTheSitesScriptsAsSlurmWouldAlsoOnceThePackageIsGone(String hook) throws IOException {
        script("own", "echo \"export FROM=${0##*/} $JOBTALLY_DEADLINE\"; exit $STATUS");
        Files.createSymbolicLink(
                Files.createDirectory(hooks.resolve(hook + ".d")).resolve("link"), hooks.resolve("own"));
        assertThat(run(hook, "JOBTALLY_DEADLINE=1").out()).isEqualTo("export FROM=own \n");

        Shell.run("rm", hooks.resolve("call-agent"), hooks.resolve("hooks.env")).ok();
        assertThat(Shell.run(hooks.resolve(hook))).isEqualTo(new Shell.Result(0, "export FROM=own \n", ""));
        assertThat(Shell.run("env", "STATUS=3", hooks.resolve(hook)).status()).isEqualTo(3);
    }

    @Test
    void ranksShareTheDeadlineWhereTheLastCannotBeTold() throws IOException {
        script("curl", "echo \"$*\" >" + directory + "/call");

        run("task-epilog", "SLURM_GTIDS=0" + ",1".repeat(127) + "; PATH=" + hooks);

        assertThat(directory.resolve("call")).content().contains("--max-time 0.040 ");
    }

    @Test
    void believesAVariableOnlyWhereTheSiteNamesIt() throws IOException {
        script("gres.d/show", "echo \"[$JOBTALLY_GRES]\"");

        assertThat(run("prolog", "SPANK_GRES=ime").out()).isEmpty();
        assertThat(run("prolog", "SPANK_GRES=ime; JOBTALLY_GRES_SOURCE=SLURM_JOB_GRES")
                        .out())
                .isEqualTo("[]\n");
        assertThat(run("prolog", "SPANK_GRES=ime; JOBTALLY_GRES_SOURCE=SPANK_GRES")
                        .out())
                .isEqualTo("[ime]\n");
    }

    @Test
    void endsAGresScriptThatHangs() throws IOException {
        script("gres.d/hang", "sleep 600; echo woke");

        assertThat(run("epilog", "JOBTALLY_GRES_SOURCE=SPANK_GRES; JOBTALLY_GRES_DEADLINE=1")
                        .out())
                .isEmpty();
    }
}
