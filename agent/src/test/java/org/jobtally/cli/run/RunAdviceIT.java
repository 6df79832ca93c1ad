package org.jobtally.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What real exits and waits make of the advice. */
class RunAdviceIT {
    @TempDir
    Path temp;

    @BeforeAll
    static void needsRoot() {
        Needs.root();
    }

    private JsonNode report(String script) {
        String whole = "cd " + temp + "; "
                + script.replace("WORK", Checkout.program("workload").toString());
        return Run.of("--mem", "8G", "--time", "1-0", "--", "bash", "-c", whole + "; echo done")
                .ok()
                .report();
    }

    @ParameterizedTest
    @CsvSource({"sort nosuch.txt, sort, 2", "nosuchprogram, bash, 127"})
    void aFailedMainProgramLeavesNoAdvice(String script, String command, int exitCode) {
        JsonNode report = report(script);
        assertThat(report.get("outcome").asText()).isEqualTo("completed");
        assertThat(report.at("/cause_program/command").asText()).isEqualTo(command);
        assertThat(report.at("/cause_program/exit_code").asInt()).isEqualTo(exitCode);
        assertThat(report.at("/advice/options")).isEmpty();
    }

    @Test
    void routineExitsAndRetriesAreNoFailures() {
        JsonNode report = report("grep x /dev/null; /usr/bin/test -e x; (exit 1); diff <(echo a) <(echo b);"
                + " seq 9999999 | head -1; timeout 0.1 sleep 9; cat input || { sleep 0.1; touch input; cat input; }");
        assertThat(report.get("failures")).isEmpty();
        assertThat(report.get("commands"))
                .filteredOn(use -> use.get("failed").asLong() > 0)
                .map(use -> use.get("command").asText())
                .containsExactly("cat");
        assertThat(report.at("/advice/time").asText()).isEqualTo("00:10:00");
    }

    @Test
    void aHelperThatFailsBesideRealWorkIsOnlyNoted() {
        JsonNode report = report("rm nosuch; WORK hold 300 1");
        assertThat(report.at("/advice/mem").isNull()).isFalse();
        assertThat(report.at("/advice/notes").toString()).contains("If rm should have done real work");
    }

    @Test
    void fourBusyWorkersOnOneCpuAskForFour() {
        String workers = "for i in 1 2 3 4; do timeout 3 sh -c 'while :; do :; done' & done; wait";
        Run run = Run.of("--cpus", 1, "--", "taskset", "-c", "0", "bash", "-c", workers)
                .ok();
        assertThat(run.number("/cpu/wait_seconds")).isGreaterThan(8);
        // On a crowded machine their launchers wait too.
        assertThat(run.number("/advice/cpus")).isBetween(4.0, 5.0);
    }
}
