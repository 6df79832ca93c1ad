package org.jobtally.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.faults.FaultNode.PROCESSES;
import static org.jobtally.faults.FaultNode.USER;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jobtally.faults.FaultNode.Job;
import org.jobtally.model.NodeRecord;
import org.jobtally.store.archive.ArchiveSource;
import org.jobtally.store.local.Found;
import org.jobtally.store.local.Samples;
import org.jobtally.store.local.StoreSource;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DiskFaultsIT extends FaultCase {
    /** Small file systems of the state directory and the archive, in a mount namespace that ends with this process. */
    private Process mounts;

    @AfterEach
    void dropMounts() throws InterruptedException {
        if (mounts != null) {
            mounts.destroyForcibly().waitFor();
        }
    }

    @Test
    void aFullOrReadOnlyStateDirectoryLosesNothing() throws Exception {
        Path disk = directory.resolve("disk");
        try (FaultNode node = new FaultNode(directory, mount(disk))) {
            inMounts("! cat /dev/zero >$0/ballast", disk);
            Job duringFull = node.runOrdinary();
            assertThat(node.report(duringFull).path("processes").asInt()).isEqualTo(PROCESSES);
            Shell.await("the warning", () -> node.agent.log().contains("No space left on device"));
            node.awaitMetric("store_unsaved_jobs", unsaved -> unsaved == 1);
            inMounts("rm $0/ballast", disk);
            node.assertUnharmed(duringFull);

            inMounts("mount --bind -o ro $0 $0", node.state);
            Job duringReadOnly = node.runOrdinary();
            Shell.await("the warning", () -> node.agent.log().contains("Read-only file system"));
            inMounts("umount --lazy $0", node.state);
            node.assertUnharmed(duringReadOnly);
        }
    }

    @Test
    void aStopWithTheStateDiskFullPutsEndedJobsInTheArchive() throws Exception {
        Path disk = directory.resolve("disk");
        try (FaultNode node = new FaultNode(directory, mount(disk))) {
            Job job = node.start(USER, node.ordinaryScript());
            inMounts("! cat /dev/zero >$0/ballast", disk);
            node.finish(job);

            assertThat(node.agent.stop()).isZero();
            node.assertUnharmed(job);

            // The next agent has only an old checkpoint of it, which must not replace the whole record.
            inMounts("rm $0/ballast", disk);
            node.agent.restart();
            node.assertUnharmed(node.runOrdinary());
            node.awaitMetric("archive_waiting_jobs", waiting -> waiting == 0);
            node.assertUnharmed(job);
        }
    }

    @Test
    void aStopThatLosesJobsNamesThemAndFails() throws Exception {
        Path disk = directory.resolve("disk");
        try (FaultNode node = new FaultNode(directory, mount(disk))) {
            Shell.await("the archive", () -> Files.exists(node.archive));
            inMounts("! cat /dev/zero >$0/ballast", disk);
            inMounts("mount --bind -o ro $0 $0", node.archive);
            node.runOrdinary();
            node.runOrdinary();

            assertThat(node.agent.stop()).isEqualTo(1);
            assertThat(node.agent.log()).contains("are lost: 1, 2");
        }
    }

    @Test
    void aHungArchiveIsAnErrorForCommandsAndForALoginNodesAgent() throws Exception {
        Needs.programs("cc");
        Path archive = Files.createDirectories(directory.resolve("archive/0/0"))
                .getParent()
                .getParent();
        List<String> injectable = FaultNode.injectable(directory);
        try (Agent login = Agent.through(injectable, "collect = false", "--archive-dir", archive)) {
            Files.writeString(directory.resolve("hang"), archive.toString());

            List<CompletableFuture<Shell.Result>> commands = Stream.of(
                            List.of("report", "1", "--archive-dir", archive),
                            List.of("waste", "--archive-dir", archive),
                            List.of("report", "1", "--socket", login.socket()))
                    .map(words -> Stream.of(injectable, List.of(Checkout.LAUNCHER), words)
                            .flatMap(List::stream)
                            .toArray())
                    .map(words ->
                            CompletableFuture.supplyAsync(() -> Shell.run(words), task -> new Thread(task).start()))
                    .toList();

            for (CompletableFuture<Shell.Result> command : commands) {
                assertThat(command.join().status()).isEqualTo(1);
                assertThat(command.join().err()).contains("the archive " + archive + " does not answer");
            }
            Files.delete(directory.resolve("hang"));
            Shell.await(
                    "the agent to read again",
                    () -> Shell.run(Checkout.LAUNCHER, "waste", "--socket", login.socket())
                                    .status()
                            == 0);
        }
    }

    @Test
    void aDamagedFileOfRowsIsNamedThroughTheSocket() throws Exception {
        try (Agent agent = Agent.start()) {
            Path rows = Samples.store(agent.stateDir(), Samples.record("7", "n1", USER), 3000)
                    .rowsFile();
            Files.writeString(rows, "damage", StandardOpenOption.APPEND);

            Shell.Result result =
                    Shell.run(Checkout.LAUNCHER, "processes", "7", "--format=json", "--socket", agent.socket());

            assertThat(result.status()).isEqualTo(1);
            assertThat(result.err()).contains(rows + ": no frame starts here");
            assertThat(result.out()).hasLineCount(3000);
        }
    }

    @Test
    void aDiskThatFillsHalfwayThroughTheRowsKeepsTheRecordAndCountsTheRest() throws Exception {
        Path disk = directory.resolve("disk");
        try (FaultNode node = new FaultNode(directory, mount(disk))) {
            Path gate = node.pipe("gate");
            Job job = node.start(USER, "read <" + gate + "; " + node.workload + " storm 4999; true");
            inMounts("! cat /dev/zero >$0/ballast; truncate -s -8K $0/ballast", disk);
            Files.writeString(gate, "\n");
            node.finish(job);
            node.awaitMetric("store_write_failures_total", failures -> failures > 0);
            for (int step = 0; step < 4; step++) {
                inMounts("truncate -s -16K $0/ballast", disk);
            }
            inMounts("rm $0/ballast", disk);

            NodeRecord record = node.archived(job);
            long missing = 5001L - node.rows(record).size();
            assertThat(record.processes()).isEqualTo(5001);
            assertThat(String.join(";", record.incompleteReasons()))
                    .matches(missing == 0 ? "" : missing + " process rows could not be stored.*");
        }
    }

    @Test
    void aFullOrReadOnlyArchiveIsTriedAgain() throws Exception {
        Path shared = directory.resolve("shared");
        List<?> prefix = mount(shared);
        try (FaultNode node = new FaultNode(directory, prefix)) {
            inMounts("! cat /dev/zero >$0/ballast", shared);
            node.runOrdinary();
            Shell.await("the warning", () -> node.agent.log().contains("No space left on device"));
            inMounts("rm $0/ballast; mount --bind -o ro $0 $0", shared);
            node.runOrdinary();
            Shell.await("the warning", () -> node.agent.log().contains("Read-only file system"));
            node.agent.kill();
            inMounts("umount $0", shared);

            node.agent.restart();
            node.awaitMetric("archive_waiting_jobs", waiting -> waiting == 0);
            Found found = Found.all(new ArchiveSource(Path.of("/proc/" + mounts.pid() + "/root" + node.archive)));
            assertThat(found.problems).isEmpty();
            assertThat(found.ids()).containsExactly("1", "2");
        }
    }

    @Test
    void aHungArchiveOrStateDirectoryHoldsUpNoJobEpilogOrScrape() throws Exception {
        try (FaultNode node = injectableNode()) {
            node.inject("hang", node.archive);
            List<Job> jobs = new ArrayList<>(List.of(node.runOrdinary(), node.runOrdinary()));
            node.awaitMetric("archive_waiting_jobs", waiting -> waiting == 2);
            assertThat(Found.all(new StoreSource(node.state)).ids()).containsExactly("1", "2");

            node.inject("hang", node.state);
            jobs.addAll(List.of(node.runOrdinary(), node.runOrdinary()));
            node.awaitMetric("store_unsaved_jobs", unsaved -> unsaved == 2);
            assertThat(node.agent.log()).contains("does not answer");

            node.inject("hang", null);
            for (Job job : jobs) {
                node.assertUnharmed(job);
            }
        }
    }

    @Test
    void aRootWithNoPowerOverFilesStillArchivesAndReads() throws Exception {
        Path archive = Files.createDirectories(directory.resolve("shared/archive"));
        Files.setAttribute(archive, "unix:uid", 65_534);
        Files.setAttribute(archive, "unix:mode", 01777);
        List<String> squashed = List.of("setpriv", "--bounding-set", "-dac_override,-dac_read_search,-chown,-fowner");
        try (FaultNode node = new FaultNode(directory, squashed)) {
            Job job = node.runOrdinary();
            node.assertUnharmed(job);
            List<Object> command = new ArrayList<>(squashed);
            command.addAll(
                    List.of(Checkout.LAUNCHER, "processes", job.id(), "--format=json", "--archive-dir", archive));
            assertThat(Shell.run(command.toArray()).ok().out()).hasLineCount(PROCESSES);
        }
    }

    @Test
    void anAgentThatCannotOpenANewArchiveToTheAdminsMakesNone() throws Exception {
        Files.createDirectories(directory.resolve("shared"));
        Path archive = directory.resolve("shared/archive");
        List<String> asTheUnit = List.of("setpriv", "--bounding-set", "-fsetid");
        try (Agent agent = Agent.through(asTheUnit, "admin_group = '61210'", "--archive-dir", archive)) {
            Shell.await("the remedy", () -> agent.log().contains("run: install -d -m 2755 -g 61210 " + archive));
            assertThat(archive).doesNotExist();
        }
    }

    /** Puts a small file system there, and gives the prefix of a command that sees it. */
    private List<String> mount(Path point) throws Exception {
        Needs.programs("unshare", "nsenter");
        Files.createDirectories(point);
        String script = "mount -t tmpfs -o size=2m,mode=755 tmpfs \"$0\" && echo && exec cat";
        mounts = new ProcessBuilder("unshare", "--mount", "sh", "-c", script, point.toString()).start();
        Needs.that(mounts.getInputStream().read() == '\n', "the right to mount");
        return List.of("nsenter", "--mount", "--target", Long.toString(mounts.pid()));
    }

    private void inMounts(String script, Path path) {
        Shell.run("nsenter", "--mount", "--target", mounts.pid(), "sh", "-ec", script, path)
                .ok();
    }
}
