package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import java.util.List;
import java.util.UUID;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.StepUse;
import org.jobtally.model.merge.Merge;
import org.jobtally.report.AdviceText;
import org.jobtally.report.Reports;
import org.jobtally.support.Sizes;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs under real Slurm with no hooks, each run again as it was advised. */
@Tag("servers")
class SlurmAdviceIT {
    private static SlurmLab lab;
    private static NodeAgent n1;

    @BeforeAll
    static void start() throws Exception {
        lab = SlurmLab.start();
        n1 = new NodeAgent(lab, "n1");
    }

    @AfterAll
    static void stop() {
        try (SlurmLab started = lab;
                NodeAgent agent = n1) {
            lab = null;
        }
    }

    private static NodeRecord run(String script, String... options) throws Exception {
        return n1.ended(lab.run(script.replace("WORK", lab.workload().toString()), options));
    }

    private static AdviceText advice(NodeRecord job) {
        System.out.println(Reports.nodeSummary(job));
        return AdviceText.of(Merge.of(List.of(job)).advice());
    }

    @Test
    void theControllerTellsASnakemakeJobsRule() throws Exception {
        NodeRecord job =
                run("sleep 0.5", "-wn1", "--job-name=" + UUID.randomUUID(), "--comment=rule_sort_wildcards_a=b c");
        assertThat(job.details().get(Fact.COMMENT)).isEqualTo("rule_sort_wildcards_a=b c");
    }

    @Test
    void unevenRanksFitOnTwoNodes() throws Exception {
        String script = "srun sh -c 'WORK hold $((400 - 300 * SLURM_PROCID)) 1; exit' && echo all done";
        AdviceText advice = advice(run(script, "-wn1", "-N1", "-n2", "--mem-per-cpu=1000M"));
        assertThat(Sizes.parse(advice.memPerCpu())).isBetween(480 * MIB, 550 * MIB);

        NodeRecord again = run(script, "-N2", "-n2", "--mem-per-cpu=" + advice.memPerCpu());
        assertThat(lab.output(again.jobId())).contains("all done");
    }

    @Test
    void stepsThatAskForMemoryStillStartTogether() throws Exception {
        // Each step waits for the other at a pipe, so both must run at once.
        String script = "p=pipe-$SLURM_JOB_ID; mkfifo $p; step='timeout 30 srun --exact -n1 --mem=%s sh -c';"
                + " $step \"WORK hold 200 1; : <$p\" & $step \": >$p\" && wait $! && echo all done";
        AdviceText advice = advice(run(script.formatted("1000M"), "-wn1", "-N1", "-n2", "--mem=2000M"));
        assertThat(advice.options()).isEmpty();
        assertThat(advice.steps()).hasSize(1);
        assertThat(Sizes.parse(advice.memWithSteps())).isLessThan(600 * MIB);

        NodeRecord again = run(
                script.formatted(advice.steps().get(0).mem()), "-wn1", "-N1", "-n2", "--mem=" + advice.memWithSteps());
        assertThat(lab.output(again.jobId())).contains("all done");
        assertThat(again.steps()).extracting(StepUse::step).containsExactlyInAnyOrder("batch", "0", "1");
    }

    @ParameterizedTest
    @ValueSource(ints = {60, 150})
    void theRequestIsKnownAndTheAdviceHoldsWhateverPartOfItTheSiteAllows(int percent) throws Exception {
        try (SlurmLab site = SlurmLab.start("AllowedRAMSpace=" + percent);
                NodeAgent agent = new NodeAgent(site, "n1")) {
            String script = "srun --mem=%s " + site.workload() + " hold 300 1 && echo all done";
            NodeRecord job = agent.ended(site.run(script.formatted("1500M"), "-wn1", "--mem=2000M"));
            assertThat(job.memory().requestedBytes()).isEqualTo(2000 * MIB);
            assertThat(job.steps())
                    .extracting(step -> step.memory().requestedBytes())
                    .containsExactly(2000 * MIB, 1500 * MIB);

            AdviceText advice = advice(job);
            String again =
                    site.run(script.formatted(advice.steps().get(0).mem()), "-wn1", "--mem=" + advice.memWithSteps());
            assertThat(site.output(again)).contains("all done");
        }
    }

    @Test
    void aStepKilledAtItsOwnLimitFinishesInTheSameJob() throws Exception {
        String script = "srun --mem=%s WORK hold 400 0 && echo all done";
        NodeRecord killed = run(script.formatted("200M"), "-wn1", "--mem=1G");
        assertThat(killed.outcome()).isEqualTo(Outcome.OUT_OF_MEMORY);
        AdviceText advice = advice(killed);
        assertThat(advice.options()).isEmpty();
        assertThat(advice.notes()).anyMatch(note -> note.startsWith("Step 0 had a limit of 200M"));

        NodeRecord again = run(script.formatted(advice.steps().get(0).mem()), "-wn1", "--mem=1G");
        assertThat(lab.output(again.jobId())).contains("all done");
    }
}
