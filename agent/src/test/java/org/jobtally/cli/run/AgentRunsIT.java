package org.jobtally.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jobtally.cli.client.AgentClient;
import org.jobtally.cli.client.AgentRefusal;
import org.jobtally.server.runs.AgentRuns;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code run} without root, through a real agent. */
class AgentRunsIT {
    private static final int USER = 61_007;

    @TempDir
    static Path temp;

    private static Agent agent;
    private static List<Object> launcher;
    private static Path workload;

    @BeforeAll
    static void startAgent() throws Exception {
        agent = Agent.start("--node", "n7");
        launcher = Run.asUser(USER, temp);
        workload = Files.copy(Checkout.program("workload"), temp.resolve("workload"));
    }

    @AfterAll
    static void stopAgent() throws InterruptedException {
        if (agent != null) {
            agent.close();
        }
    }

    @Test
    void aUserGetsExactFiguresAndTheAgentKeepsNothing() throws Exception {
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

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void thePagesThatAForkedPoolSharesCountOnce(boolean throughAgent) {
        Object socket = throughAgent ? agent.socket() : "/nonexistent";

        Run run = Run.through(launcher, "--socket", socket, workload, "share", 200, 8, 2)
                .ok();

        assertThat(run.number("/memory/peak_bytes")).isBetween(200.0 * Sizes.MIB, 230.0 * Sizes.MIB);
    }

    @Test
    void thePagesThatAPoolCopiesJustBeforeItEndsCountForEach() {
        Needs.programs("python3");
        String pool = """
                import multiprocessing, time
                data = bytearray(b"x") * (100 << 20)
                done = multiprocessing.Barrier(3)
                def work():
                    time.sleep(0.7)
                    data[::4096] = bytes(len(data) // 4096)
                    done.wait()
                for _ in range(3):
                    multiprocessing.get_context("fork").Process(target=work).start()
                """;

        Run run = Run.through(launcher, "--socket", agent.socket(), "/usr/bin/python3", "-c", pool)
                .ok();

        assertThat(run.number("/memory/peak_bytes")).isGreaterThan(400.0 * Sizes.MIB);
    }

    @Test
    void theJobEndsWithItsCommandHoweverLateRunSaysSo() throws Exception {
        Process sleep = new ProcessBuilder("sleep", "100").start();
        long began = System.nanoTime();
        String id = Long.toString(open(sleep.pid()).id());
        sleep.destroy();
        sleep.waitFor();
        double lived = (System.nanoTime() - began) / 1e9;
        Thread.sleep(3000);

        assertThat(end(id).record().elapsedSeconds()).isLessThan(lived + 2);
    }

    @Test
    void aRunWithinAJobIsOnlyALauncherThere() {
        List<Object> arguments = new ArrayList<>(List.of("--socket", agent.socket(), "--mem", "1G"));
        arguments.addAll(List.of(temp.resolve("jobtally"), "run", "--socket", agent.socket(), "sleep", 2));

        Run run = Run.through(launcher, arguments.toArray()).ok();

        assertThat(run.command("sleep").get("wasted_byte_seconds").asDouble()).isGreaterThan(1.5 * Sizes.GIB);
        assertThat(run.command("jobtally").get("launcher").asBoolean()).isTrue();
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

    private static AgentRuns.Ended end(String id) throws IOException {
        return new AgentClient(agent.socket())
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
