package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.scheduler.NodeAgent.processes;
import static org.jobtally.support.Sizes.MIB;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.StepUse;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real Slurm that knows nothing of the agent, as sites configure it. */
@Tag("servers")
class SlurmWithoutHooksIT {
    private static final int SPIKING_JOBS = 50;

    @Test
    void aSpikeInAJobsLastMomentIsInItsPeakEveryTime() throws Exception {
        try (SlurmLab lab = SlurmLab.start();
                NodeAgent agent = new NodeAgent(lab, "n1")) {
            // Two children, so that no single process's peak can stand in for the job's.
            String script = "sleep 0.5; exec " + lab.workload() + " together 2 40";
            String id = lab.run(script, "-wn1", "-pshared", "--mem=500M", "--array=1-" + SPIKING_JOBS + "%4");

            List<NodeRecord> jobs = agent.ended(id, SPIKING_JOBS);
            long finals = jobs.stream().filter(job -> job.memory().peakFinal()).count();
            System.out.println("The cgroup's own peak was final in " + finals + " of " + SPIKING_JOBS + " jobs.");
            assertThat(jobs).allSatisfy(job -> {
                assertThat(job.memory().peakBytes()).isBetween(80 * MIB, 130 * MIB);
                assertThat(processes(job)).isEqualTo(Map.of("sleep", 1L, "workload", 3L));
                assertThat(job.cluster()).isEqualTo("lab");
            });
            assertThat(finals).isPositive();
        }
    }

    @Test
    void withAnExternStepAndNoTaskDirectories() throws Exception {
        try (SlurmLab lab = SlurmLab.start("PrologFlags=Contain", "JobAcctGatherType=jobacct_gather/linux");
                NodeAgent n1 = new NodeAgent(lab, "n1");
                NodeAgent n2 = new NodeAgent(lab, "n2")) {
            String id = lab.submit("srun -N1 -n1 -wn1 " + lab.workload() + " hold 70 1; exit 4", "-N2", "--mem=300M");

            NodeRecord busy = n1.ended(id);
            assertThat(busy.steps())
                    .as(lab.output(id))
                    .extracting(StepUse::step)
                    .containsExactlyInAnyOrder("extern", "batch", "0");
            assertThat(processes(busy)).containsOnlyKeys("bash", "srun", "workload");
            assertThat(busy.exitCode()).isEqualTo(4);
            assertThat(busy.memory().peakBytes()).isBetween(70 * MIB, 130 * MIB);
            NodeRecord idle = n2.ended(id);
            assertThat(idle.processes()).isZero();
            assertThat(idle.memory().requestedBytes()).isEqualTo(300 * MIB);
        }
    }

    @Test
    void whereNothingIsConstrainedTheRequestComesFromTheEnvironment() throws Exception {
        try (SlurmLab lab = SlurmLab.start("TaskPlugin=task/none");
                NodeAgent agent = new NodeAgent(lab, "n1")) {
            String script = lab.workload() + " hold 30 1.5";
            String perNode = lab.submit(script, "-wn1", "-pshared", "--mem=700M");
            String perCpu = lab.submit(script, "-wn1", "-pshared", "-c2", "--mem-per-cpu=200M");
            String unlimited = lab.submit(script, "-wn1", "-pshared", "--mem=0");

            assertThat(agent.ended(perNode).memory().requestedBytes()).isEqualTo(700 * MIB);
            assertThat(agent.ended(perCpu).memory().requestedBytes()).isEqualTo(400 * MIB);
            assertThat(agent.ended(perCpu).cpu().allocated()).isEqualTo(2);
            assertThat(agent.ended(unlimited).memory().requestedBytes()).isNull();
            assertThat(agent.ended(unlimited).memory().wastedByteSeconds()).isNull();
        }
    }

    @Test
    void anAgentTakesUpJobsThatAreAlreadyRunning() throws Exception {
        try (SlurmLab lab = SlurmLab.start()) {
            Path first = lab.gate("first");
            Path second = lab.gate("second");
            String id = lab.submit(
                    "%s hold 120 0; echo ready; : <%s; sleep 0.1; echo again; : <%s; sleep 0.1; exit 0"
                            .formatted(lab.workload(), first, second),
                    "-wn1",
                    "--job-name=early");
            Shell.await("the job", () -> lab.output(id).contains("ready"));
            Instant beforeAgent = Instant.now();

            try (NodeAgent agent = new NodeAgent(lab, "n1")) {
                agent.awaitCommand(id, "bash");
                lab.open(first);
                Shell.await("the job", () -> lab.output(id).contains("again"));
                agent.restart();
                lab.open(second);

                NodeRecord job = agent.ended(id);
                assertThat(job.start()).isBefore(beforeAgent);
                assertThat(job.incompleteReasons()).contains("the job was already running when the agent found it");
                assertThat(job.details().name()).isEqualTo("early");
                assertThat(job.outcome()).isEqualTo(Outcome.COMPLETED);
                assertThat(job.memory().peakBytes()).isGreaterThanOrEqualTo(120 * MIB);
                assertThat(processes(job)).isEqualTo(Map.of("bash", 1L, "sleep", 2L));
                assertThat(job.steps()).extracting(StepUse::step).containsExactly("batch");
            }
        }
    }

    @Test
    void aScriptThatEndsUnseenNeverGetsItsEpilogsExitCode(@TempDir Path directory) throws Exception {
        Path epilog = Files.createFile(directory.resolve("epilog"));
        Shell.run("chmod", "755", directory, epilog).ok();
        try (SlurmLab lab = SlurmLab.start("JobAcctGatherType=jobacct_gather/linux", "TaskEpilog=" + epilog);
                NodeAgent agent = new NodeAgent(lab, "n1")) {
            Path gate = lab.gate("epilog");
            Path begun = lab.work().resolve("begun");
            Files.writeString(epilog, "#!/bin/sh\n: >%s; : <%s\n".formatted(begun, gate));
            String id = agent.whileStopped(() -> {
                String submitted = lab.submit("exit 7", "-wn1");
                Shell.await("the epilog", () -> Files.exists(begun));
                return submitted;
            });
            Shell.await("the job", () -> !agent.records(id).isEmpty());
            lab.open(gate);

            assertThat(agent.ended(id).exitCode()).isEqualTo(7);
        }
    }
}
