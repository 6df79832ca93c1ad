package org.jobtally.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jobtally.kernel.cgroup.ScratchCgroup;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Agent;
import org.jobtally.testing.HandMadeJobs;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;

/** The state directory is memory, and the agent has a limit of 384 MiB, as its unit would give it one. */
class DisklessNodeIT {
    @Test
    void theStoreStaysWithinItsShareOfTheAgentsMemory() throws Exception {
        Needs.root();
        Path state = Files.createTempDirectory(Path.of("/dev/shm"), "state");
        try (ScratchCgroup unit = ScratchCgroup.make("diskless");
                HandMadeJobs jobs = new HandMadeJobs()) {
            unit.limit(384);
            String enter = "echo $$ >" + unit.cgroup().directory("memory") + "/cgroup.procs; cd " + state + "; ";
            Shell.run(
                            "sh",
                            "-ec",
                            enter
                                    + "mkdir -p jobs/0; for i in $(seq 80); do head -c 1M /dev/zero >jobs/0/$i,c,n,1.rows; done")
                    .ok();
            try (Agent agent = Agent.through(
                    List.of("sh", "-ec", enter + "exec \"$@\"", "sh"),
                    "",
                    "--state-dir",
                    state,
                    "--cgroup-root",
                    jobs.root())) {
                Shell.await(
                        "the oldest to go",
                        () -> state.resolve("jobs/0").toFile().list().length <= 384 / 8);

                // As the rows of jobs that still run would.
                Shell.run("sh", "-ec", enter + "head -c 90M /dev/zero >ballast").ok();
                HandMadeJobs.Job job = jobs.start(7000, 61_001, Sizes.MIB << 10, "read -r; /bin/true; true");
                Shell.await(
                        "its shell",
                        () -> agent.awaitReport("7000", "running")
                                        .path("processes")
                                        .asInt()
                                >= 1);
                job.finish();

                assertThat(agent.awaitReport("7000", "ended").path("processes").asInt())
                        .isEqualTo(2);
                Shell.await(
                        "the rows to be counted as lost",
                        () -> agent.scrape().series().get("jobtally_store_lost_rows_total") == 2);
            }
        } finally {
            Shell.run("rm", "-rf", state).ok();
        }
    }
}
