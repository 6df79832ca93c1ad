package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import org.jobtally.collect.JobFacts;
import org.jobtally.model.Fact;
import org.jobtally.model.JobDetails;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeSizeTest {
    @ParameterizedTest
    @CsvSource({"64,64,750,true", "64,64,749,false", "64,1,10,true", "63,1,1000,false", ",1,1000,false", "64,,,false"})
    void aWholeNodeIsEveryCpuWithAllTheMemoryOrUnasked(Integer cpus, Integer asked, Long bytes, boolean whole) {
        assertThat(new NodeSize(64, 1000L).isWhole(cpus, asked, bytes)).isEqualTo(whole);
        assertThat(new NodeSize(null, null).isWhole(cpus, asked, bytes)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"slurm,true", JobDetails.RUN + ",false"})
    void onlyASchedulerGivesAWholeNode(String scheduler, boolean whole) {
        JobFacts facts = new JobFacts(scheduler, "c", "n1", "1");
        facts.set(Fact.WHOLE_NODE, true);

        assertThat(facts.details().wholeNode()).isEqualTo(whole);
    }
}
