package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Jobs for which other monitors give a wrong peak, through {@code jobtally run} on the real kernel. */
class FiguresIT {
    private static final double MIB = 1 << 20;
    /** Far above every job's need, so that each gets advice. */
    private static final String REQUEST = "4G";

    /** {@code limit} refuses any cgroup but the one that {@code run} made for this shell. */
    private static final String FUNCTIONS = """
            write() { dd if=/dev/zero of="$1" bs=1M count="$2" status=none; }
            until_held() { until [ "$(awk '/^RssAnon/ {print $2}' "/proc/$1/status")" -ge $(($2 * 1000)) ]; do sleep .1; done; }
            limit() {
              own=$(grep -E '^[0-9]+:(memory)?:.*/jobtally-run-[0-9-]+$' /proc/$$/cgroup | cut -d: -f3)
              if [ -z "$own" ]; then exit 99
              elif [ -d /sys/fs/cgroup/memory ]; then
                echo 0 >"/sys/fs/cgroup/memory$own/memory.swappiness"
                echo "$1" >"/sys/fs/cgroup/memory$own/memory.limit_in_bytes"
              else
                echo 0 >"/sys/fs/cgroup$own/memory.swap.max"
                echo "$1" >"/sys/fs/cgroup$own/memory.max"
              fi
            }
            """;

    private Path disk;
    private Path shared;

    @BeforeAll
    static void needsRoot() {
        Needs.root();
    }

    @BeforeEach
    void makeDirectories() throws IOException {
        // Not the temporary directory, which may be a tmpfs.
        disk = Files.createTempDirectory(Checkout.ROOT.resolve("agent/target"), "figures");
        shared = Files.createTempDirectory(Path.of("/dev/shm"), "jobtally-test");
    }

    @AfterEach
    void removeDirectories() {
        Shell.run("rm", "-rf", disk, shared).ok();
    }

    @Test
    void cacheThatFillsTheRequestIsShownApart() {
        String script = "limit 800M; $W hold 200 600 & until_held $! 200; write f 1000; kill $!; wait";

        Run run = run("800M", script).ok();

        assertThat(mebibytes(run, "peak_bytes")).isBetween(200.0, 300.0);
        assertThat(mebibytes(run, "cache_bytes")).isGreaterThan(500);
        assertThat(mebibytes(run, "cgroup_peak_bytes")).isBetween(790.0, 810.0);
    }

    @Test
    void theTextSaysWhySacctGivesMore() {
        Shell.Result text = Shell.run(Checkout.LAUNCHER, "run", "--mem", "1G", "--", "sh", "-c", shell("write f 400"));

        assertThat(text.ok().err()).contains("cache", "sacct");
    }

    @Test
    void forkedReadersShareTheirParentsPages() {
        Run run = run("$W share 200 8 0.2").ok();

        assertThat(mebibytes(run, "peak_bytes")).isBetween(200.0, 220.0);
        assertThat(run.command("workload").get("processes").asInt()).isEqualTo(9);
    }

    @Test
    void forkedReadersAmidFileWritesStillShare() {
        Run run = run("write f 400; $W share 200 8 0.5 & write g 400; wait").ok();

        assertThat(mebibytes(run, "peak_bytes")).isBetween(200.0, 300.0);
    }

    @Test
    void aFileLeftInSharedMemoryCountsOnce() {
        Run run = run("write $SHM/f 300").ok();

        assertThat(mebibytes(run, "peak_bytes")).isBetween(300.0, 320.0);
        assertThat(run.command("dd").get("peak_rss_bytes").asLong() / MIB).isLessThan(10);
        assertThat(advisedMebibytes(run)).isBetween(360.0, 400.0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"write $SHM/f 200; rm $SHM/f; write f 500", "write f 500; rm f; write $SHM/f 200; rm $SHM/f"})
    void aFileDeletedFromSharedMemoryCounts(String script) {
        assertThat(mebibytes(run(script).ok(), "peak_bytes")).isGreaterThanOrEqualTo(200);
    }

    @Test
    void aBriefSpikeIsTheCommandsPeakAndTheJobs() {
        Run run = run("$W spike 300 50 2").ok();

        assertThat(run.command("workload").get("peak_rss_bytes").asLong() / MIB).isBetween(300.0, 305.0);
        assertThat(mebibytes(run, "peak_bytes")).isBetween(300.0, 320.0);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "$W exec 200",
                "write f 400; $W exec 200",
                "$W exec 200; write f 400",
                "write f 400; rm f; $W exec 200",
                "$W exec 200; write f 400; rm f"
            })
    void whatAProgramHeldBeforeExecCounts(String script) {
        Run run = run(script).ok();

        assertThat(mebibytes(run, "peak_bytes")).isGreaterThanOrEqualTo(200);
        assertThat(run.command("true").get("peak_rss_bytes").asLong() / MIB).isLessThan(10);
    }

    @Test
    void aMappedFileCounts() {
        assertThat(mebibytes(run("write f 200; $W map 0 <f").ok(), "peak_bytes"))
                .isBetween(200.0, 240.0);
    }

    @Test
    void aMappedFileCountsThoughAnotherJobCachedIt() {
        Shell.run("sh", "-c", shell("write f 200")).ok();

        Run run = run("$W map 0 <f").ok();

        assertThat(mebibytes(run, "peak_bytes")).isBetween(200.0, 240.0);
        assertThat(advisedMebibytes(run)).isGreaterThanOrEqualTo(240);
    }

    @Test
    void processesAddUpOnlyWhenTheyRunTogether() {
        assertThat(mebibytes(run("for i in 1 2 3 4; do $W hold 100 0; done").ok(), "peak_bytes"))
                .isBetween(100.0, 120.0);
        assertThat(mebibytes(run("$W together 4 100").ok(), "peak_bytes")).isBetween(400.0, 420.0);
    }

    @Test
    void aJobKilledForMemoryNamesItsVictimAndAsksForMore() {
        Run run = run("100M", "limit 100M; $W hold 300 0");

        JsonNode report = run.report();
        assertThat(run.result().status()).isEqualTo(137);
        assertThat(report.get("outcome").asText()).isEqualTo("out_of_memory");
        assertThat(report.at("/oom_victim/command").asText()).isEqualTo("workload");
        assertThat(report.at("/memory/wasted_byte_seconds").asDouble()).isZero();
        assertThat(advisedMebibytes(run)).isGreaterThan(100);
    }

    private Run run(String script) {
        return run(REQUEST, script);
    }

    private Run run(String request, String script) {
        return Run.of("--mem", request, "--", "sh", "-c", shell(script));
    }

    private String shell(String script) {
        return "set -e; W='%s'; SHM='%s'; cd '%s'\n".formatted(Checkout.program("workload"), shared, disk)
                + FUNCTIONS
                + script;
    }

    private static double mebibytes(Run run, String field) {
        return run.number("/memory/" + field) / MIB;
    }

    private static double advisedMebibytes(Run run) {
        return Sizes.parse(run.report().at("/advice/mem").asText()) / MIB;
    }
}
