package org.jobtally.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import jnr.unixsocket.UnixDatagramChannel;
import jnr.unixsocket.UnixSocketAddress;
import org.jobtally.support.Sizes;
import org.jobtally.support.WorkerPool;
import org.jobtally.testing.BootsGuests;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each way to install, under a directory of its own, and the deb on an emulated node. */
@BootsGuests
class InstallIT {
    private static final Path OLD_SYSTEM = Checkout.LAB.resolve("old-system-lab");
    private static final List<String> HOOKS = List.of("prolog", "epilog", "task-prolog", "task-epilog");

    @TempDir
    static Path temp;

    /** Where the deb is installed. */
    private static Path root;

    @BeforeAll
    static void buildPackagesAndInstallTheDeb() throws IOException {
        Needs.root();
        Needs.programs("dpkg", "rpmbuild", "micromamba");
        Shell.run("chmod", "755", temp).ok();
        Shell.run(
                        Checkout.ROOT.resolve("packaging/build-packages"),
                        "--output",
                        temp.resolve("packages"),
                        "--jdk",
                        Shell.run(OLD_SYSTEM, "--jdk").ok().out().strip())
                .ok();
        root = temp.resolve("deb");
        dpkg(root, "--install", packageFile(".deb"));
    }

    private static void dpkg(Path root, Object action, Object what) throws IOException {
        Files.createDirectories(root.resolve("var/lib/dpkg"));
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

        dpkg(root, "--install", packageFile(".deb"));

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
    void theTarballRunsTheMainJobAgainstGlibc228() throws IOException {
        Path directory = Files.createDirectory(temp.resolve("old"));
        Shell.run("tar", "-xf", packageFile(".tar.gz"), "-C", directory, "--strip-components=1")
                .ok();
        Path workload = directory.resolve("workload");
        Shell.run("cc", "-static", "-O2", "-pthread", "-o", workload, Checkout.LAB.resolve("workload.c"))
                .ok();

        Shell.Result result = Shell.run(
                        OLD_SYSTEM,
                        directory,
                        directory.resolve("jobtally"),
                        "run",
                        "--mem=1G",
                        "--format=json",
                        "sh",
                        "-c",
                        workload + " together 2 100; cat /proc/$PPID/maps")
                .ok();

        JsonNode report = new ObjectMapper().readTree(result.err());
        assertThat(result.out()).contains("/libc-2.28.so", "/libstdc++.so.6.0.25", "/libjvm.so");
        assertThat(report.get("complete").asBoolean()).isTrue();
        assertThat(report.at("/memory/peak_bytes").asLong()).isBetween(198 * Sizes.MIB, 240 * Sizes.MIB);
    }

    @Test
    void theBuildRefusesABinaryThatNeedsANewerGlibc() {
        Shell.Result result = Shell.run(
                Checkout.ROOT.resolve("packaging/build-packages"),
                "--output",
                temp.resolve("refused"),
                "--jdk",
                Shell.run(OLD_SYSTEM, "--jdk").ok().out().strip(),
                "--glibc",
                "2.12",
                "tar");

        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("a binary needs GLIBC_2.1");
        assertThat(temp.resolve("refused")).isEmptyDirectory();
    }

    @Test
    void noStepFromTheFirstReleasesDebToAPurgeTakesAHookAway() throws Exception {
        Path first = firstReleasesHooks("first-deb");
        Path control = Files.createDirectory(first.resolve("DEBIAN"));
        Files.writeString(
                control.resolve("control"),
                "Package: jobtally\nVersion: 0.0.1\nArchitecture: all\nMaintainer: none\nDescription: none\n");
        Files.write(
                control.resolve("conffiles"),
                HOOKS.stream().map(hook -> "/etc/jobtally/slurm/" + hook).toList());
        Shell.run("dpkg-deb", "--build", first, temp.resolve("first.deb")).ok();
        Path node = temp.resolve("purged");
        dpkg(node, "--install", temp.resolve("first.deb"));

        assertHooksOutlive(node, () -> {
            dpkg(node, "--install", packageFile(".deb"));
            assertThat(node.resolve("etc/jobtally/slurm/task-epilog"))
                    .hasSameTextualContentAs(Checkout.ROOT.resolve("deploy/slurm/task-epilog"));
            assertThat(node.resolve("etc/jobtally/slurm/prolog")).content().contains("the site's edit");
            dpkg(node, "--purge", "jobtally");
            dpkg(node, "--install", packageFile(".deb"));
            dpkg(node, "--purge", "jobtally");
            return null;
        });
    }

    @Test
    void noStepFromTheFirstReleasesRpmToAnErasureTakesAHookAway() throws Exception {
        Path spec = Files.writeString(temp.resolve("first.spec"), """
                Name: jobtally
                Version: 0.0.1
                Release: 1
                Summary: none
                License: none
                BuildArch: noarch
                %%description
                %%install
                cp -a %s/. %%{buildroot}
                %%files
                %%config(noreplace) /etc/jobtally/*
                """.formatted(firstReleasesHooks("first-rpm")));
        Path top = temp.resolve("rpmbuild");
        Shell.run("rpmbuild", "-bb", spec, "--define", "_topdir " + top, "--define", "_dbpath " + top + "/db")
                .ok();
        Path node = temp.resolve("erased");
        rpm(node, "--install", top.resolve("RPMS/noarch/jobtally-0.0.1-1.noarch.rpm"));

        assertHooksOutlive(node, () -> {
            rpm(node, "--upgrade", packageFile(".rpm"));
            Shell.run(node.resolve("usr/lib/jobtally/packaging/install-hooks"), node)
                    .ok();
            rpm(node, "--erase", "jobtally");
            return null;
        });
    }

    private static void rpm(Path root, String action, Object what) {
        Shell.run("rpm", "--root", root, action, "--nodeps", "--noscripts", what)
                .ok();
    }

    /** The task epilog is as released; the others stand for scripts that a site has edited. */
    private static Path firstReleasesHooks(String name) throws IOException {
        Path hooks = Files.createDirectories(temp.resolve(name + "/etc/jobtally/slurm"));
        for (String hook : HOOKS) {
            Files.writeString(hooks.resolve(hook), "#!/bin/sh\n# the site's edit\n");
        }
        Files.copy(
                Checkout.ROOT.resolve("agent/src/test/resources/org/jobtally/cli/task-epilog-0.1.0"),
                hooks.resolve("task-epilog"),
                StandardCopyOption.REPLACE_EXISTING);
        Shell.run("chmod", "-R", "755", temp.resolve(name)).ok();
        return temp.resolve(name);
    }

    private static void assertHooksOutlive(Path node, Callable<?> steps) throws Exception {
        Path hooks = node.resolve("etc/jobtally/slurm");
        List<String> deleted = new ArrayList<>();
        try (WatchService watcher = hooks.getFileSystem().newWatchService()) {
            WatchKey key = hooks.register(watcher, StandardWatchEventKinds.ENTRY_DELETE);
            steps.call();
            Files.delete(Files.createFile(hooks.resolve("last")));
            Shell.await("the last deletion", () -> {
                key.pollEvents().forEach(event -> deleted.add(String.valueOf(event.context())));
                return deleted.contains("last");
            });
        }
        assertThat(deleted).contains("call-agent").doesNotContainAnyElementsOf(HOOKS);
        HOOKS.forEach(hook -> Shell.run(hooks.resolve(hook)).ok());
    }

    /** As much of {@code node-check} as fits CI's time. */
    @Test
    void theDebWorksUnderALiveSystemdAndTodaysSlurm() throws IOException {
        Needs.programs("mmdebstrap", "qemu-system-x86_64");
        ProcessBuilder check =
                new ProcessBuilder(Checkout.LAB.resolve("node-check").toString(), "brief");
        check.environment().put("SUITES", "forky");
        check.environment().put("DEB", packageFile(".deb").toString());

        assertThat(Shell.run(check, Duration.ofMinutes(20)).ok().out()).contains("1 passed, 0 failed");
    }

    @Test
    void theRpmRunsAndKeepsASitesFiles() throws IOException {
        Path directory = temp.resolve("rpm");
        rpm(directory, "--install", packageFile(".rpm"));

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
                .contains("/etc/jobtally/jobtally.toml cn\n", "/etc/jobtally/slurm/hooks.env cn\n");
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
                            // The lab's controller is in another network namespace, which the unit may not enter.
                            "ask_controller = false",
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
                assertThat(lab.output(job)).contains("python hold.py wasted");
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
