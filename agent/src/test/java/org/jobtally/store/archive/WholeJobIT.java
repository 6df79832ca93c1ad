package org.jobtally.store.archive;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.store.local.Found;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A job on two nodes of a real Slurm, read from the archive as on a login node. */
@Tag("servers")
class WholeJobIT {
    private static final long MIB = 1 << 20;

    @TempDir
    Path archive;

    @Test
    void nodesMergeWhileTheJobRunsAndAfterItAndAMissingOneIsNamed() throws Exception {
        Needs.root();
        Files.setAttribute(archive, "unix:mode", 01777);
        String config = "archive.running_interval = '1s'";
        try (SlurmLab lab = SlurmLab.startWithHooks();
                Agent first = Agent.of(lab, "n1", config, "--archive-dir", archive);
                Agent second = Agent.of(lab, "n2", config, "--archive-dir", archive)) {
            Path gate = lab.work().resolve("gate");
            String script = "srun bash -c '" + lab.workload() + " hold $((100 + 200 * SLURM_NODEID)) 1; "
                    + "until [ -e " + gate + " ]; do sleep 0.2; done'";
            String job = lab.submit(script, "--nodes=2", "--mem=1G");
            Shell.await("both nodes' tasks", () -> {
                String tasks = read("tasks", job, "--parsable").out();
                return tasks.contains("|n1|") && tasks.contains("|n2|");
            });
            assertThat(report(job).path("state").asText()).isEqualTo("running");

            Files.createFile(gate);
            lab.awaitEnd(job);
            awaitEnded(job, 2);
            JsonNode report = report(job);
            assertThat(report.path("complete").asBoolean())
                    .as("%s", report.path("incomplete_reasons"))
                    .isTrue();
            assertThat(report.path("nodes").findValuesAsText("node")).containsExactly("n1", "n2");
            for (int node = 0; node < 2; node++) {
                long heldBytes = (100 + 200 * node) * MIB;
                JsonNode figures = report.path("nodes").get(node);
                assertThat(figures.at("/memory/requested_bytes").asLong()).isEqualTo(1024 * MIB);
                assertThat(figures.at("/memory/peak_bytes").asLong()).isBetween(heldBytes, heldBytes + 64 * MIB);
            }
            assertThat(read("processes", job, "--format=json").ok().out())
                    .hasLineCount(report.path("processes").asInt());

            String exclusive = lab.run(lab.workload() + " hold 10 1", "--exclusive", "--nodelist=n1");
            awaitEnded(exclusive, 1);
            JsonNode waste = new ObjectMapper()
                    .readTree(read("waste", "--by=job", "--format=json").ok().out());
            assertThat(waste.path("rows").findValuesAsText("name")).containsExactly(job);
            assertThat(waste.at("/left_out/whole_node_jobs").asInt()).isEqualTo(1);

            second.stop();
            String half = lab.run(script, "--nodes=2", "--mem=1G");
            first.awaitReport(half, "ended");
            awaitEnded(half, 1);
            assertThat(read("report", half).ok().out()).contains("1 of 2 nodes reported");
        }
    }

    private void awaitEnded(String job, int nodes) throws Exception {
        Shell.await(
                nodes + " final records",
                () -> Found.all(new ArchiveSource(archive)).ids().stream()
                                .filter(job::equals)
                                .count()
                        == nodes);
    }

    private JsonNode report(String job) throws IOException {
        return new ObjectMapper()
                .readTree(read("report", job, "--format=json").ok().out());
    }

    private Shell.Result read(String... arguments) {
        List<Object> command = new ArrayList<>(List.of(Checkout.LAUNCHER));
        command.addAll(List.of(arguments));
        command.addAll(List.of("--archive-dir", archive));
        return Shell.run(command.toArray());
    }
}
