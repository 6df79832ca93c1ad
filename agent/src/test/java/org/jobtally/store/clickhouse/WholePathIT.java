package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jobtally.model.NodeRecord;
import org.jobtally.store.JobFilter;
import org.jobtally.store.Viewer;
import org.jobtally.store.archive.ArchiveSource;
import org.jobtally.store.local.StoreSource;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.HandMadeJobs;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real processes, a real agent, Debian's server and the launcher. */
@Tag("servers")
class WholePathIT {
    private static final int OWNER = 61_001;
    private static final int WAVES = 10;
    private static final int JOBS_PER_WAVE = 20;

    private static TestServer server;

    @TempDir
    Path directory;

    private interface Fault {
        void strike() throws Exception;
    }

    @BeforeAll
    static void start(@TempDir Path data) throws Exception {
        server = TestServer.debian(data);
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void everyJobAndProcessArrivesOnceThoughServerAndAgentAreKilledMidSend() throws Exception {
        try (HandMadeJobs jobs = new HandMadeJobs();
                Relay relay = new Relay(server.url());
                Agent agent = Agent.configured(server.config(relay.url(), "faults"), "--cgroup-root", jobs.root())) {
            for (int wave = 0; wave < WAVES; wave++) {
                switch (wave) {
                    case 2 -> runWaveAndStrikeMidSend(wave, jobs, agent, relay, "processes", server::kill);
                    case 4 -> {
                        server.start();
                        agent.restart();
                        runWaveAndStrikeMidSend(wave, jobs, agent, relay, "jobs", agent::kill);
                        agent.restart();
                    }
                    case 7 -> {
                        runWaveAndStrikeMidSend(wave, jobs, agent, relay, "commands", agent::stop);
                        agent.restart();
                    }
                    default -> runWave(wave, jobs, agent);
                }
            }
            Path spool = agent.stateDir().resolve("clickhouse/spool");
            Shell.await("every job", () -> server.count("faults.jobs FINAL") >= WAVES * JOBS_PER_WAVE);
            Shell.await("an empty spool", () -> spool.toFile().list().length == 0);

            assertThat(relay.lostReplies).hasValue(3);
            assertThat(server.sql("SELECT count(), uniqExact(job_id) FROM faults.jobs FINAL"))
                    .isEqualTo("200\t200");
            assertThat(
                            server.sql(
                                    "SELECT count(), uniqExact(job_id, pid) FROM faults.processes FINAL WHERE command = 'true'"))
                    .isEqualTo("1000\t1000");
            List<NodeRecord> stored = storedRecords(agent);
            assertThat(server.count("faults.processes FINAL"))
                    .isEqualTo(stored.stream().mapToLong(NodeRecord::processes).sum());
            assertThat(server.count("faults.commands FINAL"))
                    .isEqualTo(stored.stream()
                            .mapToLong(job -> job.commands().size())
                            .sum());
            assertThat(server.count("faults.steps FINAL"))
                    .isEqualTo(
                            stored.stream().mapToLong(job -> job.steps().size()).sum());
        }
    }

    @Test
    void aJobReadsTheSameFromTheServerAsFromFilesAndOnlyItsOwnerSeesIt() throws Exception {
        Needs.programs("curl");
        Path archive = Files.createTempDirectory(Path.of("/tmp"), "jt-archive");
        Shell.run("chmod", "755", archive).ok();
        String site = server.config(server.url(), "same");
        try (HandMadeJobs jobs = new HandMadeJobs();
                Agent agent = Agent.configured(site, "--cgroup-root", jobs.root(), "--archive-dir", archive);
                Agent login = Agent.configured("collect = false\n" + site)) {
            HandMadeJobs.Job job =
                    jobs.start(7, OWNER, Sizes.GIB, "read; seq 200000 | sort -r | wc -l; sleep 0.2; exit 0");
            agent.awaitReport("7", "running");
            job.finish();
            Shell.await(
                    "the job in ClickHouse",
                    () -> new ClickHouseSource(server.settings("same")).isReady() && server.count("same.jobs") == 1);

            Path config =
                    Files.writeString(directory.resolve("site.toml"), "socket = 'none'\nstate_dir = 'none'\n" + site);
            for (String command : List.of(
                    "report 7 --format json", "report 7", "report 7 --format html", "processes 7 --format json")) {
                assertThat(jobtally(command, "--config", config).ok().out())
                        .as(command)
                        .contains("sort")
                        .isEqualTo(jobtally(command, "--state-dir", agent.stateDir())
                                .ok()
                                .out());
            }

            assertThat(askAs(OWNER, login, "/v1/jobs/7")).isEqualTo(agent.get("/v1/jobs/7"));
            assertThat(askAs(OWNER, login, "/v1/waste")).containsPattern("\"jobs\": ?1,");
            assertThat(askAs(OWNER + 1, login, "/v1/jobs/7")).startsWith("no ").doesNotContain("sort");
            assertThat(askAs(OWNER + 1, login, "/v1/waste")).containsPattern("\"jobs\": ?0,");
            assertThat(agent.log() + login.log()).doesNotContain("s3cret");

            Shell.await(
                    "the job in the archive",
                    () -> !Found.in(new ArchiveSource(archive), "7", Viewer.ALL)
                            .records
                            .isEmpty());
            jobtally("import", "--config", configOf("moved"), "--archive-dir", archive)
                    .ok();
            assertThat(server.sql("SELECT * FROM moved.processes FINAL ORDER BY seq"))
                    .isEqualTo(server.sql("SELECT * FROM same.processes FINAL ORDER BY seq"));
        } finally {
            Shell.run("rm", "-r", archive).ok();
        }
    }

    @Test
    void anImportNamesWhatItSkipsLoadsTheRestAndCanBeRepeated() throws Exception {
        new SimulatedJob(1, "n1").store(directory);
        new SimulatedJob(2, "n1")
                .with(job -> job.end = job.end.minus(Duration.ofDays(9)))
                .store(directory);
        Files.delete(new SimulatedJob(3, "n1").store(directory).rowsFile());
        Path damaged =
                Files.writeString(new SimulatedJob(4, "n1").store(directory).file(), "{");
        Path config = configOf("imported");

        Shell.Result recent = jobtally("import --since 7d", "--config", config, "--state-dir", directory);
        Files.delete(damaged);
        Shell.Result all = jobtally("import", "--config", config, "--state-dir", directory);

        assertThat(recent.status()).isOne();
        assertThat(recent.err()).contains(damaged + " was skipped");
        assertThat(recent.out())
                .startsWith("Loaded 2 records and 12 process rows from")
                .contains("Skipped records: 1. Rejected rows: 0. Process rows that the files no longer hold: 12.");
        assertThat(all.ok().out()).startsWith("Loaded 3 records and 24 process rows from");
        assertThat(server.count("imported.jobs FINAL")).isEqualTo(3);
        assertThat(server.count("imported.processes FINAL")).isEqualTo(24);
    }

    /** The fault strikes when the server has stored an insert into the table, before the agent hears of it. */
    private static void runWaveAndStrikeMidSend(
            int wave, HandMadeJobs jobs, Agent agent, Relay relay, String table, Fault fault) throws Exception {
        CountDownLatch stored = new CountDownLatch(1);
        CountDownLatch struck = new CountDownLatch(1);
        relay.gate = inserted -> {
            if (!inserted.equals(table) || stored.getCount() == 0) {
                return true;
            }
            stored.countDown();
            struck.await();
            return false;
        };
        try {
            runWave(wave, jobs, agent);
            assertThat(stored.await(Shell.TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                    .isTrue();
            fault.strike();
        } finally {
            struck.countDown();
        }
    }

    private static void runWave(int wave, HandMadeJobs jobs, Agent agent) throws Exception {
        List<HandMadeJobs.Job> running = new ArrayList<>();
        for (int i = 1; i <= JOBS_PER_WAVE; i++) {
            running.add(jobs.start(
                    wave * JOBS_PER_WAVE + i,
                    OWNER,
                    Sizes.GIB,
                    "read; for i in 1 2 3 4 5; do /bin/true; done; exit 0"));
        }
        Shell.await(
                "the agent to see each job's shell",
                () -> agent.json("/v1/tasks").findParents("level").stream()
                                .filter(row -> row.path("level").asText().equals("task")
                                        && row.path("command").asText().equals("bash"))
                                .count()
                        == JOBS_PER_WAVE);
        for (HandMadeJobs.Job job : running) {
            job.finish();
        }
        Shell.await("the jobs' files", () -> storedRecords(agent).size() == (wave + 1) * JOBS_PER_WAVE);
    }

    private static List<NodeRecord> storedRecords(Agent agent) throws IOException {
        Found found = new Found();
        new StoreSource(agent.stateDir()).scan(JobFilter.since(null), Viewer.ALL, found);
        return found.records;
    }

    private static String askAs(int uid, Agent agent, String path) {
        Shell.Result curl = Shell.run(
                "setpriv",
                "--reuid",
                uid,
                "--regid",
                uid,
                "--clear-groups",
                "curl",
                "-sS",
                "--unix-socket",
                agent.socket(),
                "http://localhost" + path);
        return curl.ok().out();
    }

    private Path configOf(String database) throws IOException {
        return Files.writeString(directory.resolve(database + ".toml"), server.config(server.url(), database));
    }

    private static Shell.Result jobtally(String command, Object... flags) {
        return Shell.run(Stream.of(new Object[] {Checkout.LAUNCHER}, command.split(" ", 0), flags)
                .flatMap(Stream::of)
                .toArray());
    }
}
