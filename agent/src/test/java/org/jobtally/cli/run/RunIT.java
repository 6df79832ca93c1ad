package org.jobtally.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.kernel.cgroup.Membership;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code run} as root, through the launcher. */
class RunIT {
    private static final String NOBODY = "65534";

    @TempDir
    Path temp;

    @BeforeAll
    static void needsRoot() {
        Needs.root();
    }

    /** Runs a bash script in the temp directory, in which {@code $0} is the launcher. */
    private Shell.Result bash(String script) {
        return Shell.run(
                new ProcessBuilder("bash", "-c", script, Checkout.LAUNCHER.toString()).directory(temp.toFile()),
                Shell.TIMEOUT);
    }

    @Test
    void theExampleIsReportedWithItsWorkersFirstAndItsSpikeSeen() {
        Needs.programs("python3");
        Run run = Run.of("--mem", "8G", "--cpus", 2, "--", Checkout.ROOT.resolve("examples/pipeline.sh"))
                .ok();

        assertThat(run.report().get("complete").asBoolean()).isTrue();
        assertThat(run.report().at("/commands/0/command").asText()).isEqualTo("python");
        assertThat(run.command("sort").get("processes").asInt()).isGreaterThanOrEqualTo(201);
        assertThat(run.command("dd").get("peak_rss_bytes").asLong()).isBetween(595 * Sizes.MIB, 610 * Sizes.MIB);
        assertThat(run.number("/memory/peak_bytes")).isBetween(1024.0 * Sizes.MIB, 1400.0 * Sizes.MIB);
        // Where python3 is a slow wrapper, such as pyenv's, each worker has a row for that too.
        assertThat(run.processes().stream().map(row -> row.get("pid")).distinct())
                .hasSize((int) run.number("/processes"));
    }

    @Test
    void theJobHoldsTheCommandAndNoProcessOfOurs() {
        Run run = Run.of("--", "false");

        assertThat(run.result()).isEqualTo(new Shell.Result(1, "", ""));
        assertThat(run.report().get("outcome").asText()).isEqualTo("failed");
        assertThat(run.processes()).hasSize(1);
        assertThat(run.processes().get(0).get("command").asText()).isEqualTo("false");
        assertThat(run.processes().get(0).get("exit_code").asInt()).isEqualTo(1);
    }

    @Test
    void streamsAndOpenDescriptorsAreTheCommandsOwn() {
        Shell.Result result = bash("""
                echo in | "$0" run --mem 1G sh -c 'cat; cat <&7; echo err >&2; ls /proc/$$/fd; exit 42' 7<<<seven
                """);

        assertThat(result.status()).isEqualTo(42);
        assertThat(result.out()).isEqualTo("in\nseven\n0\n1\n2\n7\n");
        assertThat(result.err()).startsWith("err\n").contains("1 GiB").doesNotContain("\u001b");
    }

    @Test
    void argumentsEnvironmentAndLimitsArriveByteForByte() {
        Shell.Result result = bash("""
                cat >'show=me' <<'END'
                #!/bin/sh
                cat /proc/$$/cmdline /proc/$$/environ; ulimit -n; umask
                END
                chmod +x show=me
                ulimit -Sn 900; umask 027
                big=$(head -c 120000 /dev/zero | tr '\\0' x)
                given=(env -i Z=last JOBTALLY_NO_BUILD=1 LC_ALL=C "PATH=$PATH" $'BYTES=\\xff\\xc3\\n' 'BASH_FUNC_module%%=() { :; }' a.b= "BIG=$big"
                  _JAVA_OPTIONS=-Xnonsense MALLOC_ARENA_MAX=9 'IFS=:' '-u=${Z}')
                words=(./show=me '' $'\\xff\\xfe' $'caf\\xc3\\xa9' '*' @file --help -- 'a  b')
                "${given[@]}" nice -n0 "${words[@]}" >direct
                "${given[@]}" "$0" run --output $'report\\xff' -- "${words[@]}" >through
                cmp direct through && test -s $'report\\xff' && rm report*
                """);

        assertThat(result).isEqualTo(new Shell.Result(0, "", ""));
    }

    @Test
    void aPathThatLacksOurOwnToolsDoesNoHarm() {
        assertThat(bash("env -i JOBTALLY_NO_BUILD=1 \"JAVA_HOME=" + System.getProperty("java.home")
                        + "\" PATH=/nonexistent \"$0\" run --output report /usr/bin/printenv PATH"))
                .isEqualTo(new Shell.Result(0, "/nonexistent\n", ""));
    }

    @Test
    void eachSignalReachesTheCommandOnce() throws IOException {
        Needs.programs("python3");
        Files.writeString(temp.resolve("count.py"), """
                import signal, sys
                wanted = {signal.SIGINT, signal.SIGTERM, signal.SIGUSR2, signal.SIGQUIT}
                signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
                print("ready", flush=True)
                while True:
                    number = signal.sigwait(wanted)
                    print(number.name, flush=True)
                    if number == signal.SIGTERM:
                        sys.exit(3)
                """);
        Files.writeString(temp.resolve("send.py"), """
                import os, signal, subprocess, sys, time
                signal.signal(signal.SIGINT, signal.default_int_handler)
                run = subprocess.Popen([sys.argv[1], "run", sys.executable, "count.py"],
                                       stdout=subprocess.PIPE, text=True, start_new_session=True)
                run.stdout.readline()
                for send, number in [(os.killpg, signal.SIGINT), (os.kill, signal.SIGUSR2), (os.kill, signal.SIGINT),
                                     (os.killpg, signal.SIGQUIT), (os.kill, signal.SIGTERM)]:
                    send(run.pid, number)
                    print(run.stdout.readline().strip())
                    time.sleep(0.3)
                print(run.stdout.read(), run.wait(), sep="")
                """);

        Shell.Result result = bash("python3 send.py \"$0\"").ok();

        assertThat(result.out().lines()).containsExactly("SIGINT", "SIGUSR2", "SIGINT", "SIGQUIT", "SIGTERM", "3");
    }

    @Test
    void ctrlCOnATerminalEndsTheCommandThenReportsThenEndsRunByTheSameSignal() throws IOException {
        Needs.programs("python3");
        Files.writeString(temp.resolve("press.py"), """
                import os, pty, signal, sys
                pid, terminal = pty.fork()
                if pid == 0:
                    signal.signal(signal.SIGINT, signal.SIG_DFL)
                    os.execv(sys.argv[1], [sys.argv[1], "run", "--format", "json", "sh", "-c", "echo ready; exec sleep 100"])
                seen = os.read(terminal, 100)
                os.write(terminal, b"\\x03")
                try:
                    while True:
                        seen += os.read(terminal, 4096)
                except OSError:
                    print(seen.decode(), "signal", os.WTERMSIG(os.waitpid(pid, 0)[1]))
                """);

        assertThat(bash("python3 press.py \"$0\"").ok().out())
                .contains("\"killed\"")
                .endsWith("signal 2\n");
    }

    @Test
    void theCgroupIsBeneathOursAndGoesEvenIfAProcessOutlivesTheCommand() throws IOException {
        Cgroup own = CgroupMounts.under(CgroupMounts.DEFAULT_ROOT)
                .cgroupOf(ProcessHandle.current().pid());
        Needs.that(own != null && !own.isV2() && own.directory("memory") != null, "cgroup v1");

        Run run = Run.of("sh", "-c", "sleep 100 & echo $!; grep :memory: /proc/self/cgroup")
                .ok();

        List<String> lines = run.result().out().lines().toList();
        ProcessHandle survivor = ProcessHandle.of(Long.parseLong(lines.get(0))).orElseThrow();
        try {
            Path job = Path.of(Membership.parse(lines.get(1)).v1Paths().get("memory"));
            Membership ours = Membership.of(ProcessHandle.current().pid());
            assertThat(job.getParent()).hasToString(ours.v1Paths().get("memory"));
            assertThat(own.child(job.getFileName().toString()).exists()).isFalse();
            assertThat(Membership.of(survivor.pid())).isEqualTo(ours);
            JsonNode row = run.processes().stream()
                    .filter(process -> process.get("pid").asLong() == survivor.pid())
                    .findFirst()
                    .orElseThrow();
            assertThat(row.get("exit_code").isNull()).isTrue();
        } finally {
            survivor.destroy();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"hold 200 0.1", "exec 200"})
    void withNoCgroupThePeakComesFromTheProcesses(String work) {
        Run run = Run.through(
                        List.of(
                                "unshare",
                                "-m",
                                "sh",
                                "-c",
                                "mount -t tmpfs none /sys/fs/cgroup && exec \"$@\"",
                                "-",
                                Checkout.LAUNCHER),
                        "sh",
                        "-c",
                        "exec $0 " + work,
                        Checkout.program("workload"))
                .ok();

        assertThat(run.number("/memory/peak_bytes")).isBetween(199.0 * Sizes.MIB, 210.0 * Sizes.MIB);
        assertThat(run.report().at("/memory/cgroup_peak_bytes").isNull()).isTrue();
        assertThat(run.report().at("/nodes/0/memory/peak_source").asText()).isEqualTo("processes");
    }

    @Test
    void underSudoTheCommandAndItsFilesAreTheInvokers() throws IOException {
        Shell.Result result = bash("""
                chmod 777 .; umask 022; echo kept >roots; chmod 664 roots
                export SUDO_UID=65534 SUDO_GID=65534 HOME=/root
                "$0" run --output report --processes rows -- sh -c 'id -ru; id -u; id -G; echo $HOME$SUDO_UID; grep CapPrm /proc/$$/status'
                stat -c %u report rows
                "$0" run --output roots -- touch ran
                """);

        String home = Shell.run("getent", "passwd", NOBODY).out().split(":", -1)[5];
        assertThat(result.out().lines())
                .containsExactly(NOBODY, NOBODY, NOBODY, home, "CapPrm:\t0000000000000000", NOBODY, NOBODY);
        assertThat(result.err()).isEqualTo("jobtally: cannot write roots: Permission denied\n");
        assertThat(result.status()).isEqualTo(1);
        assertThat(temp.resolve("roots")).hasContent("kept");
        assertThat(temp.resolve("ran")).doesNotExist();
    }

    @Test
    void withoutRootItSamplesAndSaysHowToDoBetter() throws IOException {
        Path workload = Files.copy(Checkout.program("workload"), temp.resolve("workload"));
        String script = "$0 hold 200 4; $0 spike 400 1 0; $0 burn 0.3";

        Run run = Run.through(
                        Run.asUser(65534, temp),
                        "--socket",
                        "/nonexistent",
                        "--mem",
                        "4G",
                        "sh",
                        "-c",
                        script,
                        workload)
                .ok();

        assertThat(run.report().get("complete").asBoolean()).isFalse();
        assertThat(run.report().get("incomplete_reasons").toString()).contains("sudo");
        assertThat(run.report().get("processes").isNull()).isTrue();
        assertThat(run.report().at("/advice/mem").isNull()).isTrue();
        assertThat(run.number("/cpu/seconds")).isGreaterThan(0.3);
        assertThat(run.number("/memory/peak_bytes")).isGreaterThan(395.0 * Sizes.MIB);
        assertThat(run.command("workload").get("peak_rss_bytes").asLong()).isGreaterThan(195 * Sizes.MIB);
    }

    @ParameterizedTest
    @CsvSource({"/dev/stderr, 2", "/dev/stdout, 1", "/dev/fd/7, 7", "log, 2"})
    void aLogThatTheCallerOpenedIsAddedTo(String output, int fd) {
        bash("echo earlier >log; \"$0\" run --output %s sh -c 'echo during >&%d' %d>>log".formatted(output, fd, fd))
                .ok();

        assertThat(temp.resolve("log"))
                .content()
                .startsWith("earlier\nduring\n")
                .contains("completed");
    }

    @Test
    void aDescriptorThatIsNotOpenForWritingIsRefused() {
        Shell.Result result = bash("echo kept >input; \"$0\" run --output /dev/fd/7 true 7<input");

        assertThat(result.err()).isEqualTo("jobtally: cannot write /dev/fd/7: it is not open for writing\n");
        assertThat(temp.resolve("input")).hasContent("kept");
    }

    @ParameterizedTest
    @CsvSource({"absent/rows, No such file", "./report, the same file"})
    void aBadSecondPathLeavesTheFirstFileAsItWas(String processes, String cause) {
        Shell.Result result = bash("echo kept >report; \"$0\" run --output report --processes " + processes + " true");

        assertThat(result.err()).contains(cause);
        assertThat(temp.resolve("report")).hasContent("kept");
    }

    @Test
    void anOlderAndLongerReportIsReplaced() {
        bash("seq 99999 >report; \"$0\" run --output report true").ok();

        assertThat(temp.resolve("report")).content().contains("completed").doesNotContain("99998");
    }

    /** An agent that never answers holds {@code run} between starting the command's process and releasing it. */
    @Test
    void aRunThatIsKilledAsItStartsLeavesNothingBehind() throws IOException {
        Needs.programs("python3");
        Files.writeString(temp.resolve("kill.py"), """
                import select, socket, subprocess, sys
                agent = socket.socket(socket.AF_UNIX)
                agent.bind("agent")
                agent.listen()
                run = subprocess.Popen(["setpriv", "--bounding-set=-net_admin", sys.argv[1], "run", "--socket", "agent",
                                        "touch", "ran"], stdout=subprocess.PIPE)
                asking = agent.accept()
                children = subprocess.run(["pgrep", "-P", str(run.pid)], capture_output=True).stdout.split()
                run.kill()
                if select.select([run.stdout], [], [], 20)[0]:
                    print("closed")
                else:
                    for child in children:
                        subprocess.run(["kill", "-9", child])
                """);

        assertThat(bash("python3 kill.py \"$0\"").ok().out()).isEqualTo("closed\n");
        assertThat(temp.resolve("ran")).doesNotExist();
    }

    @Test
    void aCallerMayHaveEveryLowDescriptorOpen() {
        Shell.Result result = bash("""
                exec 3<&0 4<&0 5<&0 6<&0 7<&0 8<&0 9<&0
                "$0" run --output /dev/null sh -c 'ls /proc/$$/fd'
                """);

        assertThat(result.ok().out().lines()).containsExactly("0", "1", "2", "3", "4", "5", "6", "7", "8", "9");
    }

    @Test
    void aReportThatCannotBeWrittenFailsTheRun() {
        assertThat(bash("\"$0\" run --output /dev/full true"))
                .isEqualTo(new Shell.Result(1, "", "jobtally: cannot write /dev/full: No space left on device\n"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--mem 8X -- true | 2 | --mem",
                "--cpus 0 -- true | 2 | --cpus",
                "--memory 8G -- true | 2 | unknown option '--memory'",
                "--mem 8G | 2 | needs a command",
                "-- no-such-program | 127 | no-such-program: command not found",
                "-- /etc/passwd | 126 | is not executable"
            })
    void badInputGetsOneLine(String arguments, int status, String cause) {
        Shell.Result result = bash("\"$0\" run " + arguments);

        assertThat(result.status()).isEqualTo(status);
        assertThat(result.err()).startsWith("jobtally: ").contains(cause).hasLineCount(1);
    }
}
