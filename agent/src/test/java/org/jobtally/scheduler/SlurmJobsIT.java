package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.jobtally.scheduler.NodeAgent.processes;
import static org.jobtally.support.Sizes.MIB;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.model.Figure;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.OomVictim;
import org.jobtally.model.Outcome;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Run;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Jobs of every kind under real Slurm, with the four hooks installed. */
@Tag("servers")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class SlurmJobsIT {
    private SlurmLab lab;
    private NodeAgent n1;
    private NodeAgent n2;
    private Path workload;

    @BeforeAll
    void start() throws Exception {
        lab = SlurmLab.startWithHooks();
        workload = lab.workload();
        n1 = new NodeAgent(lab, "n1");
        n2 = new NodeAgent(lab, "n2");
    }

    @AfterAll
    void stop() {
        Stream.of(n1, n2).filter(Objects::nonNull).forEach(NodeAgent::close);
        Stream.ofNullable(lab).forEach(SlurmLab::close);
    }

    @AfterEach
    void cancelWhatAFailureLeft() {
        lab.asRoot("scancel", "--user=u" + SlurmLab.USER);
    }

    private String summary(String jobId, String suffix) throws Exception {
        Path file = n1.process().stateDir().resolve("summaries/" + jobId + suffix);
        Shell.await(file.toString(), () -> Files.exists(file));
        return Files.readString(file);
    }

    @Test
    void aBatchJobWithoutSrun() throws Exception {
        String id = lab.run(
                workload + " hold 100 0.3; " + workload + " burn 0.3; /bin/true; echo last line",
                "-wn1",
                "--mem=1G",
                "--job-name=a b|c",
                "--account=physics");

        NodeRecord job = n1.ended(id);
        assertThat(job)
                .extracting(NodeRecord::cluster, NodeRecord::uid, NodeRecord::user, NodeRecord::outcome)
                .containsExactly("lab", 61_001L, "u61001", Outcome.COMPLETED);
        assertThat(job.incompleteReasons()).isEmpty();
        assertThat(job.details())
                .extracting(JobDetails::name, JobDetails::account, JobDetails::partition, JobDetails::nodeList)
                .containsExactly("a b|c", "physics", "main", "n1");
        assertThat(processes(job)).isEqualTo(Map.of("bash", 1L, "workload", 2L, "true", 1L));
        assertThat(job.cpu().allocated()).isEqualTo(1);
        assertThat(job.cpuset()).matches("\\d+");
        assertThat(job.cpu().seconds()).isBetween(0.3, 2.0);
        assertThat(job.memory().requestedBytes()).isEqualTo(1024 * MIB);
        assertThat(job.memory().peakBytes()).isBetween(100 * MIB, 150 * MIB);
        assertThat(job.memory().peakFinal()).isTrue();
        assertThat(job.steps()).extracting(StepUse::step, StepUse::isFinal).containsExactly(tuple("batch", true));
        assertThat(lab.output(id)).containsSubsequence("last line", "workload", "--mem=", "completed");
        assertThat(summary(id, ".txt")).contains("completed", "workload");
        assertThat(summary(id, ".json")).contains("\"job_id\": \"" + id + "\"");
    }

    @Test
    void twoStepsHaveTheirOwnFiguresAndTheScriptsStatusIsTheJobs() throws Exception {
        String id = lab.run(
                "srun -n2 " + workload + " hold 40 1; srun -n1 " + workload + " hold 150 0.2; exit 3",
                "-wn1",
                "-N1",
                "-n2",
                "--mem-per-cpu=300M");

        NodeRecord job = n1.ended(id);
        assertThat(job).extracting(NodeRecord::outcome, NodeRecord::exitCode).containsExactly(Outcome.FAILED, 3);
        assertThat(job.details().tasks()).isEqualTo(2);
        assertThat(job.details().memPerCpuBytes()).isEqualTo(300 * MIB);
        assertThat(job.memory().requestedBytes()).isEqualTo(600 * MIB);
        assertThat(processes(job)).containsOnlyKeys("bash", "srun", "workload").containsEntry("workload", 3L);
        assertThat(job.steps()).extracting(StepUse::step).containsExactly("batch", "0", "1");
        assertThat(job.steps()).allMatch(StepUse::isFinal);
        assertThat(job.steps().get(1).processes()).isEqualTo(2);
        assertThat(job.steps().get(1).memory().cgroupPeakBytes()).isBetween(40 * MIB, 120 * MIB);
        assertThat(job.steps().get(2).memory().cgroupPeakBytes()).isBetween(150 * MIB, 190 * MIB);
        assertThat(lab.output(id)).containsOnlyOnce("jobtally: job " + id).contains("failed");
    }

    @Test
    void thePeakOfAHealthyJobIsFinal() throws Exception {
        String script = """
                case $((SLURM_ARRAY_TASK_ID %% 6)) in
                  0) exit 0 ;;
                  1) exec %1$s hold 30 0 ;;
                  2) srun %1$s hold 30 0 ;;
                  3) %1$s together 2 20 | cat ;;
                  4) sleep 600 & %1$s hold 30 0.1 ;;
                  5) %1$s orphans 20 ;;
                esac""".formatted(workload);
        String id = lab.run(script, "-wn1", "-pshared", "--mem=200M", "--array=0-11");

        assertThat(n1.ended(id, 12)).allSatisfy(job -> {
            assertThat(job.memory().peakFinal()).as(job.details().arrayTaskId()).isTrue();
            assertThat(lab.output(job.jobId())).contains("completed").doesNotContain("not final");
        });
    }

    @Test
    void adviceForEachCpuFitsTheFullestStep() throws Exception {
        String step = "srun --exact -n1 " + workload;
        String script = step + " hold 200 1 & " + step + " hold 10 1; wait $!";
        String id = lab.run(script, "-wn1", "-N1", "-n2", "--mem-per-cpu=600M");

        assertThat(n1.ended(id).steps())
                .extracting(use -> use.memory().requestedBytes())
                .containsExactly(1200 * MIB, 600 * MIB, 600 * MIB);
        String advised = summary(id, ".txt").replaceFirst("(?s).*(--mem-per-cpu=\\w+).*", "$1");
        assertThat(advised).matches("--mem-per-cpu=2\\d\\dM");
        assertThat(n1.ended(lab.run(script, "-wn1", "-N1", "-n2", advised)).outcome())
                .isEqualTo(Outcome.COMPLETED);
    }

    @Test
    void cacheThatFillsAStepsLimitIsNotItsNeed() throws Exception {
        String write = "dd if=/dev/zero of=cached bs=1M count=900 status=none; sleep 1; ";
        String id = lab.run(
                "srun -n2 " + workload + " hold 300 1; srun --exact -n1 sh -c '" + write + workload
                        + " exec 100'; rm cached",
                "-wn1",
                "-N1",
                "-n2",
                "--mem-per-cpu=600M");

        NodeRecord job = n1.ended(id);
        assertThat(job.steps().get(1).memory().peakBytes())
                .isBetween(600 * MIB, job.memory().peakBytes());
        assertThat(job.steps().get(2).memory().cgroupPeakBytes()).isGreaterThan(590 * MIB);
        assertThat(job.steps().get(2).memory().peakBytes()).isBetween(100 * MIB, 300 * MIB);
        assertThat(job.usage().get(Figure.REUSED_FILE_BYTES)).isLessThan(32 * MIB);
        assertThat(summary(id, ".txt")).containsPattern("--mem-per-cpu=[34]\\d\\dM");
    }

    @Test
    void theComponentsOfOneStepAreSteps() throws Exception {
        String hold = "-N1 -n1 " + workload + " hold 30 1";
        String id = lab.run("srun " + hold + " : " + hold, "-N2", "-n2", "--mem=200M");

        List<NodeRecord> nodes = List.of(n1.ended(id), n2.ended(id));
        assertThat(nodes).allSatisfy(node -> assertThat(processes(node)).containsEntry("workload", 1L));
        assertThat(nodes.stream().flatMap(node -> node.steps().stream()).map(StepUse::step))
                .containsExactlyInAnyOrder("batch", "0+0", "0+1");
    }

    @Test
    void aJobWithoutAScriptIsKilledWhenItsTasksAre() throws Exception {
        Path idFile = lab.work().resolve("scriptless");
        // salloc outlives the step and exits with 0, as the controller's word is after a time limit.
        lab.asUser(
                        SlurmLab.USER,
                        "salloc",
                        "-wn1",
                        "--mem=1G",
                        "sh",
                        "-c",
                        "echo $SLURM_JOB_ID >" + idFile + "; srun sh -c 'sleep 1; kill $$'; true")
                .ok();
        String id = Files.readString(idFile).strip();

        assertThat(n1.ended(id))
                .extracting(NodeRecord::outcome, NodeRecord::exitCode)
                .containsExactly(Outcome.KILLED, 143);
        assertThat(summary(id, ".txt")).doesNotContain("--mem=");
    }

    @Test
    void eachTaskOfAnArrayIsAJob() throws Exception {
        String id = lab.run(workload + " hold $((SLURM_ARRAY_TASK_ID * 30)) 0.2", "-wn1", "--array=2,4");

        assertThat(n1.ended(id, 2))
                .extracting(job -> job.details().arrayJobId())
                .containsOnly(id);
        assertThat(n1.ended(id + "_2").memory().peakBytes()).isBetween(60 * MIB, 110 * MIB);
        NodeRecord last = n1.ended(id + "_4");
        assertThat(last.memory().peakBytes()).isBetween(120 * MIB, 170 * MIB);
        assertThat(lab.output(last.jobId())).contains(id + "_4");
    }

    @Test
    void eachComponentOfAHeterogeneousJobIsAJob() throws Exception {
        String id = lab.run(
                "srun --het-group=1 " + workload + " hold 50 0.2", "-wn1", "--mem=200M", ":", "-wn2", "--mem=300M");

        assertThat(n1.ended(id + "+0").memory().requestedBytes()).isEqualTo(200 * MIB);
        NodeRecord second = n2.ended(id + "+1");
        assertThat(second.memory().requestedBytes()).isEqualTo(300 * MIB);
        assertThat(processes(second)).isEqualTo(Map.of("workload", 1L));
    }

    @Test
    void aCancelledJobSaysSoThoughItsScriptTrapsTheSignal() throws Exception {
        String id = lab.submit(workload + " hold 50 600; echo too late", "-wn1");
        n1.awaitCommand(id, "workload");
        lab.asRoot("scancel", "--full", "--signal=KILL", id).ok();
        String gently = lab.submit("exec " + workload + " hold 50 600", "-wn1");
        n1.awaitCommand(gently, "workload");
        lab.asRoot("scancel", gently).ok();

        String trapping = lab.submit("trap 'exit 0' TERM; sleep 600 & wait", "-wn1");
        n1.awaitCommand(trapping, "sleep");
        lab.asRoot("scancel", trapping).ok();

        for (String cancelled : List.of(id, gently, trapping)) {
            assertThat(n1.ended(cancelled).outcome()).isEqualTo(Outcome.CANCELLED);
            assertThat(summary(cancelled, ".txt")).contains("cancelled").doesNotContain("--mem=");
        }
        assertThat(lab.output(trapping)).contains("cancelled").doesNotContain("completed");
    }

    @Test
    void aRequeuedJobHasTwoAttempts() throws Exception {
        String id = lab.submit(
                "if [ -z \"$SLURM_RESTART_COUNT\" ]; then sleep 600; else " + workload + " hold 50 0.1; fi",
                "-wn1",
                "--requeue");
        n1.awaitCommand(id, "sleep");
        lab.asRoot("scontrol", "requeue", id).ok();
        summary(id, ".txt");
        // A node refuses a job within the second in which it was ended there.
        Thread.sleep(2000);
        Shell.await(
                "the release",
                () -> lab.asRoot("scontrol", "update", "JobId=" + id, "StartTime=now")
                                .status()
                        == 0);

        assertThat(n1.ended(id, 2))
                .extracting(NodeRecord::attempt, NodeRecord::outcome, NodeAgent::processes)
                .containsExactly(
                        tuple(0, Outcome.KILLED, Map.of("bash", 1L, "sleep", 1L)),
                        tuple(1, Outcome.COMPLETED, Map.of("bash", 1L, "workload", 1L)));
    }

    @Test
    void aJobKilledForMemorySaysSo() throws Exception {
        String id = lab.run(workload + " hold 400 1; echo went on", "-wn1", "--mem=100M");

        NodeRecord job = n1.ended(id);
        assertThat(job.outcome()).isEqualTo(Outcome.OUT_OF_MEMORY);
        assertThat(job.oomKills()).isEqualTo(1);
        assertThat(job.oomVictim()).extracting(OomVictim::command).isEqualTo("workload");
        assertThat(job.steps()).extracting(StepUse::oomKills).containsExactly(1L);
        assertThat(lab.output(id)).contains("out of memory");
    }

    @Test
    void stepsOnASecondNodeAreOneRecordThoughItsCgroupGoesBetweenThem() throws Exception {
        String step = "srun -N1 -n1 -wn2 " + workload;
        String id = lab.run(step + " hold 90 0.2; sleep 0.5; " + step + " burn 0.2", "-N2", "--mem=400M");

        NodeRecord second = n2.ended(id);
        assertThat(second.steps()).extracting(StepUse::step).containsExactly("0", "1");
        assertThat(processes(second)).isEqualTo(Map.of("workload", 2L));
        assertThat(second.memory().peakBytes()).isBetween(90 * MIB, 130 * MIB);
        assertThat(second.outcome()).isEqualTo(Outcome.COMPLETED);
        assertThat(second.details().nodeCount()).isEqualTo(2);
        assertThat(processes(n1.ended(id))).containsOnlyKeys("bash", "srun", "sleep");
    }

    @Test
    void twoJobsOfOneUserOnOneCpuGetExactlyTheirOwnProcesses() throws Exception {
        Path gate = lab.gate("both");
        String cpus = "-c"
                + lab.asRoot("sinfo", "-h", "-nn1", "-pshared", "-o%c")
                        .ok()
                        .out()
                        .strip();
        // Each waits at the pipe for the other.
        String first =
                lab.submit(": <" + gate + "; " + workload + " orphans 200", "-wn1", "-pshared", cpus, "--mem=99M");
        String second =
                lab.submit(": >" + gate + "; " + workload + " orphans 300", "-wn1", "-pshared", cpus, "--mem=99M");

        assertThat(processes(n1.ended(first))).isEqualTo(Map.of("bash", 1L, "workload", 401L));
        assertThat(processes(n1.ended(second))).isEqualTo(Map.of("bash", 1L, "workload", 601L));
        assertThat(n1.ended(first).cpuset()).isEqualTo(n1.ended(second).cpuset());
    }

    @Test
    void startHooksFinishBeforeTheFirstCommandAndEndHooksGetTheRecord() throws Exception {
        Path seen = lab.files().resolve("seen-");
        Path start = n2.hook(
                "job-start.d/note", "sleep 1; echo $JOBTALLY_UID $JOBTALLY_CPUSET >" + seen + "$JOBTALLY_JOB_ID");
        Path end = n2.hook(
                "job-end.d/note",
                "{ echo $JOBTALLY_OUTCOME $JOBTALLY_PEAK_BYTES; cat $JOBTALLY_RECORD -; } >" + seen + "part; mv " + seen
                        + "part " + seen + "end-$JOBTALLY_JOB_ID");
        try {
            String id = lab.run("cat " + seen + "$SLURM_JOB_ID; grep Cpus_allowed_list /proc/self/status", "-wn2");

            NodeRecord job = n2.ended(id);
            assertThat(lab.output(id)).startsWith("61001 " + job.cpuset() + "\nCpus_allowed_list:\t" + job.cpuset());
            Path note = Path.of(seen + "end-" + id);
            Shell.await("the end hook", () -> Files.exists(note));
            assertThat(Files.readString(note))
                    .startsWith("completed " + job.memory().peakBytes() + "\n")
                    .containsSubsequence("\"job_id\"", "jobtally: job " + id);
        } finally {
            Files.delete(start);
            Files.delete(end);
        }
    }

    @Test
    void afterOneTimeoutLaterRanksDoNotWaitForAStartHook() throws Exception {
        Path release = lab.files().resolve("release");
        Path hook = n2.hook("job-start.d/slow", "until [ -e " + release + " ]; do sleep 0.2; done");
        // Only the batch script has a short deadline. The step's would outlast the hook, which it must not wait for.
        lab.hookSettings(
                "[ -n \"$SLURM_STEP_ID\" ] || [ $SLURM_SCRIPT_CONTEXT != prolog_task ] || JOBTALLY_DEADLINE=2",
                "[ -z \"$SLURM_STEP_ID\" ] || JOBTALLY_DEADLINE=200");
        try {
            String id = lab.run("sleep 2; srun echo ran", "-wn2");

            assertThat(lab.output(id)).startsWith("ran");
            assertThat(n2.process().log()).doesNotContain("was ended after");
        } finally {
            Files.createFile(release);
            Files.delete(hook);
            lab.hookSettings();
        }
    }

    @Test
    void theGresExampleRunsItsServiceFromTheFirstJobToTheLast() throws Exception {
        Path service = lab.files().resolve("service");
        Path scripts = Files.createDirectory(lab.hooks().resolve("gres.d"));
        Shell.run("cp", Checkout.ROOT.resolve("deploy/hooks/gres-service"), scripts)
                .ok();
        String commands = "GRES_START='echo start >>" + service + "' GRES_STOP='echo stop >>" + service + "'";
        try {
            lab.hookSettings("JOBTALLY_GRES_SOURCE=scontrol", commands);
            String holder = lab.submit("sleep 600", "-wn1", "--gres=ime", "-pshared");
            n1.awaitCommand(holder, "sleep");
            lab.hookSettings("JOBTALLY_GRES_SOURCE=squeue", commands);
            String second = lab.submit("sleep 600", "-wn1", "--gres=ime:1", "-pshared");
            String without = lab.submit("sleep 600", "-wn1", "--job-name=gres:ime", "-pshared");
            n1.awaitCommand(second, "sleep");
            n1.awaitCommand(without, "sleep");
            cancel(holder);
            assertThat(service).hasContent("start");

            cancel(second);
            assertThat(service).hasContent("start\nstop");
            cancel(without);
            assertThat(service).hasContent("start\nstop");
        } finally {
            lab.hookSettings();
        }
    }

    @Test
    void tasksFollowsAShellAndThreeChildrenAndRefusesAnotherUser() throws Exception {
        Path rise = lab.gate("rise");
        Path fall = lab.gate("fall");
        String id = lab.submit(
                ": <%s; for i in 1 2 3; do %s hold 60 600 & done; : <%s; kill $(jobs -p); wait; : <%s"
                        .formatted(rise, workload, fall, lab.gate("end")),
                "-wn1");
        n1.awaitCommand(id, "bash");
        Path home = Files.createDirectory(lab.files().resolve("reader"));
        List<Object> owner = Run.asUser(SlurmLab.USER, home);

        awaitTask(owner, id, 1, 0, 20);
        lab.open(rise);
        awaitTask(owner, id, 4, 180, 220);
        Shell.Result other = tasks(
                Run.asUser(
                        SlurmLab.OTHER_USER, Files.createDirectory(lab.files().resolve("other"))),
                id);
        assertThat(other.status()).isEqualTo(1);
        assertThat(other.out()).isEmpty();
        assertThat(other.err()).contains("no running job " + id + " of yours");
        lab.open(fall);
        awaitTask(owner, id, 1, 0, 20);
        cancel(id);
    }

    @Test
    void watchShowsATasksShareOfItsStepsLimitAndEndsWithTheJob() throws Exception {
        String id = lab.submit("srun --mem=200M " + workload + " hold 100 600", "-wn1", "--mem=500M", "-Jfit");
        n1.awaitCommand(id, "workload");
        Path shown = lab.files().resolve("watched");
        Process watch = new ProcessBuilder(
                        Checkout.LAUNCHER.toString(),
                        "tasks",
                        id,
                        "--watch",
                        "--parsable",
                        "--socket",
                        lab.socket("n1").toString())
                .redirectOutput(shown.toFile())
                .start();
        try {
            Shell.await(
                    "two rows of an idle task at half of its limit",
                    () -> Files.readAllLines(shown).stream()
                                    .filter(line ->
                                            line.matches("task.*\\|209715200\\|0\\.5\\d*\\|0\\.0\\|fit\\|\\|workload"))
                                    .count()
                            >= 2);
            cancel(id);
            Shell.await("the watch's end", () -> !watch.isAlive());

            assertThat(watch.exitValue()).isZero();
            assertThat(Files.readString(shown)).containsOnlyOnce("level|").doesNotContain("\033");
        } finally {
            watch.destroyForcibly();
        }
    }

    @Test
    void onlyRootEndsAJobAndOnlyItsOwnProcessesHaveItRead() throws Exception {
        String id = lab.submit("sleep 600", "-wn1");
        n1.awaitCommand(id, "sleep");

        for (String hook : List.of("prolog", "epilog", "task-prolog", "task-epilog")) {
            Shell.Result call = lab.asUser(
                    SlurmLab.USER,
                    "curl",
                    "-s",
                    "-w",
                    "%{http_code}",
                    "--noproxy",
                    "*",
                    "--unix-socket",
                    lab.socket("n1"),
                    "-d",
                    "SLURM_JOB_ID=" + id,
                    "http://localhost/v1/hooks/" + hook);
            assertThat(call.out()).as(hook).endsWith("403");
        }
        assertThat(n1.records(id)).extracting(NodeRecord::state).containsExactly(State.RUNNING);
        cancel(id);
    }

    private void cancel(String jobId) throws Exception {
        lab.asRoot("scancel", jobId).ok();
        lab.awaitEnd(jobId);
    }

    private Shell.Result tasks(List<Object> launcher, String jobId) {
        return Shell.run(
                Stream.concat(launcher.stream(), Stream.of("tasks", jobId, "--parsable", "--socket", lab.socket("n1")))
                        .toArray());
    }

    private void awaitTask(List<Object> launcher, String jobId, int count, long leastMib, long mostMib)
            throws Exception {
        Shell.await(count + " processes of " + leastMib + " to " + mostMib + " MiB", () -> {
            List<String> lines = tasks(launcher, jobId).ok().out().lines().toList();
            assertThat(lines)
                    .extracting(line -> line.split("\\|", -1)[0])
                    .containsExactly("level", "task", "step", "node");
            String[] task = lines.get(1).split("\\|", -1);
            assertThat(List.of(task[3], task[4], task[6])).containsExactly("batch", "0", "bash");
            long rssMib = Long.parseLong(task[8]) / MIB;
            return Integer.parseInt(task[7]) == count && rssMib >= leastMib && rssMib <= mostMib;
        });
    }
}
