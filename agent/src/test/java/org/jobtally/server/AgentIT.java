package org.jobtally.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import jnr.unixsocket.UnixDatagramChannel;
import jnr.unixsocket.UnixSocketAddress;
import org.jobtally.cli.client.AgentSource;
import org.jobtally.model.JobId;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.merge.FoundJobs;
import org.jobtally.store.Viewer;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.HandMadeJobs;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Scrape;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher's agent on the real kernel, as its users meet it. */
class AgentIT {
    private static final int OWNER = 61_001;
    private static final int STRANGER = 61_002;
    private static final long GIB = 1L << 30;

    @TempDir
    static Path shared;

    private static HandMadeJobs jobs;
    private static Agent agent;
    private static String admins;

    @BeforeAll
    static void start() throws Exception {
        Needs.programs("curl");
        jobs = new HandMadeJobs();
        Files.setPosixFilePermissions(shared, PosixFilePermissions.fromString("rwxr-xr-x"));
        admins = Shell.run("getent", "group", "adm").ok().out().split(":", -1)[2];
        agent = Agent.configured(
                "admin_group = 'adm'", "--cgroup-root", jobs.root(), "--node", "n1", "--archive-dir", archive());
    }

    @AfterAll
    static void stop() throws Exception {
        try {
            if (agent != null) {
                agent.close();
            }
        } finally {
            if (jobs != null) {
                jobs.close();
            }
        }
    }

    @Test
    void aJobIsSeenByItsOwnerAndTheAdminsWhileItRunsAndAfter() throws Exception {
        HandMadeJobs.Job job = jobs.start(1, OWNER, GIB, "read; for i in 1 2 3; do /bin/true; done; read");
        agent.awaitReport("1", "running");
        Shell.await("the job's shell", () -> curl(agent, OWNER, "", "/v1/tasks").contains("bash"));
        job.sendLine();
        Shell.await(
                "three rows",
                () -> curl(agent, OWNER, "", "/v1/jobs/1/processes")
                                .lines()
                                .filter(row -> row.contains("\"true\""))
                                .count()
                        == 3);
        assertThat(curl(agent, STRANGER, "", "/v1/tasks?job=1")).startsWith("no running job 1");
        assertWhoSeesJob(agent, 1);

        job.finish();
        JsonNode report = agent.awaitReport("1", "ended");
        assertThat(report.at("/memory/requested_bytes").asLong()).isEqualTo(GIB);
        assertWhoSeesJob(agent, 1);
        assertThat(curl(agent, OWNER, "", "/v1/jobs/1?format=text")).contains("1 GiB");

        List<ProcessRow> rows = new ArrayList<>();
        FoundJobs findings = new FoundJobs(JobId.parse("1"));
        AgentSource source = new AgentSource(agent.socket());
        source.find(JobId.parse("1"), Viewer.ALL, findings);
        source.processes(findings.attempts().get(0).first(), Viewer.ALL, rows::add);
        assertThat(rows).hasSize(report.get("processes").asInt());
    }

    @Test
    void aLoginNodeAnswersFromTheArchiveByThePeersUid() throws Exception {
        HandMadeJobs.Job job = jobs.start(2, OWNER, GIB, "read; /bin/true");
        agent.awaitReport("2", "running");
        Shell.await("the job's shell", () -> agent.get("/v1/tasks").contains("bash"));
        job.finish();
        JsonNode onNode = agent.awaitReport("2", "ended");
        try (Agent login = Agent.configured("collect = false\nadmin_group = " + admins, "--archive-dir", archive())) {
            assertThat(login.awaitReport("2", "ended")).isEqualTo(onNode);
            assertThat(login.status().collecting()).isFalse();
            assertThat(login.get("/healthz")).isEqualTo("ok\n");
            assertThat(curl(login, OWNER, "", "/v1/jobs/2")).contains("\"job_id\": \"2\"");
            assertThat(curl(login, STRANGER, admins, "/v1/jobs/2/processes")).contains("\"true\"");
            assertThat(curl(login, STRANGER, "", "/v1/jobs/2")).startsWith("no job 2");
            assertThat(curl(login, OWNER, "", "/v1/waste?by=job")).contains("\"name\": \"2\"");
            assertThat(curl(login, STRANGER, "", "/v1/waste?by=job")).contains("\"rows\": []");
        }
    }

    @Test
    void noCounterFallsWhileChildrenExit() throws Exception {
        HandMadeJobs.Job job = jobs.start(
                3,
                OWNER,
                GIB,
                "until read -t 0.01 || [ $? = 1 ]; do head -c 9M /dev/zero | cksum; sleep 0.02 & done; wait");
        String exits = "jobtally_command_exits_total{command=\"cksum\",jobid=\"3\"}";
        List<Scrape> scrapes = new ArrayList<>(List.of(agent.scrape()));
        Shell.await("four scrapes with exits", () -> {
            Scrape scrape = agent.scrape();
            scrape.assertNoCounterFellSince(scrapes.get(scrapes.size() - 1));
            scrapes.add(scrape);
            return scrapes.stream()
                            .map(one -> one.series().get(exits))
                            .filter(Objects::nonNull)
                            .distinct()
                            .count()
                    >= 4;
        });
        job.finish();
        JsonNode report = agent.awaitReport("3", "ended");
        Shell.await("the job's last values", () -> agent.scrape().value("jobtally_job_running{jobid=\"3\"}") == 0);
        Scrape last = agent.scrape();
        last.assertNoCounterFellSince(scrapes.get(scrapes.size() - 1));
        assertThat(last.value("jobtally_job_cpu_seconds_total{jobid=\"3\"}"))
                .isCloseTo(report.at("/cpu/seconds").asDouble(), within(0.05));
    }

    @Test
    void theTcpPortServesMetricsAndHealthAlone() throws IOException {
        String url = "http://" + agent.status().listen();
        Map.of("/metrics", "200", "/healthz", "200", "/v1/jobs", "404", "/v1/status", "404")
                .forEach((path, status) -> assertThat(Shell.run(
                                        "curl",
                                        "-qs",
                                        "--noproxy",
                                        "*",
                                        "-o",
                                        "/dev/null",
                                        "-w",
                                        "%{http_code}",
                                        url + path)
                                .out())
                        .isEqualTo(status));
        assertThat(curl(agent, OWNER, "", "/metrics")).startsWith("only root");
    }

    @Test
    void onTheMetricsPortAUserSeesNoOtherUsersJobOrCommand() throws Exception {
        HandMadeJobs.Job job = jobs.start(4, OWNER, GIB, "read");
        String url = "http://" + agent.status().listen() + "/metrics";
        IntFunction<String> scrape = uid -> Shell.run(
                        asUser(uid, "", "curl", "-qs", "--noproxy", "*", url).toArray())
                .ok()
                .out();
        Shell.await("the job's shell", () -> scrape.apply(OWNER).contains("command=\"bash\",jobid=\"4\""));

        assertThat(scrape.apply(STRANGER))
                .contains("jobtally_records_received_total")
                .doesNotContain("jobid", "bash");
        assertThat(scrape.apply(999)).contains("command=\"bash\",jobid=\"4\"", "{command=\"bash\"}");
        job.finish();
    }

    @Test
    void theManualHasEveryMetric() throws IOException {
        String manual = Files.readString(Checkout.ROOT.resolve("docs/prometheus.md"));
        assertThat(agent.scrape().series().keySet())
                .contains("jobtally_records_received_total", "jobtally_archive_waiting_jobs")
                .allSatisfy(series -> assertThat(manual).contains("`" + series.split("\\{", 2)[0] + "`"));
    }

    @Test
    void aUsersFloodOfConnectionsLeavesRootAndOthersServed() throws Exception {
        // Each transfer announces a body that it never sends, so its connection stays open until the agent drops it.
        String curl = "curl -qs --unix-socket " + agent.socket()
                + " -Z --parallel-immediate --parallel-max 300 -H 'Content-Length: 9' -d '' 'http://a/[1-100000]'";
        Process flood = new ProcessBuilder(asUser(STRANGER, "", "sh", "-c", curl + " & " + curl + " & wait"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            Shell.await("refusals", () -> agent.scrape().value("jobtally_http_refused_connections_total") > 0);
            assertThat(agent.get("/healthz")).isEqualTo("ok\n");
            assertThat(curl(agent, OWNER, "", "/v1/jobs")).startsWith("{\"schema\":1");
        } finally {
            flood.descendants().forEach(ProcessHandle::destroyForcibly);
            flood.waitFor();
        }
        Shell.await(
                "the user's own recovery",
                () -> curl(agent, STRANGER, "", "/healthz").equals("ok\n"));
    }

    @Test
    void aSecondAgentIsRefusedInOneLineAndTheFirstGoesOn() throws IOException {
        String state = agent.stateDir().toString();
        String socket = agent.socket().toString();
        assertRefused(Map.of(), 1, "state directory");
        assertRefused(Map.of(state, state + "2"), 1, "another agent listens on " + socket);
        assertRefused(
                Map.of(
                        state,
                        state + "2",
                        socket,
                        socket + "2",
                        "127.0.0.1:0",
                        agent.status().listen()),
                1,
                "cannot listen on " + agent.status().listen() + ": Address already in use");
        assertRefused(Map.of("127.0.0.1:0", "9877"), 2, "--listen: must be HOST:PORT");
        assertThat(agent.get("/healthz")).isEqualTo("ok\n");
    }

    @Test
    void systemdHearsOfReadinessLifeAndACleanStop() throws Exception {
        String address = shared.resolve("notify").toString();
        try (UnixDatagramChannel systemd = UnixDatagramChannel.open()) {
            systemd.bind(new UnixSocketAddress(address));
            try (Agent unit =
                    Agent.withEnvironment(Map.of("NOTIFY_SOCKET", address, "WATCHDOG_USEC", "60000000"), "")) {
                awaitMessage(systemd, "READY=1\nSTATUS=agent");
                awaitMessage(systemd, "WATCHDOG=1");
                assertThat(unit.stop()).isZero();
                awaitMessage(systemd, "STOPPING=1");
                assertThat(unit.socket()).doesNotExist();
                assertThat(unit.log()).endsWith("jobtally: stopped\n").doesNotContain("warning");
            }
        }
    }

    @Test
    void aJobThatEndsAsTheAgentStopsGetsItsEndHook(@TempDir Path site) throws Exception {
        Path hook = Files.createDirectory(site.resolve("job-end.d")).resolve("note");
        Files.writeString(hook, "#!/bin/sh\necho $JOBTALLY_JOB_ID >" + site + "/ended\n");
        Shell.run("chmod", "-R", "755", site).ok();
        try (HandMadeJobs own = new HandMadeJobs();
                Agent stopping = Agent.configured("hooks_dir = '" + site + "'\n", "--cgroup-root", own.root())) {
            HandMadeJobs.Job job = own.start(8, OWNER, GIB, "read -r; true");
            stopping.awaitReport("8", "running");
            Shell.run("kill", "-STOP", stopping.pid()).ok();
            job.finish();
            Shell.run("sh", "-c", "kill -TERM $0; kill -CONT $0", stopping.pid())
                    .ok();

            assertThat(stopping.stop()).isZero();
            assertThat(stopping.log()).doesNotContain("were not run");
            assertThat(site.resolve("ended")).hasContent("8");
        }
    }

    private static void awaitMessage(UnixDatagramChannel systemd, String start) throws Exception {
        Shell.await(start, () -> ServiceNotifierTest.next(systemd).startsWith(start));
    }

    private static void assertRefused(Map<String, String> changes, int exitCode, String message) {
        Shell.Result second = Shell.run(agent.command().stream()
                .map(word -> changes.getOrDefault(word, word))
                .toArray());
        assertThat(second.err()).contains(message).hasLineCount(1);
        assertThat(second.status()).isEqualTo(exitCode);
    }

    private static void assertWhoSeesJob(Agent agent, int id) {
        String listed = "\"job_id\":\"" + id + "\"";
        assertThat(curl(agent, OWNER, "", "/v1/jobs")).contains(listed);
        assertThat(curl(agent, STRANGER, admins, "/v1/jobs")).contains(listed);
        assertThat(curl(agent, STRANGER, admins, "/v1/jobs/" + id + "/processes"))
                .contains(listed);
        assertThat(curl(agent, STRANGER, "", "/v1/jobs")).isEqualTo("{\"schema\":1,\"jobs\":[]}\n");
        assertThat(curl(agent, STRANGER, "", "/v1/jobs/" + id)).startsWith("no job " + id);
        assertThat(curl(agent, STRANGER, "", "/v1/jobs/" + id + "/processes")).startsWith("no job " + id);
    }

    private static String curl(Agent agent, int uid, String group, String path) {
        return Shell.run(asUser(
                                uid,
                                group,
                                "curl",
                                "-qs",
                                "--unix-socket",
                                "" + agent.socket(),
                                "http://localhost" + path)
                        .toArray())
                .out();
    }

    private static List<String> asUser(int uid, String group, String... command) {
        String groups = group.isEmpty() ? "--clear-groups" : "--groups=" + group;
        return Stream.concat(Stream.of("setpriv", "--reuid=" + uid, "--regid=" + uid, groups), Stream.of(command))
                .toList();
    }

    private static Path archive() throws IOException {
        return Files.createDirectories(shared.resolve("archive"));
    }
}
