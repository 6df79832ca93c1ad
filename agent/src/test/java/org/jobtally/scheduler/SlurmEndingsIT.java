package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.jobtally.model.Outcome;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Each way in which a job ends under real Slurm, and what its report says first. */
@Tag("servers")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SlurmEndingsIT {
    private static SlurmLab lab;
    private static NodeAgent n1;
    private static String overdue;

    @BeforeAll
    static void start() throws Exception {
        lab = SlurmLab.startWithHooks();
        n1 = new NodeAgent(lab, "n1");
        // Slurm looks at time limits only twice a minute, so this job waits beside the others.
        overdue = submit("WORK hold 50 600; echo too late", "--time=2");
        n1.awaitCommand(overdue, "workload");
        lab.asRoot("scontrol", "update", "JobId=" + overdue, "EndTime=now+5").ok();
    }

    @AfterAll
    static void stop() {
        try (SlurmLab started = lab;
                NodeAgent agent = n1) {
            lab = null;
        }
    }

    private static String submit(String script, String option) throws Exception {
        return lab.submit(script.replace("WORK", lab.workload().toString()), "-wn1", "--mem=300M", option);
    }

    private static String submit(String script) throws Exception {
        return submit(script, "--time=60");
    }

    private static JsonNode assertEnds(String id, String outcome, String cause) throws Exception {
        JsonNode report = n1.process().awaitReport(id, "ended");
        String text = n1.process().get("/v1/jobs/" + id + "?format=text");
        assertThat(report.get("outcome").asText()).as(text).isEqualTo(outcome);
        assertThat(report.get("cause").asText()).as(text).matches(cause);
        assertThat(text.replace('\n', ' ')).startsWith(report.get("cause").asText());
        return report;
    }

    @Test
    void aMemoryKillInTheScriptNamesTheVictimAndNotABystander() throws Exception {
        assertEnds(
                submit("sleep 600 & WORK hold 400 0"),
                "out_of_memory",
                "The job ran out of memory at its limit of 300 MiB: the kernel killed workload at [23]\\d\\d MiB.");
    }

    @Test
    void aMemoryKillInAStepNamesItsLimit() throws Exception {
        assertEnds(
                submit("srun --mem=100M WORK hold 400 0; echo done"),
                "out_of_memory",
                "Step 0 ran out of memory at its own limit of 100 MiB: the kernel killed workload at [\\d.]+ MiB.");
    }

    @Test
    void aCancelNamesWhatWasRunning() throws Exception {
        String id = submit("WORK -n first burn 0.2; sleep 600");
        n1.awaitCommand(id, "sleep");
        lab.asRoot("scancel", id).ok();
        assertEnds(id, "cancelled", "The job was cancelled after .*, while sleep was running.");
        lab.awaitEnd(id);
        assertThat(lab.output(id)).contains("The job was cancelled");
    }

    @Test
    void aSigcontIsNoCancel() throws Exception {
        String id = submit("trap 'exit 0' CONT; sleep 600 & wait");
        n1.awaitCommand(id, "sleep");
        lab.asRoot("scancel", "--full", "--signal=CONT", id).ok();
        lab.awaitEnd(id);
        assertThat(n1.ended(id).outcome()).isEqualTo(Outcome.COMPLETED);
        assertThat(lab.output(id)).contains("completed");
    }

    @Test
    void aFailedProgramIsNamedAndNotItsLaunchers() throws Exception {
        assertEnds(
                submit("set -e; WORK hold 100 0; srun sort nosuch.txt; echo done"),
                "failed",
                "The job failed: sort exited with code 2.");
    }

    @Test
    void aSegmentationFaultIsNamed() throws Exception {
        String crash = "ulimit -c 0; %s perl -e 'kill SEGV => $$'";
        String cause = "The job crashed: perl died of a segmentation fault \\(SIGSEGV\\).";
        assertEnds(submit(crash.formatted("")), "failed", cause);
        assertEnds(submit(crash.formatted("exec")), "killed", cause);
    }

    @Test
    void aHealthyJobGetsATimeLimitAndKeepsItsStepAbleToStart() throws Exception {
        String script =
                "yes | head -1; grep -q nothing /dev/null; sleep 600 & srun --mem=%s WORK hold 100 2 && echo ok";
        String id = lab.submit(
                script.formatted("1G").replace("WORK", lab.workload().toString()), "-wn1", "--mem=1G", "--time=60");
        JsonNode report = n1.process().awaitReport(id, "ended");
        assertThat(report.get("cause").isNull()).isTrue();
        assertThat(report.get("failures")).isEmpty();
        assertThat(report.get("time_limit_seconds").asLong()).isEqualTo(3600);
        assertThat(report.at("/advice/options")).map(JsonNode::asText).containsExactly("--time=00:10:00");

        String mem = report.at("/advice/mem_with_steps").asText();
        String again =
                lab.run(script.formatted(mem).replace("WORK", lab.workload().toString()), "-wn1", "--mem=" + mem);
        assertThat(lab.output(again).lines()).contains("ok");
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aTimeoutNamesTheLimitAsItStoodAtTheEnd() throws Exception {
        JsonNode report = assertEnds(
                overdue, "timeout", "The job ran out of time at its limit of 00:01:00, while workload was running.");
        assertThat(report.at("/advice/options")).map(JsonNode::asText).containsExactly("--time=00:05:00");
        Shell.await("the summary", () -> lab.output(overdue).contains("The job ran out of time"));
    }
}
