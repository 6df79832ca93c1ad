package org.jobtally.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.jobtally.faults.FaultNode.FULL_SIZE;
import static org.jobtally.faults.FaultNode.OTHER_USER;
import static org.jobtally.faults.FaultNode.USER;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.jobtally.faults.FaultNode.Job;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.store.local.Found;
import org.jobtally.store.local.StoreSource;
import org.jobtally.support.CpuList;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;

class NodeFaultsIT extends FaultCase {
    @Test
    void whatAStoppedAgentsBuffersHeldIsKeptAndTheRestIsCounted() throws Exception {
        try (FaultNode node = node()) {
            Path gate = node.pipe("gate");
            Path done = node.pipe("done");
            String storm = node.workload + " storm 4999; ((++storms)); ";
            Job job = node.start(
                    USER,
                    "read <" + gate + "; SECONDS=0; " + storm + "while ((SECONDS < " + (FULL_SIZE ? 30 : 0) + ")); do "
                            + storm + "done; echo $storms >" + done + "; read");
            long processes;
            node.signal("STOP");
            try {
                Files.writeString(gate, "\n");
                processes = 1 + 5000 * Long.parseLong(Files.readAllLines(done).get(0));
            } finally {
                node.signal("CONT");
            }
            node.finish(job);

            NodeRecord record = node.archived(job);
            assertThat(record.processes()).isBetween(5000L, processes);
            assertThat(record.processes() + record.lostRecords() + record.ambiguousRecords())
                    .isGreaterThanOrEqualTo(processes);
            assertThat(record.processes() == processes || !record.complete()).isTrue();
            node.assertUnharmed(node.runOrdinary());
            FaultNode.print(
                    "stopped in a storm of %d processes: %d kept, %d records counted as lost, %d as ambiguous",
                    processes, record.processes(), record.lostRecords(), record.ambiguousRecords());
        }
    }

    @Test
    void aClockThatStepsChangesNoDurationAndDeletesNothing() throws Exception {
        try (FaultNode node = injectableNode()) {
            long startNanos = System.nanoTime();
            Job before = node.runOrdinary();
            Job forward = node.start(USER, node.ordinaryScript());
            Job restarted = node.start(USER, "read");
            node.inject("clock", Duration.ofDays(3650).toSeconds());
            node.finish(forward);
            Job back = node.start(USER, node.ordinaryScript());
            node.inject("clock", -3600);
            node.finish(back);
            node.inject("clock", 7200);
            node.agent.restart();
            node.finish(restarted);

            for (Job job : List.of(before, forward, back, restarted)) {
                NodeRecord record = node.archived(job);
                assertThat(record.elapsedSeconds()).isBetween(0.0, (System.nanoTime() - startNanos) / 1e9);
                assertThat(Duration.between(record.start(), record.end()).toMillis() / 1e3)
                        .isCloseTo(record.elapsedSeconds(), within(0.01));
            }
            assertThat(node.archived(back).start()).isAfter(Instant.now().plus(Duration.ofDays(3000)));
            assertThat(Found.all(new StoreSource(node.state)).ids()).hasSize(4);
            node.assertUnharmed(forward);
            node.assertUnharmed(back);
        }
    }

    @Test
    void aPidThatTwoJobsUseInTurnIsNeverMixedUp() throws Exception {
        try (FaultNode node = node()) {
            String reuse = "; exec " + node.program("unruly") + " reuse 300 ";
            Path firstGate = node.pipe("first");
            Path secondGate = node.pipe("second");
            Path ping = node.pipe("ping");
            Path pong = node.pipe("pong");
            String choosesPids = "--inh-caps +checkpoint_restore --ambient-caps +checkpoint_restore";
            Job first = node.start(
                    USER, "read <" + firstGate + reuse + "first " + ping + " " + pong + " first", choosesPids);
            Job second = node.start(USER, "read <" + secondGate + reuse + "second " + pong + " " + ping, choosesPids);
            // A real wrap takes far longer than one batch, so only a backlog can hold one pid twice.
            node.signal("STOP");
            try {
                Files.writeString(firstGate, "\n");
                Files.writeString(secondGate, "\n");
                first.running().finish();
                second.running().finish();
            } finally {
                node.signal("CONT");
            }
            node.finish(first);
            node.finish(second);

            for (Map.Entry<String, Job> job :
                    Map.of("first", first, "second", second).entrySet()) {
                NodeRecord record = node.archived(job.getValue());
                List<ProcessRow> children = node.rows(record).stream()
                        .filter(row -> !List.of("bash", "unruly")
                                .contains(row.program().processName()))
                        .toList();
                assertThat(children.stream().map(child -> child.program().processName()))
                        .hasSize(300)
                        .containsOnly(job.getKey());
                assertThat(children.stream().map(ProcessRow::pid).distinct()).hasSizeLessThan(100);
            }
        }
    }

    @Test
    void aJobIsFoundThoughTheWatchQueueOverflowed() throws Exception {
        int queueLength = Integer.parseInt(Files.readAllLines(Path.of("/proc/sys/fs/inotify/max_queued_events"))
                .get(0));
        Needs.that(queueLength <= 100_000, "a watch queue that can be filled");
        try (FaultNode node = node()) {
            Job ending = node.start(USER, node.ordinaryScript());
            Path churn = node.jobs.root().resolve("cpuacct/slurm/churn");
            Job starting;
            node.signal("STOP");
            try {
                for (int events = 0; events <= queueLength; events += 2) {
                    Files.delete(Files.createDirectory(churn));
                }
                ending.running().finish();
                starting = node.submit(OTHER_USER, node.ordinaryScript());
            } finally {
                node.signal("CONT");
            }
            node.awaitProcesses(starting, 1);
            node.finish(starting);

            assertThat(node.archived(ending).processes()).isEqualTo(FaultNode.PROCESSES);
            assertThat(node.archived(starting).processes()).isEqualTo(FaultNode.PROCESSES);
            assertThat(node.agent.scrape().text()).containsPattern("watch_overflows_total [1-9]");
        }
    }

    @Test
    void aCpuTakenOutOfTheCpusetLosesNoProcess() throws Exception {
        try (FaultNode node = node()) {
            Path gate = node.pipe("gate");
            Job job =
                    node.start(USER, "read <" + gate + "; " + node.workload + " storm 1999; " + node.ordinaryScript());
            Path cgroup = node.cgroup("cpuset", job.uid(), job.id());
            BitSet cpus = CpuList.parse(
                    Files.readAllLines(cgroup.resolve("cpuset.cpus")).get(0));
            Needs.that(cpus.cardinality() > 1, "two CPUs");
            cpus.clear(cpus.nextSetBit(0));
            Files.writeString(gate, "\n");
            for (String level : List.of("step_batch/task_0", "step_batch", ".")) {
                Files.writeString(cgroup.resolve(level).resolve("cpuset.cpus"), CpuList.format(cpus));
            }
            node.finish(job);

            NodeRecord record = node.archived(job);
            assertThat(record.incompleteReasons()).isEmpty();
            assertThat(record.processes()).isEqualTo(2000 + FaultNode.PROCESSES);
            assertThat(record.cpuset()).isEqualTo(CpuList.format(cpus));
        }
    }

    @Test
    void aGreedyUserHarmsNoOtherJobAndNoEpilog() throws Exception {
        int names = FULL_SIZE ? 50_000 : 3000;
        int threads = FULL_SIZE ? 10_000 : 1000;
        int cgroups = FULL_SIZE ? 3000 : 300;
        try (FaultNode node = node()) {
            Path unruly = node.program("unruly");
            Path gate = node.pipe("gate");
            Path flooded = node.pipe("flooded");
            Path calm = directory.resolve("calm");
            Job greedy = node.start(
                    OTHER_USER,
                    "read <" + gate + "; " + unruly + " connect 900 " + node.agent.socket() + " " + calm + " >"
                            + flooded + " & " + unruly + " threads " + threads + "; " + unruly + " names " + names
                            + "; wait");
            List<Job> others = new ArrayList<>();
            Files.writeString(gate, "\n");
            try (var lines = Files.newBufferedReader(flooded)) {
                assertThat(lines.readLine()).isEqualTo("900 connections");
                Path task = node.cgroup("cpuacct", greedy.uid(), greedy.id()).resolve("step_batch/task_0");
                for (int i = 0; i < cgroups; i++) {
                    Files.createDirectories(task.resolve("a" + i / 10 + "/deep".repeat(i % 10)));
                    if (i % 100 == 0) {
                        others.add(node.runOrdinary());
                    }
                }
            } finally {
                Files.createFile(calm);
            }
            node.finish(greedy);

            for (Job other : others) {
                node.assertUnharmed(other);
            }
            NodeRecord record = node.archived(greedy);
            assertThat(record.processes()).isEqualTo(names + 4);
            assertThat(record.commands()).hasSizeLessThan(1000);
            FaultNode.print(
                    "%d names, %d threads, %d nested cgroups and 900 connections: %d other jobs exact; %s",
                    names,
                    threads,
                    cgroups,
                    others.size(),
                    Shell.run("grep", "VmHWM", "/proc/" + node.agent.pid() + "/status")
                            .out()
                            .strip());
        }
    }
}
