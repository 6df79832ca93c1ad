package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whom real programs on the real kernel are counted as. */
class NamesIT {
    private static final String PYTHON = "/usr/bin/python3";

    @TempDir
    Path directory;

    @BeforeEach
    void needsRoot() {
        Needs.root();
        Needs.programs(PYTHON);
    }

    @Test
    void aDriverAndMakeLeaveTheBlameToTheProgramThatALoaderStarted() throws IOException {
        Needs.programs("make", "ld.so");
        Path makefile = file("Makefile", "all:\n\tld.so " + Checkout.program("workload") + " hold 20 3\n");
        Path driver = file("driver.py", """
                import subprocess, sys
                held = b'x' * (40 << 20)
                subprocess.run(['make', '-f', sys.argv[1]], check=True)
                """);
        Run run = Run.of("--mem", "1G", "--", PYTHON, driver, makefile).ok();

        assertThat(run.report().at("/commands/0/command").asText()).isEqualTo("workload");
        assertThat(run.command("python").get("launcher").asBoolean()).isTrue();
        assertThat(run.command("make").get("launcher").asBoolean()).isTrue();
    }

    @Test
    void aLargeParentIsSeenAndItsForksAreNotCountedAtItsSize() throws IOException {
        Path script = file("large.py", """
                import os, subprocess, time
                held = b'x' * (300 << 20)
                for _ in range(5):
                    try: subprocess.run(['/no/such/program'])
                    except OSError: pass
                for _ in range(4):
                    if os.fork() == 0:
                        time.sleep(1)
                        os._exit(0)
                subprocess.run(['sleep', '2'])
                """);
        Run run = Run.of("--mem", "4G", "--", PYTHON, script).ok();

        JsonNode python = run.report().at("/commands/0");
        assertThat(python.get("command").asText()).isEqualTo("python");
        assertThat(python.get("launcher").asBoolean()).isFalse();
        assertThat(python.get("processes").asInt()).isEqualTo(10);
        assertThat(10 * python.get("mean_peak_rss_bytes").asLong()).isBetween(300 * MIB, 360 * MIB);
        assertThat(run.number("/memory/peak_bytes")).isGreaterThan(300.0 * MIB);
    }

    @Test
    void pythonsPoolWorkersCountUnderTheirParentsScript() throws IOException {
        Path script = file("tmpk3_9x0ab.pools.py", """
                import multiprocessing, time
                if __name__ == '__main__':
                    import joblib
                    for method in 'fork', 'spawn', 'forkserver':
                        with multiprocessing.get_context(method).Pool(2) as pool:
                            pool.map(time.sleep, [0.5, 0.5], 1)
                    joblib.Parallel(2)(joblib.delayed(time.sleep)(0.5) for _ in range(2))
                """);

        assertThat(scriptsOf("python", Run.of("--", PYTHON, script).ok()))
                .hasSizeGreaterThan(10)
                .containsOnly("pools.py");
    }

    @Test
    void rsWorkersCountUnderTheirParentsScript() throws IOException {
        Needs.programs("Rscript");
        Path script = file("fit.R", """
                library(parallel)
                done <- mclapply(c(0.5, 0.5), Sys.sleep, mc.cores = 2)
                cluster <- makeCluster(2, master = "127.0.0.1")
                done <- parLapply(cluster, c(0.5, 0.5), Sys.sleep)
                stopCluster(cluster)
                """);

        assertThat(scriptsOf("R", Run.of("--", "Rscript", script).ok()))
                .hasSizeGreaterThan(4)
                .containsOnly("fit.R");
    }

    @Test
    void aListedToolKeepsItsSubcommandAndNoOtherArgument() {
        Needs.programs("git");
        Run run = Run.of("--", "sh", "-c", "sleep 2 | git hash-object --stdin --path hunter")
                .ok();

        assertThat(scriptsOf("git", run)).containsExactly("hash-object");
        assertThat(run.report().toString() + run.processes()).doesNotContain("hunter");
    }

    private Path file(String name, String text) throws IOException {
        return Files.writeString(directory.resolve(name), text);
    }

    /** Of the processes that lived long enough to be read on a busy machine. */
    private static List<String> scriptsOf(String command, Run run) {
        return run.processes().stream()
                .filter(process -> process.get("command").asText().equals(command))
                .filter(process -> process.get("elapsed_seconds").asDouble() >= 0.5)
                .map(process -> process.get("script").asText())
                .toList();
    }
}
