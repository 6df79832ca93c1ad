package org.jobtally.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorIT {
    @TempDir
    Path directory;

    @BeforeEach
    void writeASite() throws IOException {
        Needs.root();
        Needs.programs("unshare", "setpriv", "env");
        Files.writeString(directory.resolve("jobtally.toml"), "state_dir = 'state'\nsocket = 'agent.sock'\n");
        Files.writeString(directory.resolve("slurm.conf"), "ProctrackType=proctrack/cgroup\n");
    }

    @Test
    void aSoundNodePassesOnlyWhileItsAgentRuns() throws Exception {
        try (Agent agent = Agent.start()) {
            useSocketOf(agent, "");
            Shell.Result result = doctor("env");

            assertThat(result.ok().err()).isEmpty();
            for (String check :
                    List.of("config", "exit records", "process events", "pidfd", "cgroups", "Slurm jobs", "state")) {
                assertThat(finding(result, check).path("status").asText())
                        .as(check)
                        .isEqualTo("ok");
            }
            assertThat(directory.resolve("state")).doesNotExist();

            agent.stop();
            assertThat(doctor("env").status()).isOne();
        }
    }

    @Test
    void anArchiveThatOnlyTheAgentCannotWriteFails() throws Exception {
        Path archive = Files.createDirectory(directory.resolve("archive"));
        Shell.run("chmod", "755", directory).ok();
        String setting = "archive_dir = '" + archive + "'\n";
        List<Object> sandbox =
                List.of("unshare", "--mount", "sh", "-c", "mount -o bind,ro \"$0\" \"$0\" && exec \"$@\"", archive);
        try (Agent agent = Agent.through(sandbox, setting)) {
            useSocketOf(agent, setting);
            Shell.Result result = doctor("env");

            assertThat(result.status()).isOne();
            assertThat(finding(result, "archive").path("remedy").asText()).contains("ReadWritePaths");
        }
    }

    private void useSocketOf(Agent agent, String more) throws IOException {
        Files.writeString(
                directory.resolve("jobtally.toml"), more + "state_dir = 'state'\nsocket = '" + agent.socket() + "'\n");
    }

    @ParameterizedTest
    @CsvSource({
        "setpriv --bounding-set -net_admin --inh-caps -net_admin, grant CAP_NET_ADMIN",
        "unshare --pid --fork --mount-proc, --pid=host",
        "unshare --net, --network=host"
    })
    void eachRefusalOfTheKernelHasItsRemedy(String confinement, String remedy) throws IOException {
        Shell.Result result = doctor(confinement);

        assertThat(result.status()).isOne();
        assertThat(finding(result, "exit records").path("remedy").asText()).contains(remedy);
    }

    @Test
    void aBadConfigIsNamedAndTheKernelStillChecked() throws IOException {
        Files.writeString(directory.resolve("jobtally.toml"), "\nstate_dri = 'state'\n");
        Shell.Result result = doctor("env");

        assertThat(result.status()).isOne();
        assertThat(finding(result, "config").path("message").asText()).contains("jobtally.toml:2", "state_dir");
        assertThat(finding(result, "exit records").path("status").asText()).isEqualTo("ok");
    }

    @Test
    void findsARunningAgentAndAHookThatItWouldRefuse() throws Exception {
        Path hook = Files.createDirectory(directory.resolve("job-end.d")).resolve("anyones");
        Files.setAttribute(Files.writeString(hook, "#!/bin/sh\n"), "unix:mode", 0777);
        try (Agent agent = Agent.start()) {
            Files.writeString(
                    directory.resolve("jobtally.toml"),
                    "state_dir = 'state'\nhooks_dir = '.'\nsocket = '" + agent.socket() + "'\n");
            Shell.Result result = doctor("env");

            assertThat(finding(result, "agent").path("status").asText()).isEqualTo("ok");
            assertThat(finding(result, "site hooks").path("message").asText()).contains("anyones");
            assertThat(result.status()).isOne();
        }
    }

    private Shell.Result doctor(String confinement) {
        List<Object> command = new ArrayList<>(List.of(confinement.split(" ", -1)));
        command.addAll(List.of(Checkout.LAUNCHER, "doctor", "--format", "json"));
        command.addAll(List.of("--config", directory.resolve("jobtally.toml")));
        command.addAll(List.of("--slurm-conf", directory.resolve("slurm.conf")));
        return Shell.run(command.toArray());
    }

    private static JsonNode finding(Shell.Result result, String check) throws IOException {
        for (JsonNode finding : new ObjectMapper().readTree(result.out()).path("findings")) {
            if (finding.path("check").asText().equals(check)) {
                return finding;
            }
        }
        throw new AssertionError("no check of " + check + " in " + result);
    }
}
