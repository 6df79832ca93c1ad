package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jobtally.collect.JobFacts;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.model.Fact;
import org.jobtally.scheduler.discovery.JobPlace;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobDescriptionTest {
    private static final NodeSize NODE = new NodeSize(8, 10_000 * MIB);

    @TempDir
    Path cgroup;

    private double percent = 100;

    /** Sizes are in MiB. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # the environment                                | CPUs | limit | request | per CPU | whole
            MEM_PER_CPU=100                                  | 0-1  | 200   | 200     | 100     | false
            # Submitted by a job that asked the other way.
            MEM_PER_CPU=100 MEM_PER_NODE=900                 | 0-1  | 900   | 900     |         | false
            MEM_PER_CPU=100 MEM_PER_NODE=900                 | 0-1  | 200   | 200     | 100     | false
            MEM_PER_CPU=100 MEM_PER_NODE=900                 | 0-1  |       |         |         | false
            MEM_PER_NODE=900 MEM_PER_CPU_HET_GROUP_1=100 JOB_ID_HET_GROUP_1=7 | 0-1 | | 200 | 100 | false
            # With --mem=0, Slurm sets RealMemory as the limit.
            JOB_NAME=unlimited                               | 0-1  | 9500  |         |         | false
            JOB_NAME=exclusive                               | 0-7  | 9500  | 9500    |         | true
            MEM_PER_NODE=9500                                | 0-1  | 9500  | 9500    |         | false
            JOB_GPUS=0,1                                     | 0-1  | 9500  | 9500    |         | false
            JOB_NAME=bare                                    | 0-1  | 900   | 900     |         | false
            # --exclusive gives CPUs that were not asked for.
            MEM_PER_CPU=100                                  | 0-7  | 800   | 800     | 100     | true
            MEM_PER_CPU=100 CPUS_PER_TASK=8                  | 0-7  | 800   | 800     | 100     | false
            MEM_PER_CPU=100 STEP_ID=0                        | 0-7  | 800   | 800     | 100     | false
            """)
    void theRequestIsWhatThisJobAskedFor(
            String environment, String cpus, Long limit, Long request, Long perCpu, boolean whole) throws IOException {
        Files.writeString(cgroup.resolve("cpuset.cpus.effective"), cpus);
        Files.writeString(cgroup.resolve("memory.max"), limit == null ? "max" : Long.toString(limit * MIB));
        Map<String, String> variables = new HashMap<>();
        for (String assignment : environment.split(" ", -1)) {
            String[] parts = assignment.split("=", 2);
            variables.put("SLURM_" + parts[0], parts[1]);
        }
        JobDescription description = description();

        description.fromCgroup(Cgroup.v2(cgroup));
        description.fromEnvironment(new SlurmVariables(variables));

        JobFacts facts = description.facts();
        assertThat(facts.requestedBytes).isEqualTo(request == null ? null : Long.valueOf(request * MIB));
        assertThat(facts.get(Fact.MEM_PER_CPU_BYTES)).isEqualTo(perCpu == null ? null : Long.valueOf(perCpu * MIB));
        assertThat(facts.is(Fact.WHOLE_NODE)).isEqualTo(whole);
    }

    @ParameterizedTest
    @CsvSource({"1800005400, 5400, true", "1831536000, , true", "soon, , false"})
    void theTimeLimitIsTheEnvironmentsUnlessItIsSlurmsYear(String end, Long seconds, boolean known) {
        JobDescription description = description();
        description.fromEnvironment(
                new SlurmVariables(Map.of("SLURM_JOB_START_TIME", "1800000000", "SLURM_JOB_END_TIME", end)));
        assertThat(description.facts().get(Fact.TIME_LIMIT_SECONDS)).isEqualTo(seconds);
        assertThat(description.knowsTimeLimit()).isEqualTo(known);
    }

    /** Sizes are in MiB. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # AllowedRAMSpace | hard | soft | the environment's | request
            80                | 800  | 800  | 1000              | 1000
            80                | 800  |      | 1000              | 1000
            150               | 1500 | 1000 | 1000              | 1000
            150               | 1500 |      | 1000              | 1000
            # Capped at RealMemory.
            150               | 9500 |      | 9000              | 9000
            80                | 9500 | 9500 | 0                 |
            """)
    void theRequestIsTheSameWhateverPartOfItTheSiteAllows(
            String allowed, long hard, Long soft, String asked, Long request) throws IOException {
        percent = MemoryLimit.percentIn(SlurmConf.parse("ConstrainRAMSpace=yes\nAllowedRAMSpace=" + allowed, null));
        Files.writeString(cgroup.resolve("memory.high"), soft == null ? "max" : Long.toString(soft * MIB));
        JobDescription description = description();

        limit(description, hard);
        description.fromEnvironment(new SlurmVariables(Map.of("SLURM_MEM_PER_NODE", asked)));

        assertThat(description.facts().requestedBytes).isEqualTo(request == null ? null : Long.valueOf(request * MIB));
    }

    @Test
    void aLimitThatWasLoweredBeforeTheJobWasFoundIsNotItsRequest() throws IOException {
        JobDescription description = description();
        limit(description, 600);
        description.foundRunning(false);
        description.fromEnvironment(new SlurmVariables(Map.of("SLURM_MEM_PER_NODE", "2000")));

        assertThat(description.facts().requestedBytes).isEqualTo(2000 * MIB);
    }

    private void limit(JobDescription description, long mebibytes) throws IOException {
        Files.writeString(cgroup.resolve("memory.max"), Long.toString(mebibytes * MIB));
        description.fromCgroup(Cgroup.v2(cgroup));
    }

    private JobDescription description() {
        return new JobDescription(
                new JobPlace("slurm", "job_7", "7", true, null, null, null),
                "7",
                0,
                new NodeParts(
                        "n1",
                        new ClusterName(Optional.empty()),
                        NODE,
                        null,
                        null,
                        null,
                        null,
                        null,
                        null,
                        null,
                        null,
                        null),
                () -> percent);
    }
}
