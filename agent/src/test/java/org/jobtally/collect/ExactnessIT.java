package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real kernel against workloads whose true figures are known. */
class ExactnessIT {
    private Path workload;

    @BeforeEach
    void needsRoot() {
        Needs.root();
        workload = Checkout.program("workload");
    }

    private static double truth(Run run, String key) {
        return Pattern.compile(key + "=(\\d+)")
                .matcher(run.result().out())
                .results()
                .mapToDouble(found -> Double.parseDouble(found.group(1)))
                .sum();
    }

    @Test
    void aStormIsCountedExactlyBesideAnotherOfTheSameUser() throws Exception {
        Process outside = new ProcessBuilder(workload.toString(), "storm", "100000000").start();
        try {
            Run run = Run.of("--", workload, "storm", 50_000).ok();

            assertThat(outside.isAlive()).isTrue();
            assertThat(run.number("/processes")).isEqualTo(50_001);
            assertThat(run.processes()).hasSize(50_001);
            assertThat(run.number("/lost_records")).isZero();
            assertThat(run.report().get("complete").asBoolean()).isTrue();
        } finally {
            outside.destroyForcibly().waitFor();
        }
    }

    @Test
    void pythonThatWorksAndThenExecsKeepsItsOwnTimeAndSize() {
        Needs.programs("/usr/bin/python3");
        String script = """
                import os, sys, time
                held = b'x' * (200 << 20)
                while time.process_time() < 1.5: sum(range(10000))
                os.execv(sys.argv[1], [sys.argv[1], 'burn', '2'])
                """;
        Run run = Run.of("--mem", "1G", "--", "/usr/bin/python3", "-c", script, workload)
                .ok();

        double python = run.command("python").get("cpu_seconds").asDouble();
        assertThat(python).isBetween(1.45, 1.9);
        assertThat(python + run.command("workload").get("cpu_seconds").asDouble())
                .isCloseTo(truth(run, "cpu_us") / 1e6, withinPercentage(2));
        assertThat(run.command("python").get("peak_rss_bytes").asDouble()).isBetween(100e6, 230e6);
        assertThat(run.number("/processes")).isEqualTo(1);
    }

    @Test
    void orphansStayInTheJob() {
        assertThat(Run.of("--", workload, "orphans", 200).ok().number("/processes"))
                .isEqualTo(401);
    }

    @Test
    void aSpikeOf20MillisecondsIsReportedWithinOnePercent() {
        Run run = Run.of("--mem", "2G", "--", workload, "spike", 800, 20, 0.4).ok();

        double truthBytes = truth(run, "peak_kib") * 1024;
        assertThat(run.command("workload").get("peak_rss_bytes").asDouble()).isCloseTo(truthBytes, withinPercentage(1));
        assertThat(run.number("/memory/peak_bytes")).isCloseTo(truthBytes, withinPercentage(1));
    }

    @Test
    void aThousandShortBurnsSumToTheirOwnClocks() throws IOException {
        long stolenBefore = stolenTicks();
        Run run = Run.of("--", "sh", "-c", "for i in $(seq 1000); do $0 burn 0.001; done", workload)
                .ok();

        assertThat(run.command("workload").get("processes").asInt()).isEqualTo(1000);
        double truthSeconds = truth(run, "cpu_us") / 1e6;
        // Time that a hypervisor takes from a short process can pass for its own.
        double stolenSeconds = (stolenTicks() - stolenBefore) / 100.0;
        assertThat(run.command("workload").get("cpu_seconds").asDouble())
                .isBetween(0.98 * truthSeconds, 1.02 * truthSeconds + stolenSeconds);
    }

    private static long stolenTicks() throws IOException {
        return Long.parseLong(Files.readAllLines(Path.of("/proc/stat")).get(0).split(" +", -1)[8]);
    }

    /** Reading its own clock makes the kernel book a process's time, so the burns above cannot show this. */
    @Test
    void shortToolsThatNeverReadTheirClocksKeepMostOfTheirTime() {
        Run run = Run.of("--", "sh", "-c", "for i in $(seq 200); do awk 'BEGIN { while (i < 20000) i++ }'; done")
                .ok();

        assertThat(run.number("/cpu/seconds")).isGreaterThan(1.5 * run.number("/cpu/unattributed_seconds"));
    }

    @Test
    void aShellThatWaitsHasNoneOfItsChildsTime() {
        Run run = Run.of("--", "bash", "-c", "$0 burn 1; true", workload).ok();

        assertThat(run.command("workload").get("cpu_seconds").asDouble()).isCloseTo(1, within(0.05));
        assertThat(run.command("bash").get("cpu_seconds").asDouble()).isLessThan(0.05);
    }

    @Test
    void aRenamedLeaderAndItsThreadsAreOneProcessUnderTheExecutablesName() {
        Run run = Run.of("--", workload, "-n", "lead", "threads", 8, 100, 0.1).ok();

        assertThat(run.processes()).hasSize(1);
        JsonNode process = run.processes().get(0);
        assertThat(process.get("command").asText()).isEqualTo("workload");
        assertThat(process.get("process_name").asText()).isEqualTo("lead");
        assertThat(process.get("threads").asInt()).isEqualTo(9);
        assertThat(process.get("cpu_seconds").asDouble()).isBetween(0.8, 1.5);
        assertThat(process.get("peak_rss_bytes").asLong()).isBetween(100 * Sizes.MIB, 125 * Sizes.MIB);
    }

    @Test
    void aWorkerThatExecsIsOneProcess() {
        Needs.programs("python3");
        String script =
                "import os, threading, time; threading.Thread(target=os.execvp, args=('sleep', ['sleep', '0.1'])).start(); time.sleep(60)";
        Run run = Run.of("--", "/usr/bin/python3", "-c", script).ok();

        assertThat(run.processes())
                .extracting(process -> process.get("command").asText())
                .containsExactly("sleep");
        assertThat(run.report().get("complete").asBoolean()).isTrue();
    }

    @Test
    void shebangScriptsCountAsTheirInterpreterHoweverShort(@TempDir Path directory) throws IOException {
        Path quick = Files.writeString(directory.resolve("quick"), "#!/bin/bash\n");
        Path slow = Files.writeString(
                directory.resolve("direct_script.py"), "#!/usr/bin/python3\nimport time; time.sleep(0.5)\n");
        Shell.run("chmod", "-R", "755", directory).ok();
        Run run = Run.of("--", "bash", "-c", "for i in {1..50}; do $0; done; $1; true", quick, slow)
                .ok();

        assertThat(run.command("bash").get("processes").asInt()).isEqualTo(51);
        assertThat(run.command("python").at("/scripts/0/script").asText()).isEqualTo("direct_script.py");
    }
}
