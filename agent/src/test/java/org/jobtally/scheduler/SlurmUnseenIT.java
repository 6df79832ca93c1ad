package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.jobtally.scheduler.NodeAgent.processes;
import static org.jobtally.support.Sizes.MIB;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Real Slurm without hooks, in the cases that a job's cgroup and environment do not show. */
@Tag("servers")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SlurmUnseenIT {
    private static final int INSTANT_JOBS = 200;

    private SlurmLab lab;
    private NodeAgent agent;
    private Path workload;

    @BeforeAll
    void start() throws Exception {
        lab = SlurmLab.start("SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1");
        workload = lab.workload();
        agent = new NodeAgent(lab, "n1");
    }

    @AfterAll
    void stop() {
        Stream.ofNullable(agent).forEach(NodeAgent::close);
        Stream.ofNullable(lab).forEach(SlurmLab::close);
    }

    @Test
    void aPauseBetweenStepsLeavesOneJobAlsoAcrossARestart() throws Exception {
        Path idFile = lab.work().resolve("paused");
        Path gate = lab.gate("pause");
        String script =
                "srun %1$s hold 800 1; sleep 6; srun %1$s hold 20 0.2; echo $SLURM_JOB_ID >%2$s; : <%3$s; srun %1$s hold 50 1"
                        .formatted(workload, idFile, gate);
        var allocation = CompletableFuture.supplyAsync(
                () -> lab.asUser(SlurmLab.USER, "salloc", "-wn1", "--mem=2G", "sh", "-c", script));
        Shell.await("the second pause", () -> Files.exists(idFile) && Files.size(idFile) > 0);
        String id = Files.readString(idFile).strip();
        assertThat(agent.records(id)).singleElement().satisfies(job -> {
            assertThat(job.state()).isEqualTo(State.RUNNING);
            assertThat(job.incompleteReasons()).isEmpty();
        });

        agent.restart();
        lab.open(gate);
        allocation.join().ok();

        NodeRecord job = agent.ended(id);
        assertThat(job.steps()).extracting(StepUse::step).containsExactly("0", "1", "2");
        assertThat(job.memory().peakBytes()).isBetween(800 * MIB, 850 * MIB);
        assertThat(job.memory().requestedBytes()).isEqualTo(2048 * MIB);
        assertThat(job.outcome()).isEqualTo(Outcome.COMPLETED);
    }

    @Test
    void tasksThatClearTheirEnvironmentKeepTheirArray() throws Exception {
        String id = lab.run(
                "exec env -i " + workload + " hold $((70 - 10 * SLURM_ARRAY_TASK_ID)) 0.2",
                "-wn1",
                "-pshared",
                "-a1-6",
                "-Jclean");

        Shell.await("six tasks", () -> agent.records(id).size() == 6);
        assertThat(agent.ended(id, 6))
                .allMatch(job -> job.details().get(Fact.ARRAY_TASK_COUNT) == 6
                        && job.details().name().equals("clean"))
                .extracting(job -> job.details().arrayTaskId())
                .containsExactlyInAnyOrder("1", "2", "3", "4", "5", "6");
    }

    @Test
    void aJobThatAnArraysTaskSubmitsIsInNoArray() throws Exception {
        String parent = lab.run("sbatch --parsable -wn1 --wrap 'sleep 0.5'", "-wn1", "-a3");
        String child = lab.output(parent).strip();

        assertThat(agent.ended(child).details().arrayJobId()).isNull();
        assertThat(agent.ended(parent).details().arrayTaskId()).isEqualTo("3");
    }

    @Test
    void anExclusiveJobHasAWholeNodeThoughItAskedForEveryCpuAndLittleMemory() throws Exception {
        String cpus = "-c" + Runtime.getRuntime().availableProcessors();
        String exclusive = lab.submit("sleep 2", "-wn1", cpus, "--mem=300M", "--exclusive");
        String plain = lab.submit("sleep 2", "-wn1", cpus, "--mem=300M");

        assertThat(agent.ended(exclusive).details().wholeNode()).isTrue();
        assertThat(agent.ended(plain).details().wholeNode()).isFalse();
    }

    @Test
    void aMemoryKillInAStepIsToldByItsExit() throws Exception {
        Path gate = lab.gate("grow");
        NodeRecord job = runWithAgentStopped(
                gate,
                "srun --mem=200M sh -c 'cat %s; exec %s hold 400 0'; echo over; sleep 1".formatted(gate, workload));

        assertThat(job.outcome()).isEqualTo(Outcome.OUT_OF_MEMORY);
        assertThat(job.steps())
                .extracting(
                        StepUse::step, StepUse::oomKills, step -> step.memory().requestedBytes())
                .containsExactly(tuple("batch", 0L, 1024 * MIB), tuple("0", 1L, 200 * MIB));
    }

    @Test
    void aMemoryKillIsNoticedInAStepThatWasNeverSeen() throws Exception {
        Path gate = lab.gate("launch");
        NodeRecord job = runWithAgentStopped(
                gate, "cat %s; srun --mem=200M %s hold 400 0; sleep 0.5; echo over; sleep 2".formatted(gate, workload));

        assertThat(job.outcome()).isEqualTo(Outcome.OUT_OF_MEMORY);
        assertThat(job.steps())
                .extracting(StepUse::step, StepUse::oomKills)
                .containsExactly(tuple("batch", 0L), tuple("0", 1L));
        assertThat(job.complete()).isFalse();
    }

    /** The agent is stopped from when the job's {@code cat} waits at the gate until the job prints "over". */
    private NodeRecord runWithAgentStopped(Path gate, String script) throws Exception {
        String id = lab.submit(script, "-wn1", "--mem=1G");
        agent.awaitCommand(id, "cat");
        agent.whileStopped(() -> {
            lab.open(gate);
            Shell.await("the step's end", () -> lab.output(id).contains("over"));
            return id;
        });
        return agent.ended(id);
    }

    @Test
    void aProcessThatTheScriptKillsIsNoMemoryKill() throws Exception {
        Path gate = lab.gate("killed");
        // The workers share 60 MiB, so their sizes add up to more than the limit.
        String script = "sleep 600 & helper=$!; (sleep 1; kill -9 $helper) & %s share 60 6 2; wait; cat %s";
        String id = lab.submit(script.formatted(workload, gate), "-wn1", "--mem=300M");
        Shell.await(
                "the workers' exits",
                () -> agent.records(id).stream()
                        .anyMatch(job -> processes(job).containsKey("cat")
                                && job.commands().stream()
                                                .filter(use -> use.running() > 0)
                                                .count()
                                        == 2));
        boolean whileRunning = agent.records(id).get(0).hadMemoryKill();
        agent.whileStopped(() -> {
            lab.open(gate);
            lab.awaitEnd(id);
            return id;
        });

        assertThat(agent.ended(id).outcome()).isEqualTo(Outcome.COMPLETED);
        assertThat(whileRunning).isFalse();
    }

    @Test
    void aCancelThatTheScriptTrapsIsCancelled() throws Exception {
        String id = lab.submit("trap 'exit 0' TERM; sleep 600 & wait", "-wn1");
        agent.awaitCommand(id, "sleep");
        agent.whileStopped(() -> {
            lab.asRoot("scancel", id).ok();
            lab.awaitEnd(id);
            return id;
        });

        assertThat(agent.ended(id).outcome()).isEqualTo(Outcome.CANCELLED);
    }

    @Test
    void suspendedTimeIsNoWaste() throws Exception {
        Path gate = lab.gate("resumed");
        String id = lab.submit(": <" + gate, "-wn1", "--mem=1G");
        agent.awaitCommand(id, "bash");
        lab.asRoot("scontrol", "suspend", id).ok();
        Shell.await("three seconds of suspension", () -> {
            Double seconds = agent.records(id).get(0).usage().get(Figure.SUSPENDED_SECONDS);
            return seconds != null && seconds >= 3;
        });
        lab.asRoot("scontrol", "resume", id).ok();
        lab.open(gate);

        NodeRecord job = agent.ended(id);
        assertThat(job.outcome()).isEqualTo(Outcome.COMPLETED);
        assertThat(job.memory().wastedByteSeconds() / (1024 * MIB)).isLessThan(job.elapsedSeconds() - 2);
    }

    @Test
    void aJobThatCameAndWentWhileTheAgentWasStoppedHasARecord() throws Exception {
        String id = agent.whileStopped(() -> lab.run("/bin/true; exit 5", "-wn1", "--mem=300M"));

        NodeRecord job = agent.ended(id);
        assertThat(processes(job)).containsEntry("true", 1L).hasSize(2);
        assertThat(job)
                .extracting(NodeRecord::uid, NodeRecord::outcome, NodeRecord::exitCode)
                .containsExactly(61_001L, Outcome.FAILED, 5);
        assertThat(job.memory().requestedBytes()).isEqualTo(300 * MIB);
        assertThat(job.incompleteReasons()).isNotEmpty();
    }

    @Test
    void unseenJobsOfTwoUsersEachGetTheirOwnProcesses() throws Exception {
        List<String> ids = agent.whileStopped(() -> {
            String first = lab.run("/bin/true; exit 0", "-wn1");
            String second = lab.submitAs(SlurmLab.OTHER_USER, "/bin/false; exit 0", "-wn1");
            lab.awaitEnd(second);
            return List.of(first, second);
        });

        assertThat(processes(agent.ended(ids.get(0)))).containsOnlyKeys("bash", "true");
        assertThat(processes(agent.ended(ids.get(1)))).containsOnlyKeys("bash", "false");
    }

    @Test
    void instantJobsOnABusyNodeEachHaveTheirProcessOwnerRequestAndOutcome() throws Exception {
        List<Process> load = new ArrayList<>();
        try (NodeAgent ordinary = NodeAgent.atUsualPriority(lab, "n2")) {
            for (int i = 0; i < Runtime.getRuntime().availableProcessors(); i++) {
                load.add(new ProcessBuilder(workload.toString(), "burn", "120").start());
            }
            String submit = "for i in $(seq %d); do sbatch --parsable -wn2 -pshared --mem=100M --wrap 'exit 0'; done";
            List<String> ids = lab.asUser(SlurmLab.USER, "sh", "-c", submit.formatted(INSTANT_JOBS))
                    .ok()
                    .out()
                    .lines()
                    .toList();
            List<NodeRecord> jobs = new ArrayList<>();
            for (String id : ids) {
                jobs.add(ordinary.ended(id));
            }

            System.out.println("Instant jobs by why they are incomplete: "
                    + jobs.stream()
                            .collect(Collectors.groupingBy(NodeRecord::incompleteReasons, Collectors.counting())));
            assertThat(jobs)
                    .hasSize(INSTANT_JOBS)
                    .extracting(
                            NodeRecord::processes,
                            NodeRecord::uid,
                            job -> job.memory().requestedBytes(),
                            NodeRecord::outcome)
                    .containsOnly(tuple(1L, 61_001L, 100 * MIB, Outcome.COMPLETED));
        } finally {
            load.forEach(Process::destroyForcibly);
        }
    }
}
