package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jobtally.collect.JobFacts;
import org.jobtally.model.Fact;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SlurmVariablesTest {
    private static SlurmVariables variables(String... assignments) {
        Map<String, String> map = new HashMap<>();
        for (String assignment : assignments) {
            String[] parts = assignment.split("=", 2);
            map.put("SLURM_" + parts[0], parts[1]);
        }
        return new SlurmVariables(map);
    }

    private static JobFacts described(String jobId, SlurmVariables variables) {
        JobFacts facts = new JobFacts("slurm", "lab", "n1", jobId);
        variables.forComponent(jobId).describeRequest(facts);
        variables.forComponent(jobId).describeAllocation(facts);
        return facts;
    }

    @ParameterizedTest
    @CsvSource({
        "MEM_PER_NODE=2048, 2147483648",
        "MEM_PER_CPU=512, 2147483648",
        "MEM_PER_NODE=0,",
        "MEM_PER_NODE=-1,",
        "MEM_PER_NODE=9223372036854775808,",
        "MEM_PER_CPU=lots,"
    })
    void theRequestIsPerNodeOrPerCpuOrUnknown(String assignment, @Nullable Long bytes) {
        assertThat(variables(assignment).resourcesOnly().requestedBytes(4)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"0, 2", "2, 2", "3, 1", "4,"})
    void ranksAreThoseOfThisNode(int nodeId, @Nullable Integer tasks) {
        assertThat(described("7", variables("NTASKS=7", "TASKS_PER_NODE=2(x3),1", "NODEID=" + nodeId))
                        .get(Fact.TASKS))
                .isEqualTo(tasks);
    }

    @Test
    void slotsThatNobodyAskedForAreNoCountOfRanks() {
        assertThat(described("7", variables("TASKS_PER_NODE=32(x2)", "NODEID=0"))
                        .get(Fact.TASKS))
                .isNull();
        assertThat(described("7", variables("TASKS_PER_NODE=1", "NODEID=0")).get(Fact.TASKS))
                .isEqualTo(1);
    }

    @Test
    void aComponentOfAHeterogeneousJobTakesItsOwnValues() {
        SlurmVariables both = variables(
                "JOB_ID=200",
                "JOB_ID_HET_GROUP_0=200",
                "JOB_ID_HET_GROUP_1=201",
                "JOB_PARTITION=main",
                "JOB_PARTITION_HET_GROUP_1=shared");

        assertThat(both.belongsTo("201")).isTrue();
        assertThat(both.belongsTo("202")).isFalse();
        assertThat(described("201", both))
                .extracting(
                        facts -> facts.get(Fact.HET_JOB_ID),
                        facts -> facts.get(Fact.HET_JOB_OFFSET),
                        facts -> facts.get(Fact.PARTITION))
                .containsExactly("200", 1, "shared");
    }

    @Test
    void anOwnersClaimsAreBoundedAndIdsMustBeNumbers() {
        JobFacts facts =
                described("7", variables("JOB_NAME=" + "x".repeat(9999), "ARRAY_JOB_ID=../5", "ARRAY_TASK_ID=1"));

        assertThat(facts.get(Fact.NAME)).hasSize(256);
        assertThat(facts.get(Fact.ARRAY_JOB_ID)).isNull();
        assertThat(variables("CLUSTER_NAME=../etc").cluster()).isNull();
    }

    @Test
    void theClusterIsNamedInSlurmConfOrInWhatItIncludes() throws IOException {
        SlurmConf.Includes site = path -> List.of("ClusterName=included");
        assertThat(ClusterName.in(SlurmConf.parse("#ClusterName=old\r\n clustername = HPC-2 # ours\r\n", site)))
                .isEqualTo("hpc-2");
        assertThat(ClusterName.in(SlurmConf.parse("# ClusterName=old\n", site))).isNull();
        assertThat(ClusterName.in(SlurmConf.parse("Include site.conf\n", site))).isEqualTo("included");
    }

    @Test
    void aStepDaemonsTitleHoldsTheJobId() {
        assertThat(StepDaemonTitle.parse("slurmstepd: [123.batch]")).contains("123");
        assertThat(StepDaemonTitle.parse("vi slurmstepd: [123.batch]")).isEmpty();
    }
}
