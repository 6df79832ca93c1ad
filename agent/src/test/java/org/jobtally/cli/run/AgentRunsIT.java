package org.jobtally.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jobtally.cli.client.AgentClient;
import org.jobtally.cli.client.AgentRefusal;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Run;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code run} without root, through a real agent. */
class AgentRunsIT {
    private static final int USER = 61_007;

    @TempDir
    static Path temp;

    private static Agent agent;
    private static List<Object> launcher;

    @BeforeAll
    static void startAgent() throws Exception {
        agent = Agent.start("--node", "n7");
        launcher = Run.asUser(USER, temp);
    }

    @AfterAll
    static void stopAgent() throws InterruptedException {
        if (agent != null) {
            agent.close();
        }
    }

    @Test
    void aUserGetsExactFiguresAndTheAgentKeepsNothing() throws Exception {
        Path workload = Files.copy(Checkout.program("workload"), temp.resolve("workload"));
        String script = "$0 storm 500; $0 orphans 20; $0 spike 200 20 0; exit 3";

        Run run = Run.through(launcher, "--socket", agent.socket(), "--mem", "1G", "sh", "-c", script, workload);

        assertThat(run.result().status()).isEqualTo(3);
        assertThat(run.result().err()).isEmpty();
        JsonNode report = run.report();
        assertThat(report.get("complete").asBoolean()).as("%s", report).isTrue();
        assertThat(report.get("uid").asInt()).isEqualTo(USER);
        assertThat(report.get("outcome").asText()).isEqualTo("failed");
        assertThat(report.at("/nodes/0/node").asText()).isEqualTo("n7");
        assertThat(run.number("/processes")).isEqualTo(1 + 501 + 41 + 1);
        assertThat(run.processes()).hasSize(1 + 501 + 41 + 1);
        assertThat(run.number("/memory/peak_bytes")).isBetween(198.0 * Sizes.MIB, 210.0 * Sizes.MIB);
        Shell.await(
                "the rows' removal",
                () -> agent.stateDir().resolve("runs").toFile().list().length == 0);
    }

    @Test
    void onlyTheCallersOwnChildIsTaken() throws IOException {
        Process ours = new ProcessBuilder("sleep", "100").start();
        try {
            String id = Long.toString(open(ours.pid()).id());

            assertThat(curlAsUser("/v1/runs", "pid=" + ours.pid()))
                    .contains("not a child of yours")
                    .endsWith("403");
            assertThat(curlAsUser("/v1/runs/" + id + "/end", "wait_status=0")).endsWith("404");
            assertThat(curlAsUser("/v1/runs", "pid=-1")).endsWith("400");
            end(id);
        } finally {
            ours.destroy();
        }
    }

    @Test
    void aUsersRunsAreBoundedAndThoseOfAKilledCallerAreDropped() throws Exception {
        Needs.programs("python3");
        String fill = """
                import socket, subprocess, sys
                child = subprocess.Popen(["sleep", "100"])
                for _ in range(int(sys.argv[2])):
                    with socket.socket(socket.AF_UNIX) as agent:
                        agent.connect(sys.argv[1])
                        agent.sendall(b"POST /v1/runs?pid=%d HTTP/1.1\\r\\nContent-Length: 0\\r\\n\\r\\n" % child.pid)
                        print(agent.recv(4096).split()[1].decode())
                child.kill()
                """;

        List<String> answers = Shell.run("python3", "-c", fill, agent.socket(), AgentRuns.MAX_RUNS_PER_USER + 1)
                .ok()
                .out()
                .lines()
                .toList();

        assertThat(answers.subList(0, AgentRuns.MAX_RUNS_PER_USER)).containsOnly("200");
        assertThat(answers).endsWith("429");
        Process ours = new ProcessBuilder("sleep", "100").start();
        try {
            Shell.await("room for a run", () -> {
                try {
                    end(Long.toString(open(ours.pid()).id()));
                    return true;
                } catch (AgentRefusal full) {
                    return false;
                }
            });
        } finally {
            ours.destroy();
        }
    }

    private static AgentRuns.Opened open(long pid) throws IOException {
        return new AgentClient(agent.socket())
                .post("/v1/runs", Map.of("pid", Long.toString(pid)), AgentRuns.Opened.class);
    }

    private static void end(String id) throws IOException {
        new AgentClient(agent.socket())
                .post("/v1/runs/" + id + "/end", Map.of("wait_status", "0"), AgentRuns.Ended.class);
    }

    private static String curlAsUser(String path, String form) {
        Needs.programs("curl");
        return Shell.run(
                        "setpriv",
                        "--reuid",
                        USER,
                        "--regid",
                        USER,
                        "--clear-groups",
                        "curl",
                        "-qsS",
                        "-w",
                        "%{http_code}",
                        "--unix-socket",
                        agent.socket(),
                        "-d",
                        form,
                        "http://localhost" + path)
                .ok()
                .out();
    }
}
