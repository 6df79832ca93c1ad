package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.jobtally.scheduler.HandMadeCgroups.finish;
import static org.jobtally.scheduler.NodeAgent.processes;
import static org.jobtally.support.Sizes.MIB;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.StepUse;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Layouts and mishaps that Debian's Slurm does not make, on real cgroups. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LayoutsIT {
    private static final long USER = 61_001;
    /** Waits for the test, then runs a child that holds about 40 MiB. */
    private static final String WORK = "read -r; dd if=/dev/zero of=/dev/null bs=40M count=1 2>&-; exit 0";

    private HandMadeCgroups cgroups;
    private NodeAgent agent;

    @BeforeAll
    void start(@TempDir Path directory) throws Exception {
        cgroups = new HandMadeCgroups(directory.resolve("cgroup"));
        cgroups.make("slurm/uid_" + USER + "/job_90/step_batch");
        agent = new NodeAgent(Agent.configured(
                "layouts = ['slurm', 'openpbs', 'ocs', 'mine:queue/*-{job}', 'slurm:scope/{sluid}']",
                "--cgroup-root",
                cgroups.root()));
    }

    @AfterAll
    void stop() {
        Stream.ofNullable(agent).forEach(NodeAgent::close);
        Stream.ofNullable(cgroups).forEach(HandMadeCgroups::close);
    }

    private static String job(String id) {
        return "slurm/uid_" + USER + "/job_" + id;
    }

    private Process startWork(String id, String path, long uid, String... environment) throws Exception {
        Process process = cgroups.start(path, uid, WORK, environment);
        agent.awaitCommand(id, "bash");
        return process;
    }

    @ParameterizedTest
    @CsvSource({
        "openpbs, 12.head, pbs_jobs.service/jobid/12.head",
        "ocs, 45, ocs8012-jobs.slice/ocs8012.45.scope",
        "ocs, 46_2, ocs8012.slice/ocs8012-jobs.slice/ocs8012.46.2.scope",
        "mine, abc7, queue/x-abc7"
    })
    void anotherSchedulersJob(String scheduler, String id, String path) throws Exception {
        cgroups.make(path);
        Files.writeString(cgroups.memory(path + "/memory.limit_in_bytes"), "300M");
        finish(startWork(id, path, USER));
        cgroups.remove(path);

        NodeRecord job = agent.ended(id);
        assertThat(job.details().scheduler()).isEqualTo(scheduler);
        assertThat(job.uid()).isEqualTo(USER);
        assertThat(job.memory().requestedBytes()).isEqualTo(300 * MIB);
        assertThat(job.memory().peakBytes()).isBetween(40 * MIB, 70 * MIB);
        assertThat(processes(job)).isEqualTo(Map.of("bash", 1L, "dd", 1L));
    }

    @ParameterizedTest
    @CsvSource({"47, 47", "48_2, 48.2"})
    void aParallelJobOfOpenClusterSchedulerIsAllItsScopes(String id, String name) throws Exception {
        String slice = "ocs8012.slice/ocs8012-jobs.slice/ocs8012-jobs-" + name + ".slice";
        List<Process> tasks = new ArrayList<>();
        for (String task : List.of(".master", "-1.n1")) {
            String scope = slice + "/ocs8012." + name + task + ".scope";
            cgroups.make(scope);
            Files.writeString(cgroups.memory(scope + "/memory.limit_in_bytes"), "300M");
            tasks.add(startWork(id, scope, USER));
        }
        Shell.await("both tasks", () -> processes(agent.records(id).get(0)).get("bash") == 2);
        for (Process task : tasks) {
            finish(task);
        }
        cgroups.remove(slice);

        NodeRecord job = agent.ended(id);
        assertThat(job.memory().requestedBytes()).isEqualTo(600 * MIB);
        assertThat(processes(job)).isEqualTo(Map.of("bash", 2L, "dd", 2L));
    }

    @Test
    void aRestartLeavesOneJobUnderItsSluidThoughNoTitleTellsItsId() throws Exception {
        String job = "scope/s5K1KKYAYG5E00";
        Process daemon = cgroups.start(job + "/step_batch/slurm", 0, "exec -a 'slurmstepd: [78.batch]' cat");
        Shell.await("the job", () -> !agent.records("78").isEmpty());
        Process script = startWork("78", job + "/step_batch/user/task_0", USER);
        finish(daemon);
        agent.restart();

        assertThat(agent.records("78")).singleElement().matches(record -> record.end() == null);
        finish(script);
        cgroups.remove(job);
        NodeRecord record = agent.ended("s5K1KKYAYG5E00.batch");
        assertThat(record.details().get(Fact.SLUID)).isEqualTo("s5K1KKYAYG5E00");
        assertThat(processes(record)).containsEntry("dd", 1L);
    }

    @Test
    void aLimitThatIsLoweredLeavesTheRequestAlsoAcrossARestart() throws Exception {
        List<String> limited = List.of(job("10"), job("10") + "/step_batch", job("10") + "/step_0");
        for (String path : limited.subList(0, 2)) {
            cgroups.make(path);
            Files.writeString(cgroups.memory(path + "/memory.limit_in_bytes"), "2G");
        }
        Process script = startWork("10", job("10") + "/step_batch/task_0", USER);
        for (String path : limited) {
            cgroups.make(path);
            Files.writeString(cgroups.memory(path + "/memory.limit_in_bytes"), "100M");
        }
        Process task = startWork("10", job("10") + "/step_0/task_0", USER);
        agent.restart();
        finish(task);
        finish(script);
        cgroups.remove(job("10"));

        NodeRecord job = agent.ended("10");
        assertThat(job.memory().requestedBytes()).isEqualTo(2048 * MIB);
        assertThat(job.steps())
                .extracting(step -> step.memory().requestedBytes())
                .containsExactly(2048 * MIB, 2048 * MIB);
    }

    @Test
    void anOldBatchStepWhoseTaskDirectoryVanishesLosesNothing() throws Exception {
        String step = job("1") + "/step_4294967294";
        cgroups.make(job("1"));
        Files.writeString(cgroups.memory(job("1") + "/memory.limit_in_bytes"), "500M");
        Process script = startWork("1", step + "/task_0", USER);
        cgroups.move(script, step);
        cgroups.remove(step + "/task_0");
        finish(script);
        Shell.await(
                "the final counters",
                () -> agent.records("1").get(0).steps().get(0).isFinal());
        cgroups.remove(job("1"));

        NodeRecord job = agent.ended("1");
        assertThat(job.memory().requestedBytes()).isEqualTo(500 * MIB);
        assertThat(processes(job)).isEqualTo(Map.of("bash", 1L, "dd", 1L));
        assertThat(job.steps()).extracting(StepUse::step).containsExactly("batch");
        assertThat(job.steps().get(0).memory().cgroupPeakBytes()).isGreaterThan(40 * MIB);
    }

    /** Slurm removes one hierarchy after another, and an agent that is behind can come upon the last after the first. */
    @Test
    void whatRemainsOfAStepInOneHierarchyIsNoNextAttempt() throws Exception {
        finish(startWork("11", job("11") + "/step_0/task_0", USER));
        cgroups.remove(job("11"));
        letTheAgentLook();
        Files.createDirectories(cgroups.memory(job("11") + "/step_0"));
        letTheAgentLook();
        Files.delete(cgroups.memory(job("11") + "/step_0"));
        Files.delete(cgroups.memory(job("11")));
        Process next = startWork("11", job("11") + "/step_1/task_0", USER);
        letTheAgentLook();
        finish(next);
        cgroups.remove(job("11"));

        assertThat(agent.records("11"))
                .singleElement()
                .satisfies(
                        job -> assertThat(job.steps()).extracting(StepUse::step).containsExactly("0", "1"));
    }

    /** A hook's call has the agent handle the cgroup events that wait. */
    private void letTheAgentLook() {
        Shell.run(
                        "env",
                        "SLURM_JOB_ID=999",
                        "JOBTALLY_DEADLINE=60",
                        "JOBTALLY_SOCKET=" + agent.process().socket(),
                        Checkout.ROOT.resolve("deploy/slurm/prolog"))
                .ok();
    }

    @Test
    void aCgroupMadeAgainAtOnceIsTheNextAttempt() throws Exception {
        String task = job("2") + "/step_batch/task_0";
        finish(startWork("2", task, USER));
        cgroups.remove(job("2"));
        Process again = cgroups.start(task, USER, "read -r; exit 0");
        Shell.await("the second attempt", () -> agent.records("2").size() == 2);
        agent.awaitCommand("2", "bash");
        finish(again);
        cgroups.remove(job("2"));

        List<NodeRecord> attempts = agent.ended("2", 2);
        assertThat(attempts)
                .extracting(NodeRecord::attempt, NodeAgent::processes)
                .containsExactly(tuple(0, Map.of("bash", 1L, "dd", 1L)), tuple(1, Map.of("bash", 1L)));
        assertThat(attempts.get(1).memory().peakBytes()).isLessThan(20 * MIB);
        assertThat(attempts.get(1).memory().requestedBytes()).isNull();
    }

    @Test
    void anIdThatAnotherUserGetsSharesNothing() throws Exception {
        Process first = startWork("3", job("3") + "/step_0/task_0", USER, "SLURM_JOB_ID=3", "SLURM_JOB_NAME=secret");
        Shell.await(
                "the name",
                () -> "secret".equals(agent.records("3").get(0).details().name()));
        finish(first);
        cgroups.remove(job("3"));
        Process other = cgroups.start("slurm/uid_61002/job_3/step_batch/task_0", 61_002, "read -r; exit 0");
        Shell.await("the second job", () -> agent.records("3").size() == 2);
        finish(other);
        cgroups.remove("slurm/uid_61002");

        assertThat(agent.ended("3", 2))
                .extracting(
                        NodeRecord::uid,
                        NodeRecord::attempt,
                        job -> job.details().name())
                .containsExactly(tuple(USER, 0, "secret"), tuple(61_002L, 0, null));
    }

    @Test
    void aCgroupThatVanishesUnderALiveProcessLeavesValuesThatAreNotFinal() throws Exception {
        Process bystander = startWork("5", job("5") + "/step_batch/task_0", USER);
        Process script = startWork("4", job("4") + "/step_batch/task_0", USER);
        cgroups.make("elsewhere");
        cgroups.move(script, "elsewhere");
        cgroups.remove(job("4"));

        NodeRecord job = agent.ended("4");
        assertThat(job.memory().cgroupPeakBytes()).isNotNull();
        assertThat(job.memory().peakFinal()).isFalse();
        assertThat(job.steps()).extracting(StepUse::isFinal).containsExactly(false);
        finish(script);
        finish(bystander);
        cgroups.remove(job("5"));
        assertThat(processes(agent.ended("5"))).isEqualTo(Map.of("bash", 1L, "dd", 1L));
    }

    @Test
    void aLeftoverCgroupIsNoJobUntilItIsUsed() throws Exception {
        assertThat(agent.records("90")).isEmpty();

        finish(startWork("90", job("90") + "/step_batch", USER));
        cgroups.remove(job("90"));
        assertThat(processes(agent.ended("90"))).isEqualTo(Map.of("bash", 1L, "dd", 1L));
    }

    @Test
    void aDirectoryNamedByItsSluidGetsTheIdFromItsStepDaemon() throws Exception {
        String job = "scope/s5K1KKYAYG5D00";
        Process daemon = cgroups.start(job + "/step_batch/slurm", 0, "exec -a 'slurmstepd: [77.batch]' cat");
        Shell.await("the job", () -> !agent.records("77").isEmpty());
        Process script = cgroups.start(job + "/step_batch/user/task_0", USER, WORK, "SLURM_JOB_ID=77");
        Shell.await("the owner", () -> Objects.equals(agent.records("77").get(0).uid(), USER));
        finish(script);
        finish(daemon);
        cgroups.remove(job);

        assertThat(processes(agent.ended("77"))).containsEntry("dd", 1L);
    }

    @Test
    void aTaskThatStaysInTaskSpecialStillGivesItsJobsNameAndOutcome() throws Exception {
        String task = job("8") + "/step_batch/user/task_special";
        cgroups.make(task);
        Process daemon = cgroups.startStepDaemon(job("8") + "/step_batch", """
                (for top in %s/*; do echo $BASHPID >$top/%s/cgroup.procs; done
                 export SLURM_JOB_ID=8 SLURM_JOB_NAME=special
                 exec setpriv --reuid=%d --clear-groups --regid=1 sh -c 'read line; exit 3')
                exit 0""".formatted(cgroups.root(), task, USER));
        agent.awaitCommand("8", "sh");
        Shell.await(
                "the name",
                () -> "special".equals(agent.records("8").get(0).details().name()));
        finish(daemon);
        cgroups.remove(job("8"));

        assertThat(agent.ended("8").exitCode()).isEqualTo(3);
    }

    @Test
    void anEpilogInsideItsJobDoesNotHideAFailedTask() throws Exception {
        Process task = cgroups.start(job("9") + "/step_0/task_0", USER, "read -r; exit 3");
        agent.awaitCommand("9", "bash");
        Process epilog = cgroups.start(
                job("9") + "/step_extern",
                0,
                "read -r; exec " + Checkout.ROOT.resolve("deploy/slurm/epilog"),
                "SLURM_JOB_ID=9",
                "SLURM_JOB_EXIT_CODE=0",
                "JOBTALLY_DEADLINE=60",
                "JOBTALLY_SOCKET=" + agent.process().socket());
        finish(task);
        finish(epilog);

        NodeRecord job = agent.ended("9");
        cgroups.remove(job("9"));
        assertThat(job.outcome()).isEqualTo(Outcome.FAILED);
        assertThat(job.exitCode()).isEqualTo(3);
    }

    @Test
    void thousandsOfNestedCgroupsHarmNoJob() throws Exception {
        Process greedy = startWork("6", job("6") + "/step_batch/task_0", USER);
        for (int i = 0; i < 1500; i++) {
            Files.createDirectory(cgroups.memory(job("6") + "/step_batch/task_0/nested" + i));
            Files.createDirectory(cgroups.memory(job("6") + "/step_batch/task_" + (i + 1)));
        }
        finish(startWork("7", job("7") + "/step_batch/task_0", USER));
        cgroups.remove(job("7"));
        finish(greedy);
        cgroups.remove(job("6"));

        for (String id : List.of("6", "7")) {
            assertThat(processes(agent.ended(id))).isEqualTo(Map.of("bash", 1L, "dd", 1L));
            assertThat(agent.ended(id).memory().peakBytes()).isGreaterThan(40 * MIB);
        }
    }
}
