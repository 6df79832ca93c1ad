package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.DoubleSummaryStatistics;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
import org.junit.jupiter.params.provider.CsvSource;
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

    @ParameterizedTest
    @CsvSource({
        "true,  $W passes 5 0.1 <f",
        "false, $W passes 5 0.1 <f",
        "false, $W lookups 1000 <f",
        "false, for i in 1 2 3; do cat f >/dev/null; done"
    })
    void aFileThatIsReadAgainIsPartOfTheNeed(boolean cold, String script) {
        prepareFile(cold);

        Run run = run(script).ok();

        assertThat(mebibytes(run, "reused_file_bytes")).isBetween(295.0, 320.0);
        assertThat(advisedMebibytes(run)).isBetween(360.0, 450.0);
        assertThat(run.report().at("/advice/notes").toString()).contains("more than once");
    }

    @ParameterizedTest
    @CsvSource({"true, $W passes 1 0.3 <f", "false, $W passes 1 0.3 <f", "true, cat f | cksum"})
    void aFileThatIsStreamedIsFree(boolean cold, String script) {
        prepareFile(cold);

        assertThat(advisedMebibytes(run(script).ok())).isEqualTo(256);
    }

    @ParameterizedTest
    @ValueSource(strings = {"$W passes 3 0.1 <f", "$W scans 3 <f"})
    void aStarvedJobIsToldToAskForMore(String script) {
        prepareFile(true);

        Run run = run("200M", "limit 200M; " + script).ok();

        assertThat(run.report().at("/memory/starved").asBoolean()).isTrue();
        assertThat(advisedMebibytes(run)).isBetween(360.0, 450.0);
    }

    /** The second run finds the kernel's notes of what the first one's limit pushed out. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onePassOverAMappedFileNeedsNoMoreThanTheLimitThatItRanUnder(boolean cold) {
        prepareFile(cold);
        for (int time = 0; time < 2; time++) {
            Run run = run("100M", "limit 100M; $W map 0.5 <f").ok();

            assertThat(run.report().at("/memory/starved").asBoolean()).isFalse();
            assertThat(mebibytes(run, "peak_bytes")).isLessThanOrEqualTo(100);
            assertThat(run.report().at("/advice/mem").isNull()).isTrue();
        }
    }

    @Test
    void pagesThatWereGivenBackAreNoNeedUntilTheyAreUsedAgain() {
        // The kernel may take such pages at any time, and a run in which it took most of them shows nothing.
        Run freed = Stream.generate(() -> run("$W lazy 100 6 0").ok())
                .limit(5)
                .filter(run -> run.command("workload").get("peak_rss_bytes").asLong() > 390 * MIB)
                .findFirst()
                .orElseThrow(() -> new AssertionError("no run kept the pages that it gave back"));

        assertThat(mebibytes(freed, "peak_bytes")).isBetween(100.0, 220.0);
        assertThat(mebibytes(run("$W lazy 100 4 1").ok(), "peak_bytes")).isGreaterThanOrEqualTo(400);
    }

    @Test
    void identicalRunsThatWriteFilesGetTheSameAdvice() {
        String script =
                "$W hold 230 600 & until_held $! 230; for f in a b a b; do write $f 100; done; rm a b; kill $!; wait";

        DoubleSummaryStatistics advice = IntStream.range(0, 10)
                .mapToDouble(time -> advisedMebibytes(run(script).ok()))
                .summaryStatistics();

        assertThat(advice.getMin()).isGreaterThanOrEqualTo(1.2 * 230);
        assertThat(advice.getMax()).isLessThanOrEqualTo(1.2 * advice.getMin());
    }

    /** The truth is the workload's own integral, since a busy machine stretches its phases. */
    @ParameterizedTest
    @CsvSource({"early 400 20 5, 1", "grow 400 4 1, 1", "grow 400 1.5 3, 3"})
    void unusedMemoryFollowsTheTrueShape(String workload, int teeth) {
        Run run = run("512M", "exec $W " + workload).ok();

        double requested = 512 * MIB * run.number("/elapsed_seconds");
        double used = Double.parseDouble(run.result().out().strip()) * MIB;
        assertThat(run.number("/memory/wasted_byte_seconds") / requested).isCloseTo(1 - used / requested, within(0.05));
        StringBuilder shape = new StringBuilder();
        run.report()
                .at("/timeline/used_bytes")
                .forEach(bytes -> shape.append("_-^".charAt((int) Math.min(2, bytes.asLong() / (140 * MIB)))));
        assertThat(shape)
                .matches(workload.startsWith("early") ? "[_-]*\\^+-*_{30,}" : "(_{8,}-{8,}\\^{8,}-*_*){" + teeth + "}");
        assertThat(run.report().at("/advice/notes").toString().contains("grew steadily"))
                .isEqualTo(workload.equals("grow 400 4 1"));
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

    /** A file of 300 MiB, which is either not cached, or cached outside the job. */
    private void prepareFile(boolean cold) {
        Shell.run("sh", "-c", shell("write f 300" + (cold ? "; sync f; dd if=f iflag=nocache count=0" : "")))
                .ok();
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
