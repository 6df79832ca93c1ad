package org.jobtally.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.HandMadeJobs;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReloadIT {
    @TempDir
    Path site;

    @Test
    void aRunningJobStaysCompleteAndEndsUnderTheNewConfig() throws Exception {
        Needs.root();
        Path hook = Files.createDirectory(site.resolve("job-end.d")).resolve("note");
        Files.writeString(hook, "#!/bin/sh\necho $JOBTALLY_JOB_ID >" + site + "/ended\n");
        Shell.run("chmod", "-R", "755", site).ok();
        try (HandMadeJobs jobs = new HandMadeJobs();
                Agent agent = Agent.start("--cgroup-root", jobs.root())) {
            HandMadeJobs.Job job = jobs.start(7, 61_001, Sizes.MIB << 10, "read -r; true");
            agent.awaitReport("7", "running");
            assertThat(agent.scrape().series()).doesNotContainKey("jobtally_archive_jobs_total");

            Shell.Result reloaded = reload(agent, "hooks_dir = '" + site + "'\narchive_dir = '" + site + "/archive'\n");
            job.finish();

            assertThat(reloaded.ok().out()).isEqualTo("the agent took archive_dir, hooks_dir\n");
            JsonNode report = agent.awaitReport("7", "ended");
            assertThat(report.path("incomplete_reasons")).isEmpty();
            Shell.await("the new hook", () -> Files.exists(site.resolve("ended")));
            Shell.await("the new archive", () -> Files.exists(site.resolve("archive/61001")));
            Shell.await("its metrics", () -> agent.scrape().series().containsKey("jobtally_archive_jobs_total"));
        }
    }

    @Test
    void takesWhatItCanAndNamesWhatNeedsARestart() throws Exception {
        Needs.root();
        try (Agent agent = Agent.start()) {
            Shell.Result partly = reload(agent, "cluster = 'other'\nstore.max_age = '7d'\n");
            assertThat(partly.status()).isOne();
            assertThat(partly.err()).contains("store.max_age; a restart is needed for cluster");
            assertThat(agent.json("/v1/check").path("changed_keys")).hasToString("[\"cluster\"]");

            Shell.Result refused = reload(agent, "store.max_age = '1d'\nadmin_grup = 'x'\n");
            assertThat(refused.status()).isOne();
            assertThat(refused.err()).contains("keeps its config", "jobtally.toml:2");
            assertThat(agent.log()).containsOnlyOnce("reload: ");
        }
    }

    private static Shell.Result reload(Agent agent, String toml) throws IOException {
        Path config = Files.writeString(agent.directory().resolve("jobtally.toml"), toml);
        return Shell.run(Checkout.LAUNCHER, "agent", "--reload", "--config", config, "--socket", agent.socket());
    }
}
