package org.jobtally.cli.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.jobtally.support.Sizes.MIB;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.FakeGpus;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("servers")
class RunGpusIT {
    @TempDir
    Path directory;

    @Test
    void aUsersRunIsJudgedAgainstItsGpusWithAndWithoutAnAgent() throws Exception {
        FakeGpus gpus = new FakeGpus(directory, 1, 0, 2);
        // Long enough for the helper to start on a loaded machine.
        String job = gpus.hold("train", 2, 700, 50, 6);
        List<Object> launcher = new ArrayList<>(List.of("env"));
        gpus.environment().forEach((name, value) -> launcher.add(name + "=" + value));
        launcher.addAll(Run.asUser(SlurmLab.USER, directory));
        try (Agent agent = Agent.withEnvironment(gpus.environment(), "")) {
            for (Path socket : List.of(agent.socket(), directory.resolve("none"))) {
                Run run = Run.through(launcher, "--socket", socket, "--gpus", "1,2", "--", "sh", "-c", job)
                        .ok();

                assertThat(run.report().at("/nodes/0/gpus").findValuesAsText("used"))
                        .containsExactly("false", "true");
                assertThat(run.number("/gpu/busy_seconds") / run.number("/elapsed_seconds"))
                        .isCloseTo(0.5, within(0.05));
                assertThat(run.command("train").get("gpu_peak_memory_bytes").asLong())
                        .isEqualTo(700 * MIB);
                assertThat(run.report().get("commands").findValuesAsText("command"))
                        .doesNotContain("java", "jspawnhelper");
            }
        }
    }

    @Test
    void aHelperThatFailsIsNoPartOfTheJob() throws Exception {
        Needs.root();
        Needs.that(
                !Files.exists(Path.of("/dev/nvidiactl")) && !Files.exists(Path.of("/dev/kfd")),
                "a machine with no GPU");
        Run run = Run.through(
                        Run.asUser(SlurmLab.USER, directory),
                        "--socket",
                        directory.resolve("none"),
                        "--gpus",
                        "0",
                        "--",
                        "sleep",
                        "4")
                .ok();

        assertThat(run.report().at("/nodes/0/gpus/0/unknown_reason").asText()).contains("cannot be loaded");
        assertThat(run.number("/cpu/seconds")).isLessThan(0.1);
        assertThat(run.number("/memory/peak_bytes")).isLessThan(20.0 * MIB);
    }

    @Test
    void aMalformedListIsRefused() {
        Shell.Result refusal = Shell.run(Checkout.LAUNCHER, "run", "--gpus", "a100", "--", "true");

        assertThat(refusal.status()).isEqualTo(2);
        assertThat(refusal.err()).contains("--gpus takes indexes");
    }

    @Test
    void anAgentWithNoGpuJobLoadsNoGpuSensor() throws Exception {
        Path classes = directory.resolve("classes");
        try (Agent agent =
                Agent.withEnvironment(Map.of("JOBTALLY_JAVA_OPTS", "-Xlog:class+load:file=" + classes), "")) {
            Run.through(Run.asUser(SlurmLab.USER, directory), "--socket", agent.socket(), "--", "true")
                    .ok();
            agent.scrape();
        }
        assertThat(Files.readString(classes)).contains("collect.Draft").doesNotContain("sensor.gpu", "TrackedGpus");
    }
}
