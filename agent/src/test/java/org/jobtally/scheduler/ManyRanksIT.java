package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Slurm runs the task epilog for each rank in turn, so a wait in each would outlast its UnkillableStepTimeout. */
@Tag("servers")
class ManyRanksIT {
    @Test
    void onlyTheLastRankOfAStepWaitsForTheAgent() throws Exception {
        try (SlurmLab lab = SlurmLab.startWithHooks()) {
            Path calls = lab.work().resolve("calls");
            Path curl = Files.writeString(
                    lab.files().resolve("curl"),
                    "#!/bin/sh\ncase $* in *task-epilog) echo \"$SLURM_STEP_ID $*\" >>" + calls + " ;; esac\n");
            Shell.run("chmod", "755", curl).ok();
            lab.hookSettings("PATH=" + lab.files());

            lab.asUser(SlurmLab.USER, "srun", "--nodes=1", "--overcommit", "--ntasks=128", "true")
                    .ok();

            assertThat(Files.readAllLines(calls)).singleElement().asString().contains("--max-time 30 ");
        }
    }
}
