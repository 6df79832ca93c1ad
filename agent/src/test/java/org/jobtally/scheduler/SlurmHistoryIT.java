package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.testing.SlurmLab.OTHER_USER;
import static org.jobtally.testing.SlurmLab.USER;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.jobtally.model.Fact;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Advice from the history of real jobs, and the submit filter in a real sbatch, after a site's own. */
@Tag("servers")
class SlurmHistoryIT {
    private static final String NAME = "it's $(touch x) `id`%s&mem=1 \"q\"";
    private static final String NAMED = "--job-name=" + NAME + "_2";
    private static final String SITES_FILTER = """
            function slurm_cli_setup_defaults() return slurm.SUCCESS end
            function slurm_cli_post_submit() return slurm.SUCCESS end
            function slurm_cli_pre_submit(options)
              return options["comment"] == "forbidden" and slurm.ERROR or slurm.SUCCESS
            end
            pcall(dofile, "%s")
            """;

    private static SlurmLab lab;
    private static NodeAgent n1;
    private static Path filter;
    private static Path script;

    @BeforeAll
    static void start() throws Exception {
        lab = SlurmLab.startWithHooks("CliFilterPlugins=lua");
        filter = Files.copy(lab.hooks().resolve("cli_filter.lua"), lab.work().resolveSibling("cli_filter.lua"));
        script = Files.writeString(lab.files().resolve(NAME + "_3"), "#!/bin/sh\n");
        n1 = new NodeAgent(lab, "n1");
        String array = lab.run("sleep 1", "-wn1", "--array=1-3", "--mem=2G", "--time=600", "--job-name=" + NAME + "_1");
        n1.ended(array, 3);
    }

    @AfterAll
    static void stop() {
        try (SlurmLab started = lab;
                NodeAgent agent = n1) {
            lab = null;
        }
    }

    /** Submits a job that is held, so that it adds nothing to the history. */
    private static Shell.Result submit(int uid, String... options) {
        List<Object> command = new ArrayList<>(List.of("env", "JOBTALLY_SOCKET=" + lab.socket("n1")));
        command.addAll(List.of("sbatch", "--parsable", "--hold"));
        command.addAll(List.of(options));
        command.add(script);
        return lab.asUser(uid, command.toArray());
    }

    /** On a crowded machine a hint may be late, and is then left out. */
    private static Shell.Result awaitHint(String... options) throws Exception {
        AtomicReference<Shell.Result> last = new AtomicReference<>();
        Shell.await("a hint", () -> {
            last.set(submit(USER, options).ok());
            return !last.get().err().isEmpty();
        });
        return last.get();
    }

    @Test
    void adviseReadsTheAgent() {
        assertThat(Shell.run(Checkout.LAUNCHER, "advise", "it*", "--socket", lab.socket("n1"), "--user", USER)
                        .ok()
                        .out())
                .contains(": 3 runs", "--mem=256M --time=00:10:00");
    }

    @Test
    void theFilterSaysOneLineToTheOwnerAndChangesNothing() throws Exception {
        Shell.Result hinted = awaitHint(NAMED, "--mem=4G", "--time=600");
        assertThat(hinted.err().lines())
                .singleElement()
                .asString()
                .contains("3 runs of it's $(touch x) `id`%s&mem=1 ", "--mem=256M --time=00:10:00");
        assertThat(lab.asRoot("squeue", "-h", "-o%m %l", "-j", hinted.out().strip())
                        .ok()
                        .out())
                .isEqualTo("4G 10:00:00\n");
        assertThat(lab.work().resolve("x")).doesNotExist();
        assertThat(submit(USER, NAMED, "--mem=300M").ok().err()).isEmpty();
        assertThat(submit(OTHER_USER, NAMED, "--mem=4G").ok().err()).isEmpty();
        assertThat(n1.whileStopped(() -> submit(USER, NAMED, "--mem=4G").ok().err()))
                .isEmpty();
    }

    @Test
    void aSitesOwnFilterStillDecides() throws Exception {
        Files.writeString(filter, SITES_FILTER.formatted(lab.hooks().resolve("cli_filter.lua")));
        try {
            // With no --job-name, a job is named after its script.
            awaitHint("--mem-per-cpu=4G");
            assertThat(submit(USER, NAMED, "--comment=forbidden").status()).isNotZero();
        } finally {
            Files.write(filter, Files.readAllBytes(lab.hooks().resolve("cli_filter.lua")));
        }
    }

    @Test
    void theRuleInACommentIsRecorded() throws Exception {
        String job = lab.run("true", "-wn1", "--job-name=" + UUID.randomUUID(), "--comment=rule_align_wildcards_a b");
        assertThat(n1.ended(job).details().get(Fact.COMMENT)).isEqualTo("rule_align_wildcards_a b");
    }
}
