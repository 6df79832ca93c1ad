package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.jobtally.support.Sizes.MIB;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.FakeGpus;
import org.jobtally.testing.Run;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real Slurm and the real agent, with the stand-in for NVML. By bus, the GPUs' minor numbers are 2, 0, 3 and 1. */
@Tag("servers")
class SlurmGpusIT {
    private static SlurmLab lab;
    private static FakeGpus gpus;
    private static Agent agent;

    @BeforeAll
    static void start() throws Exception {
        lab = SlurmLab.startWithGpus(4);
        gpus = new FakeGpus(lab.files(), 2, 0, 3, 1);
        agent = Agent.of(lab, "n1", gpus.environment(), "");
    }

    @AfterAll
    static void stop() throws Exception {
        if (lab != null) {
            try (SlurmLab unused = lab;
                    Agent stopped = agent) {
                assertThat(stopped.log()).doesNotContain("Exception");
            }
        }
    }

    @Test
    void twoUsersJobsEachGetTheirOwnGpusAndCommands() throws Exception {
        Path adasGate = lab.gate("ada");
        Path bobsGate = lab.gate("bob");
        String adas = submit(SlurmLab.USER, 2, ": <" + adasGate + "; " + gpus.hold("train", 1, 4096, 80, 8));
        awaitGpus(adas);
        // Its environment names all four, and two commands take turns.
        String bobs = submit(
                SlurmLab.OTHER_USER,
                1,
                "export SLURM_JOB_GPUS=0,1,2,3; : <" + bobsGate + "; " + gpus.hold("encode", 0, 1024, 30, 4) + "; "
                        + gpus.hold("infer", 0, 2048, 90, 4));
        awaitGpus(bobs);
        assertThat(FakeGpus.helpersOf(agent.pid())).hasSize(1);
        lab.open(adasGate);
        lab.open(bobsGate);

        JsonNode ada = agent.awaitReport(adas, "ended");
        JsonNode bob = agent.awaitReport(bobs, "ended");

        assertThat(ada.at("/nodes/0/gpus").findValuesAsText("uuid")).containsExactly("GPU-minor-0", "GPU-minor-1");
        assertThat(ada.at("/nodes/0/gpus").findValuesAsText("index")).containsExactly("1", "3");
        assertGpu(ada, 0, 0.8 * held(adas, 0), 4096);
        assertGpu(ada, 1, 0, 0);
        assertCommand(ada, "train", 0.8 * held(adas, 0), 4096);
        assertThat(ada.at("/gpu/allocated").asInt()).isEqualTo(2);
        assertThat(ada.at("/gpu/used").asInt()).isEqualTo(1);
        assertThat(bob.at("/nodes/0/gpus").findValuesAsText("uuid")).containsExactly("GPU-minor-2");
        assertGpu(bob, 0, 0.3 * held(bobs, 0) + 0.9 * held(bobs, 1), 2048);
        assertCommand(bob, "encode", 0.3 * held(bobs, 0), 1024);
        assertCommand(bob, "infer", 0.9 * held(bobs, 1), 2048);
        assertThat(lab.output(adas)).contains("train left 1 of 2 GPUs idle", "1 GPU in place of 2");
        assertThat(ada.toString()).doesNotContain("encode", "infer");
        assertThat(bob.toString()).doesNotContain("train");
        Shell.await(
                "the driver to be let go", () -> FakeGpus.helpersOf(agent.pid()).isEmpty());
    }

    @Test
    void aJobKeepsItsEnergyThroughARestartThatAHungDriverDoesNotHoldUp() throws Exception {
        Path gate = lab.gate("restart");
        Path end = lab.gate("end");
        String job = submit(SlurmLab.USER, 1, ": <" + gate + "; " + gpus.hold("train", 1, 512, 50, 0) + " <" + end);
        awaitGpus(job);
        lab.open(gate);
        ProcessHandle helper = FakeGpus.helpersOf(agent.pid()).get(0);
        try (var unused = Files.newOutputStream(end)) {
            Shell.await(
                    "busy time",
                    () -> agent.awaitReport(job, "running")
                                    .at("/gpu/busy_seconds")
                                    .asDouble()
                            > 1);
            assertThat(Shell.run(Checkout.LAUNCHER, "tasks", "--socket", agent.socket())
                            .ok()
                            .out())
                    .contains("GPU MEMORY", "512 MiB");
            gpus.set(2, "hang", 1);
            Shell.await(
                    "the hang",
                    () -> Shell.run("sh", "-c", "grep -q pause /proc/$0/task/*/wchan", helper.pid())
                                    .status()
                            == 0);

            assertThat(agent.awaitReport(job, "running")
                            .at("/memory/peak_bytes")
                            .asLong())
                    .isPositive();
            assertThat(agent.stop()).isZero();
            Shell.await(
                    "the helper's end",
                    () -> Shell.run("grep", "-q", "GpuHelper", "/proc/" + helper.pid() + "/cmdline")
                                    .status()
                            != 0);
            gpus.set(2, "hang", 0);
            agent.restart();
            double before =
                    agent.awaitReport(job, "running").at("/gpu/busy_seconds").asDouble();
            Shell.await(
                    "more",
                    () -> agent.awaitReport(job, "running")
                                    .at("/gpu/busy_seconds")
                                    .asDouble()
                            > before + 2);
        }

        JsonNode report = agent.awaitReport(job, "ended");
        assertGpu(report, 0, 0.5 * held(job, 0), 512);
        assertCommand(report, "train", 0.5 * held(job, 0), 512);
    }

    private static String submit(int uid, int count, String script) throws IOException {
        return lab.submitAs(uid, script, "--nodelist=n1", "--gres=gpu:" + count, "--mem=200M");
    }

    private static void awaitGpus(String job) throws Exception {
        Shell.await(
                "a reading",
                () -> agent.awaitReport(job, "running").at("/gpu/energy_joules").isNumber());
    }

    /** For how long the job's nth command held its GPU, by that command's own clock. */
    private static double held(String job, int nth) throws IOException {
        return Double.parseDouble(lab.output(job)
                .lines()
                .filter(line -> line.startsWith("held "))
                .toList()
                .get(nth)
                .substring(5));
    }

    private static void assertGpu(JsonNode report, int nth, double busySeconds, int mebibytes) {
        JsonNode gpu = report.at("/nodes/0/gpus/" + nth);
        double seconds = report.get("elapsed_seconds").asDouble();
        double joules = FakeGpus.IDLE_WATTS * seconds + FakeGpus.WATTS_A_PERCENT * 100 * busySeconds;
        System.out.printf("%.1f s, busy for %.2f s, %.0f J: %s%n", seconds, busySeconds, joules, gpu);
        assertThat(gpu.get("busy_seconds").asDouble(-1)).isCloseTo(busySeconds, within(0.05 * seconds));
        assertThat(gpu.get("idle_seconds").asDouble(-1)).isCloseTo(seconds - busySeconds, within(0.05 * seconds));
        assertThat(gpu.get("energy_joules").asDouble()).isCloseTo(joules, withinPercentage(2));
        assertThat(gpu.get("peak_memory_bytes").asLong(-1)).isEqualTo(mebibytes * MIB);
        assertThat(gpu.get("shared").asBoolean()).isFalse();
    }

    private static void assertCommand(JsonNode report, String name, double busySeconds, int mebibytes) {
        JsonNode command = new Run(null, report, List.of()).command(name);
        assertThat(command.get("gpu_busy_seconds").asDouble(-1))
                .isCloseTo(
                        busySeconds, within(0.05 * report.get("elapsed_seconds").asDouble()));
        assertThat(command.get("gpu_peak_memory_bytes").asLong()).isEqualTo(mebibytes * MIB);
    }
}
