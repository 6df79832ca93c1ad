package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.jobtally.store.Progress;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jobtally.store.local.StoredJob;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The way to Debian's server, and what can go wrong on it. */
@Tag("servers")
class TransportIT {
    private static TestServer server;

    @TempDir
    Path state;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        server = TestServer.debian(directory);
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void aJobCountsOnceWhenTheRepliesToItsStoredBatchesAreLost() throws Exception {
        StoredJob job = new SimulatedJob(1, "n1")
                .with(sample -> sample.processes = 10_000)
                .store(state);
        Set<String> lostOnce = ConcurrentHashMap.newKeySet();
        server.sql("SYSTEM STOP MERGES");
        try (Relay relay = new Relay(server.url());
                ClickHouseExport export =
                        new ClickHouseExport(TestServer.parse(server.config(relay.url(), "lost")), state)) {
            relay.gate = table -> !lostOnce.add(table);
            export.add(job);
            export.start();
            Shell.await("an empty spool", () -> export.counters().spoolJobs() == 0);

            assertThat(relay.lostReplies).hasValue(4);
            assertThat(export.counters().sentJobs()).isOne();
            assertThat(export.counters().sentProcessRows()).isEqualTo(10_000);
        }
        ClickHouseSource source = new ClickHouseSource(server.settings("lost"));
        WasteTable waste = source.waste(new WasteQuery(WasteQuery.By.COMMAND, null, 10), Viewer.ALL, Progress.NONE);

        assertThat(server.count("lost.jobs")).as("copies before a merge").isEqualTo(2);
        assertThat(Found.in(source, "1", Viewer.ALL).records).containsExactly(job.record());
        assertThat(Found.rows(source, job.record(), Viewer.ALL)).isEqualTo(SimulatedJob.rowsOf(job));
        assertThat(waste.jobs()).isOne();
        assertThat(waste.rows().stream()
                        .mapToDouble(WasteTable.Row::wastedSeconds)
                        .sum())
                .isCloseTo(job.record().memory().wastedByteSeconds(), withinPercentage(1e-9));
        server.sql("SYSTEM START MERGES");
    }

    @Test
    void aWrongPasswordIsNamedButNotShownAndLosesNothing() throws Exception {
        Path file = Files.writeString(state.resolve("password"), "hunter2\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        String config = server.config(server.url(), "login")
                .replaceFirst("password_file = .*", "password_file = '" + file + "'");
        try (ClickHouseExport export = new ClickHouseExport(TestServer.parse(config), state)) {
            export.add(new SimulatedJob(1, "n1").store(state));
            export.start();
            Shell.await("a failure", () -> export.counters().problem() != null);

            assertThat(export.counters().problem())
                    .isEqualTo("ClickHouse at " + server.url()
                            + " refuses the login: check clickhouse.user and clickhouse.password_file");

            Files.writeString(file, "\ufeff" + TestServer.PASSWORD + "\r\n");
            Shell.await("an empty spool", () -> export.counters().spoolJobs() == 0);
        }
        assertThat(server.count("login.jobs FINAL")).isOne();
    }

    @Test
    void theNextAgentSendsWhatOneWithAWrongUrlSpooled() throws Exception {
        StoredJob job = new SimulatedJob(1, "n1").store(state);
        String wrongUrl = "http://127.0.0.1:" + TestServer.freePort();
        try (ClickHouseExport export =
                new ClickHouseExport(TestServer.parse(server.config(wrongUrl, "moved")), state)) {
            export.add(job);
            export.start();
            Shell.await("a failure", () -> export.counters().problem() != null);
            assertThat(export.counters().problem())
                    .isEqualTo("cannot reach ClickHouse at " + wrongUrl + ": Connection refused");
        }
        Files.delete(job.file());
        Files.delete(job.rowsFile());

        try (ClickHouseExport export = new ClickHouseExport(server.settings("moved"), state)) {
            export.start();
            Shell.await("the job", () -> export.counters().sentJobs() == 1);
        }
        assertThat(server.count("moved.processes FINAL")).isEqualTo(12);
    }

    @Test
    void closingSendsAJobThatWaitsForCompany() throws Exception {
        String config = server.config(server.url(), "closing").replace("\"0s\"", "\"1d\"");
        ClickHouseExport export = new ClickHouseExport(TestServer.parse(config), state);
        export.add(new SimulatedJob(1, "n1").store(state));
        export.start();
        Shell.await("the first job", () -> export.counters().spoolJobs() == 0);

        export.add(new SimulatedJob(2, "n1").store(state));
        export.close();

        Shell.await("the second job", () -> export.counters().spoolJobs() == 0);
        assertThat(server.count("closing.jobs FINAL")).isEqualTo(2);
    }

    @Test
    void aQueryThatFailsAfterItsFirstRowsFailsTheRead() {
        List<ResultRow> rows = new ArrayList<>();
        Connection connection = new Connection(server.settings("none"));

        assertThatThrownBy(
                        () -> connection.select("SELECT throwIf(number = 200000) AS x FROM system.numbers", rows::add))
                .hasMessageContaining("(code 395)");
        assertThat(rows).isNotEmpty();
    }

    @Test
    void readingBeforeAnyAgentRanSaysWhatToDo() {
        assertThatThrownBy(() -> Found.in(new ClickHouseSource(server.settings("absent")), "1", Viewer.ALL))
                .hasMessageContaining("absent")
                .hasMessageEndingWith("an agent or 'jobtally import' creates the tables");
    }

    @Test
    void httpsTrustsTheSitesAuthorityAndNoOther() throws Exception {
        Path keys = state.resolve("keys.p12");
        Path pem = state.resolve("ca.pem");
        Path keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
        Shell.run(
                        keytool,
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=test",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-keystore",
                        keys,
                        "-storepass",
                        "password")
                .ok();
        Shell.run(keytool, "-exportcert", "-rfc", "-file", pem, "-keystore", keys, "-storepass", "password")
                .ok();
        KeyManagerFactory identity = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        identity.init(KeyStore.getInstance(keys.toFile(), "password".toCharArray()), "password".toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(identity.getKeyManagers(), null, null);
        HttpsServer front = HttpsServer.create();
        front.setHttpsConfigurator(new HttpsConfigurator(tls));

        try (Relay relay = new Relay(server.url(), front)) {
            String url = relay.url().replace("http:", "https:");
            Connection trusting =
                    new Connection(TestServer.parse(server.config(url, "tls", "ca_file = '" + pem + "'")));
            Connection wary = new Connection(TestServer.parse(server.config(url, "tls")));

            assertThat(ServerVersion.of(trusting).year()).isGreaterThanOrEqualTo(18);
            assertThatThrownBy(() -> ServerVersion.of(wary)).hasMessageContaining("certification path");
        }
    }
}
