package org.jobtally.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.faults.FaultNode.FULL_SIZE;
import static org.jobtally.faults.FaultNode.PROCESSES;
import static org.jobtally.faults.FaultNode.USER;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jobtally.faults.FaultNode.Job;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.store.archive.ArchiveSource;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.Found;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.StoreSource;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.HandMadeJobs;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RestartFaultsIT extends FaultCase {
    private static final int KILLS = FULL_SIZE ? 100 : 4;

    private final AtomicInteger summaries = new AtomicInteger();

    /**
     * @param followed the agent had seen the job before its work began
     * @param confirmed its epilog printed the summary
     */
    private record Finished(Job job, boolean followed, boolean confirmed) {}

    @Test
    void killsAtRandomMomentsLoseAndDoubleNothing() throws Exception {
        try (FaultNode node = node()) {
            Job lasting = node.start(USER, "while read -t 0.1; (($? > 128)); do /bin/true; done");
            node.awaitProcesses(lasting, 5);
            node.agent.restart();
            AtomicBoolean done = new AtomicBoolean();
            FutureTask<List<Finished>> stream = new FutureTask<>(() -> runJobsUntil(done, node));
            new Thread(stream).start();
            try {
                killAgain(node);
            } finally {
                done.set(true);
                stream.get();
            }
            node.finish(lasting);
            node.assertUnharmed(node.runOrdinary());
            Shell.await(
                    "the store to settle",
                    () -> node.state.resolve("running").toFile().list().length == 0);
            node.awaitMetric("archive_waiting_jobs", waiting -> waiting == 0);

            assertThat(node.archived(lasting).incompleteReasons()).anyMatch(why -> why.contains("not listening"));
            assertStored(node, stream.get());
        }
    }

    @Test
    void whatTheSummaryPrintedSurvivesAKill() throws Exception {
        Needs.programs("curl");
        Path workload = Files.copy(Checkout.program("workload"), directory.resolve("workload"));
        Path hook = Files.copy(Checkout.ROOT.resolve("deploy/slurm/task-epilog"), directory.resolve("task-epilog"));
        Files.copy(Checkout.ROOT.resolve("deploy/slurm/call-agent"), directory.resolve("call-agent"));
        Path output = Files.createFile(directory.resolve("output"));
        Files.setAttribute(output, "unix:uid", USER);
        try (HandMadeJobs jobs = new HandMadeJobs();
                Agent agent = Agent.start("--cgroup-root", jobs.root())) {
            // As under Slurm, the hook runs in the job's cgroup once the script has ended.
            HandMadeJobs.Job job = jobs.start(
                    1,
                    USER,
                    1L << 30,
                    "read; " + workload + " storm 100; { while [ -e /proc/$$ ]; do read -t 0.05; done; JOBTALLY_SOCKET="
                            + agent.socket() + " " + hook + " 2>" + output + "; read; } <&0 & read -t 0.01");
            agent.awaitReport("1", "running");
            job.sendLine();
            Shell.await("the summary", () -> Files.readString(output).contains("workload"));

            agent.kill();
            job.finish();
            agent.restart();

            assertThat(agent.awaitReport("1", "ended").path("processes").asInt())
                    .isGreaterThanOrEqualTo(102);
        }
    }

    @Test
    void aCleanRestartLosesNothingAndClosesTheJobThatEndedMeanwhile() throws Exception {
        try (FaultNode node = node()) {
            Path gate = node.pipe("gate");
            String storm = node.workload + " storm 99; ";
            Job lasting = node.start(USER, "read <" + gate + "; " + storm + "read; " + storm + "true");
            Job gone = node.start(USER, "read");
            Files.writeString(gate, "\n");
            node.awaitProcesses(lasting, 101);
            Shell.await(
                    "the storm's end",
                    () -> node.report(lasting).path("commands").findValues("running").stream()
                                    .mapToInt(running -> running.asInt())
                                    .sum()
                            == 1);

            assertThat(node.agent.stop()).isZero();
            gone.running().finish();
            assertThat(node.epilog(gone)).isEmpty();
            node.agent.restart();
            node.finish(lasting);

            NodeRecord resumed = node.archived(lasting);
            assertThat(resumed.processes()).isEqualTo(201);
            assertThat(node.rows(resumed)).hasSize(201);
            assertThat(resumed.incompleteReasons()).anyMatch(why -> why.contains("not listening"));
            assertThat(node.archived(gone).incompleteReasons()).anyMatch(why -> why.contains("ended while the agent"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"memory", "cpuacct", "cpuset"})
    void aJobIsTakenUpWhicheverHierarchyHadItFirst(String hierarchy) throws Exception {
        try (FaultNode node = node()) {
            Files.createDirectories(node.cgroup(hierarchy, USER, "1").resolve("step_batch"));
            Shell.await(
                    "the first checkpoint",
                    () -> !checkpoints(node.state.resolve("running")).isEmpty());
            Job job = node.start(USER, node.ordinaryScript());
            node.agent.restart();
            node.finish(job);

            NodeRecord record = node.archived(job);
            assertThat(record.incompleteReasons()).anyMatch(why -> why.contains("not listening"));
            assertThat(record.processes()).isEqualTo(PROCESSES);
        }
    }

    @Test
    void aRequeueWhileNoAgentRanIsANewRecordThoughOneDirectoryWasLeftBehind() throws Exception {
        try (FaultNode node = node()) {
            Job job = node.start(USER, "read");
            Path leftBehind = node.cgroup("cpuset", USER, job.id());
            node.agent.stop();
            job.running().finishLeaving("cpuset");
            Job again = new Job(job.id(), USER, node.jobs.start(1, USER, 1L << 30, "read"));
            Shell.await(
                    "the second attempt",
                    () -> !Files.readAllLines(leftBehind.resolve("step_batch/task_0/cgroup.procs"))
                            .isEmpty());
            node.agent.restart();
            node.finish(again);

            StoreSource store = new StoreSource(node.state);
            Shell.await("both attempts", () -> Found.in(store, job.id()).records.size() == 2);
            assertThat(Found.in(store, job.id()).records)
                    .flatExtracting(NodeRecord::incompleteReasons)
                    .anyMatch(why -> why.contains("ended while the agent"))
                    .anyMatch(why -> why.contains("already running"));
        }
    }

    @Test
    void aStopSavesEveryRunningJob() throws Exception {
        int count = FULL_SIZE ? 1000 : 40;
        try (FaultNode node = node()) {
            for (int i = 0; i < count; i++) {
                node.submit(USER, "read");
            }
            Path running = node.state.resolve("running");
            Shell.await(
                    "each job's first checkpoint", () -> checkpoints(running).size() == count);
            long startNanos = System.nanoTime();
            node.signal("STOP");
            try {
                for (Path earlier : checkpoints(running)) {
                    Files.delete(earlier);
                }
                node.signal("TERM");
            } finally {
                node.signal("CONT");
            }

            assertThat(node.agent.stop()).isZero();
            assertThat(checkpoints(running)).hasSize(count);
            assertThat(node.agent.log()).doesNotContain("not saved");
            FaultNode.print("a stop saved %d running jobs in %.1f s", count, (System.nanoTime() - startNanos) / 1e9);
        }
    }

    @Test
    void aSecondAgentIsRefusedAndDisturbsNothing() throws Exception {
        try (FaultNode node = node()) {
            Job job = node.start(USER, node.ordinaryScript());
            Shell.Result second = Shell.run(node.agent.command().toArray());
            assertThat(second.status()).isEqualTo(1);
            assertThat(second.err()).contains("another agent").hasLineCount(1);
            node.finish(job);
            node.assertUnharmed(job);
        }
    }

    private static List<Path> checkpoints(Path running) throws IOException {
        try (Stream<Path> files = Files.list(running)) {
            return files.filter(file -> file.toString().endsWith(".checkpoint")).toList();
        }
    }

    private void killAgain(FaultNode node) throws Exception {
        Random random = new Random();
        for (int kill = 0; kill < KILLS; kill++) {
            int before = summaries.get();
            if (kill % 4 != 1) {
                Shell.await("a job to get through", () -> summaries.get() > before);
            }
            Thread.sleep(random.nextInt(700));
            node.agent.kill();
            if (kill % 4 == 3) {
                Process starting = new ProcessBuilder(node.agent.command())
                        .redirectError(ProcessBuilder.Redirect.DISCARD)
                        .start();
                Thread.sleep(random.nextInt(1500));
                starting.destroyForcibly().waitFor();
            }
            node.agent.restart();
        }
    }

    private List<Finished> runJobsUntil(AtomicBoolean done, FaultNode node) throws Exception {
        List<Finished> finished = new ArrayList<>();
        while (!done.get()) {
            Job job = node.submit(USER, node.ordinaryScript());
            boolean followed = true;
            try {
                node.awaitProcesses(job, 1);
            } catch (IOException agentIsDown) {
                followed = false;
                Thread.sleep(200);
            }
            job.running().finish();
            boolean printed = !node.epilog(job).isEmpty();
            finished.add(new Finished(job, followed, printed));
            summaries.addAndGet(printed ? 1 : 0);
        }
        return finished;
    }

    private static void assertStored(FaultNode node, List<Finished> finished) throws IOException {
        Found stored = Found.all(new StoreSource(node.state));
        Found archived = Found.all(new ArchiveSource(node.archive));
        assertThat(stored.problems).isEmpty();
        assertThat(archived.problems).isEmpty();
        assertThat(stored.ids()).doesNotHaveDuplicates().isEqualTo(archived.ids());
        assertThat(node.state.resolve("damaged").toFile().list())
                .allMatch(name -> name.endsWith(DiskFiles.PARTIAL) || name.endsWith(RecordNames.ROWS));

        Map<String, NodeRecord> byId = new HashMap<>();
        for (NodeRecord record : archived.records) {
            byId.put(record.jobId(), record);
            List<Long> numbers = node.rows(record).stream().map(ProcessRow::seq).toList();
            assertThat(numbers)
                    .isEqualTo(LongStream.range(0, numbers.size()).boxed().toList());
        }
        // An epilog waits only so long for the disk, and a record that is still in memory dies with the agent.
        boolean slowDisk = node.agent.log().contains("is slow");
        for (Finished one : finished) {
            NodeRecord record = byId.get(one.job().id());
            assertThat(record != null || !one.confirmed() || slowDisk)
                    .as("job %s is stored", one.job().id())
                    .isTrue();
            if (record != null && record.complete() && one.followed()) {
                assertThat(record.processes()).as("job %s", record.jobId()).isEqualTo(PROCESSES);
                assertThat(node.rows(record)).hasSize(PROCESSES);
            }
        }
        FaultNode.print(
                "%d kills amid %d jobs, of which %d got their summary (%d of those are missing); %d records, %d incomplete",
                KILLS,
                finished.size(),
                finished.stream().filter(Finished::confirmed).count(),
                finished.stream()
                        .filter(one ->
                                one.confirmed() && !byId.containsKey(one.job().id()))
                        .count(),
                byId.size(),
                byId.values().stream().filter(record -> !record.complete()).count());
    }
}
