package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.collect.JobFacts;
import org.jobtally.model.Fact;
import org.jspecify.annotations.Nullable;

class SlurmFuzzTest {
    /** Lines of NAME=VALUE. */
    @FuzzTest(maxDuration = "3s")
    void environment(byte[] bytes) {
        String text = new String(bytes, StandardCharsets.UTF_8);
        Map<String, String> environment = new HashMap<>();
        text.lines()
                .map(line -> line.split("=", 2))
                .forEach(parts -> environment.put(parts[0], parts[parts.length - 1]));
        SlurmVariables variables = new SlurmVariables(environment).forComponent("7");
        JobFacts facts = new JobFacts("slurm", "lab", "n1", "7");

        variables.describeRequest(facts);
        variables.describeAllocation(facts);

        assertThat(Stream.<@Nullable Number>of(
                                variables.resourcesOnly().requestedBytes(variables.cpusOnNode()),
                                facts.get(Fact.TASKS),
                                facts.get(Fact.NODE_COUNT),
                                facts.get(Fact.CPUS_PER_TASK))
                        .filter(Objects::nonNull))
                .allMatch(number -> number.longValue() > 0);
        assertThat(Stream.of(variables.cluster(), StepDaemonTitle.parse(text).orElse(null))
                        .filter(Objects::nonNull))
                .allMatch(name -> name.matches("\\w[\\w.-]*"));
    }
}
