package org.jobtally.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import jnr.unixsocket.UnixDatagramChannel;
import jnr.unixsocket.UnixSocketAddress;
import org.jobtally.support.Sizes;
import org.jobtally.support.WorkerPool;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each way to install, under a directory of its own, and the unit as far as it can be run without systemd. */
@Tag("servers")
class InstallIT {
    @TempDir
    static Path temp;

    /** Where the deb is installed. */
    private static Path root;

    @BeforeAll
    static void buildPackagesAndInstallTheDeb() throws IOException {
        Needs.root();
        Needs.programs("dpkg", "rpmbuild", "jlink");
        Shell.run("chmod", "755", temp).ok();
        Shell.run(Checkout.ROOT.resolve("packaging/build-packages"), "--output", temp.resolve("packages"))
                .ok();
        root = temp.resolve("deb");
        Files.createDirectories(root.resolve("var/lib/dpkg"));
        dpkg("--install", packageFile(".deb"));
    }

    private static void dpkg(Object action, Object what) {
        Shell.run(
                        "env",
                        "-u",
                        "JOBTALLY_NO_BUILD",
                        "dpkg",
                        "--root",
                        root,
                        "--log",
                        "/dev/null",
                        "--force-depends",
                        "--force-script-chrootless",
                        action,
                        what)
                .ok();
    }

    private static Path packageFile(String ending) throws IOException {
        try (Stream<Path> files = Files.list(temp.resolve("packages"))) {
            return files.filter(file -> file.toString().endsWith(ending))
                    .findFirst()
                    .orElseThrow();
        }
    }

    private static void assertRunsTheMainJob(Object... launcher) {
        Run run = Run.through(List.of(launcher), "--mem", "1G", "--", Checkout.program("workload"), "together", 2, 100)
                .ok();

        assertThat(run.report().get("complete").asBoolean()).isTrue();
        assertThat(run.number("/processes")).isEqualTo(3);
        assertThat(run.number("/memory/peak_bytes")).isBetween(198.0 * Sizes.MIB, 240.0 * Sizes.MIB);
    }

    @Test
    void theDebNeedsNoJavaAndNoTempDirectoryForNativeCode() {
        assertThat(root.resolve("usr/lib/jobtally/jobtally.jsa")).isNotEmptyFile();
        assertRunsTheMainJob("env", "JAVA_HOME=/nonexistent", root.resolve("usr/bin/jobtally"));

        String maps = Shell.run(root.resolve("usr/bin/jobtally"), "run", "sh", "-c", "cat /proc/$PPID/maps")
                .ok()
                .out();
        assertThat(maps.lines().filter(line -> line.matches(".*(libjvm|jffi|netty).*\\.so.*|.*\\.jsa")))
                .hasSizeGreaterThan(3)
                .allMatch(line -> line.contains(root + "/usr/lib/jobtally/"));
    }

    @Test
    void theDebHoldsManPagesAndCompletion() {
        Needs.programs("man");
        Shell.Result page = Shell.run(
                        "env",
                        "MANWIDTH=200",
                        "man",
                        "--warnings",
                        "-l",
                        root.resolve("usr/share/man/man1/jobtally-run.1.gz"))
                .ok();
        Shell.Result words = Shell.run(
                "bash",
                "-c",
                ". \"$0\"; COMP_WORDS=(jobtally run --pro); COMP_CWORD=2; COMP_LINE='jobtally run --pro'; _complete_jobtally; echo $COMPREPLY",
                root.resolve("usr/share/bash-completion/completions/jobtally"));

        assertThat(page.out()).contains("--mem SIZE", "examples/pipeline.sh");
        assertThat(page.err()).isEmpty();
        assertThat(words.out()).isEqualTo("--processes\n");
    }

    @Test
    void anUpgradeKeepsConfigAndState() throws IOException {
        Path config = root.resolve("etc/jobtally/jobtally.toml");
        Files.writeString(config, "# the site's own\n", StandardOpenOption.APPEND);
        Path state = Files.writeString(
                Files.createDirectories(root.resolve("var/lib/jobtally")).resolve("record"), "kept");

        dpkg("--install", packageFile(".deb"));

        assertThat(config).content().endsWith("# the site's own\n");
        assertThat(state).hasContent("kept");
    }

    @Test
    void theTarballRunsWhereItIsUnpacked() throws IOException {
        Path directory = Files.createDirectory(temp.resolve("with space"));
        Shell.run("tar", "-xf", packageFile(".tar.gz"), "-C", directory, "--strip-components=1")
                .ok();

        assertRunsTheMainJob(directory.resolve("jobtally"));
    }

    @Test
    void theRpmRunsAndKeepsASitesFiles() throws IOException {
        Path directory = temp.resolve("rpm");
        Shell.run("rpm", "--root", directory, "--install", "--nodeps", "--noscripts", packageFile(".rpm"))
                .ok();

        assertRunsTheMainJob(directory.resolve("usr/bin/jobtally"));
        assertThat(Shell.run(
                                "rpm",
                                "--root",
                                directory,
                                "-q",
                                "--qf",
                                "[%{FILENAMES} %{FILEFLAGS:fflags}\\n]",
                                "jobtally")
                        .ok()
                        .out())
                .contains("/etc/jobtally/jobtally.toml cn\n", "/etc/jobtally/slurm/epilog cn\n");
    }

    @Test
    void aFreshCloneBuildsItselfOnFirstUse() {
        Needs.that(Files.exists(Checkout.ROOT.resolve(".git")), "a git checkout");
        Path clone = temp.resolve("clone");
        Shell.run("git", "-c", "safe.directory=*", "clone", "--quiet", "--depth=1", "file://" + Checkout.ROOT, clone)
                .ok();

        assertRunsTheMainJob("env", "-u", "JOBTALLY_NO_BUILD", clone.resolve("jobtally"));

        assertThat(Shell.run("git", "-C", clone, "status", "--porcelain").ok().out())
                .isEmpty();
        assertThat(Shell.run("env", "-u", "JOBTALLY_NO_BUILD", clone.resolve("jobtally"), "--version")
                        .ok()
                        .err())
                .isEmpty();
    }

    @Test
    void systemdAcceptsTheUnit() throws IOException {
        Needs.programs("systemd-analyze");
        Path unit = Files.writeString(
                temp.resolve("jobtally.service"), unit().replace("=/usr/bin/", "=" + root + "/usr/bin/"));

        assertThat(Shell.run("systemd-analyze", "verify", "--man=no", unit).ok().err())
                .doesNotContain("jobtally");
    }

    @Test
    void theInstalledAgentAccountsASlurmJobWithJustTheUnitsCapabilities() throws Exception {
        Path hooks = root.resolve("etc/jobtally/slurm");
        try (SlurmLab lab = SlurmLab.start(
                        "Prolog=" + hooks + "/prolog",
                        "Epilog=" + hooks + "/epilog",
                        "TaskProlog=" + hooks + "/task-prolog",
                        "TaskEpilog=" + hooks + "/task-epilog");
                UnixDatagramChannel systemd = UnixDatagramChannel.open()) {
            // A real node needs none of these: they are where the lab differs from one, and the archive.
            Files.writeString(
                    hooks.resolve("hooks.env"),
                    "JOBTALLY_SOCKET=" + lab.socket("n1") + "\nJOBTALLY_DEADLINE=30\n",
                    StandardOpenOption.APPEND);
            Path archive = Files.createDirectory(lab.files().resolve("archive"));
            Path config = Files.writeString(
                    temp.resolve("lab.toml"),
                    String.join(
                            "\n",
                            "node = 'n1'",
                            "listen = '127.0.0.1:0'",
                            "cgroup_root = '" + lab.cgroupRoot("n1") + "'",
                            "socket = '" + lab.socket("n1") + "'",
                            "state_dir = '" + temp.resolve("state") + "'",
                            "archive_dir = '" + archive + "'"));
            systemd.bind(new UnixSocketAddress(temp.resolve("notify").toFile()));
            Path log = temp.resolve("agent.log");
            Process agent = startAsTheUnitWould(config, log);
            try {
                awaitReadiness(systemd, agent, log);

                String job = lab.run(
                        "echo 'import time; held = bytearray(b\"x\") * (200 << 20); time.sleep(3)' >hold.py; /usr/bin/python3 hold.py",
                        "--nodelist=n1",
                        "--mem=1G");

                Object[] report = {root.resolve("usr/bin/jobtally"), "report", job, "--format=json", "--config", config
                };
                JsonNode stored =
                        new ObjectMapper().readTree(Shell.run(report).ok().out());
                assertThat(stored.get("complete").asBoolean()).as("%s", stored).isTrue();
                assertThat(stored.at("/commands/0/command").asText()).isEqualTo("python");
                assertThat(stored.at("/commands/0/scripts/0/script").asText()).isEqualTo("hold.py");
                assertThat(stored.at("/memory/peak_bytes").asLong()).isBetween(200 * Sizes.MIB, 280 * Sizes.MIB);
                assertThat(lab.output(job)).contains("python wasted");
                assertThat(Shell.run("curl", "-qfsS", "--unix-socket", lab.socket("n1"), "http://localhost/metrics")
                                .ok()
                                .out())
                        .contains("jobtally_records_received_total");
                Shell.await(
                        "the archive's copy",
                        () -> !Shell.run("find", archive, "-type", "f", "-uid", SlurmLab.USER)
                                .out()
                                .isEmpty());
            } finally {
                agent.destroy();
                agent.waitFor();
            }
            assertThat(agent.exitValue()).isZero();
            assertThat(log).content().doesNotContainIgnoringCase("denied", "not permitted", "exception");
        }
    }

    private static Process startAsTheUnitWould(Path config, Path log) throws IOException {
        Matcher capabilities =
                Pattern.compile("(?m)^CapabilityBoundingSet=(.*)").matcher(unit());
        assertThat(capabilities.find()).isTrue();
        String bounds =
                "-all" + (" " + capabilities.group(1)).replace(" CAP_", ",+").toLowerCase(Locale.ROOT);
        ProcessBuilder builder = new ProcessBuilder(
                "setpriv",
                "--no-new-privs",
                "--inh-caps=-all",
                "--bounding-set=" + bounds,
                root.resolve("usr/bin/jobtally").toString(),
                "agent");
        builder.environment().put("JOBTALLY_CONFIG", config.toString());
        builder.environment().put("NOTIFY_SOCKET", temp.resolve("notify").toString());
        return builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    }

    private static void awaitReadiness(UnixDatagramChannel systemd, Process agent, Path log) throws Exception {
        ByteBuffer message = ByteBuffer.allocate(1024);
        CompletableFuture<?> received = new WorkerPool("systemd", 1, 1).call(() -> systemd.receive(message));
        Shell.await("the agent's first message", () -> received.isDone() || !agent.isAlive());
        assertThat(new String(message.array(), StandardCharsets.UTF_8))
                .as(Files.readString(log))
                .startsWith("READY=1\n");
    }

    private static String unit() throws IOException {
        return Files.readString(root.resolve("usr/lib/systemd/system/jobtally.service"));
    }
}
