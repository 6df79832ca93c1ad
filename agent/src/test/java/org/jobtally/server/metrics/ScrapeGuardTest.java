package org.jobtally.server.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jobtally.server.http.HttpLimits;
import org.jobtally.server.http.HttpServer;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.ConfigException;
import org.jobtally.support.config.ListenAddress;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScrapeGuardTest {
    private static final String TLS = "tls_cert_file = 'server.pem'\ntls_key_file = 'server.key'\n";
    private static final String TOKEN = "token_file = 'token'\n";
    private static final String CLIENTS = "tls_client_ca_file = 'client.pem'\n";
    private static final ListenAddress LOOPBACK = new ListenAddress("127.0.0.1", 0);
    private static final ListenAddress EVERYWHERE = new ListenAddress("0.0.0.0", 0);

    @TempDir
    static Path directory;

    @BeforeAll
    static void makeCredentials() throws IOException {
        Needs.programs("openssl", "curl");
        for (String name : List.of("server", "client", "stranger")) {
            Shell.run(
                            "openssl",
                            "req",
                            "-x509",
                            "-newkey",
                            "ec",
                            "-pkeyopt",
                            "ec_paramgen_curve:P-256",
                            "-nodes",
                            "-subj",
                            "/CN=" + name,
                            "-addext",
                            "subjectAltName=IP:127.0.0.1",
                            "-keyout",
                            directory.resolve(name + ".key"),
                            "-out",
                            directory.resolve(name + ".pem"))
                    .ok();
        }
        Shell.run("openssl", "ec", "-in", directory.resolve("server.key"), "-out", directory.resolve("old.key"))
                .ok();
        write("token", "\ufeffs3cret\r\n", "rw-------");
        write("public-token", "s3cret", "rw-r--r--");
        write("empty-token", "\n", "rw-------");
    }

    @Test
    void theNetworkTakesTlsWithCredentialsOrAnExplicitSetting() throws IOException {
        for (String open : List.of("", TOKEN, TLS)) {
            assertThatThrownBy(() -> guard(open, EVERYWHERE)).hasMessageContaining("metrics.allow_insecure = true");
        }
        assertThat(guard(TLS + TOKEN, EVERYWHERE).tls()).isNotNull();
        assertThat(guard(TLS + CLIENTS, EVERYWHERE).tls()).isNotNull();
        assertThat(guard("allow_insecure = true", EVERYWHERE).tls()).isNull();
    }

    @Test
    void unusableCredentialsAreNamed() {
        Map.of(
                        "token_file = 'absent'",
                        "metrics.token_file: cannot read",
                        "token_file = 'public-token'",
                        "chmod 600",
                        "token_file = 'empty-token'",
                        "must hold one line",
                        "tls_cert_file = 'server.pem'",
                        "metrics.tls_key_file: must be set too",
                        TLS.replace("server.key", "old.key"),
                        "openssl pkcs8",
                        TLS.replace("server.key", "client.key"),
                        "is not the key of",
                        TLS.replace("server.pem", "token"),
                        "no PEM block")
                .forEach((toml, message) -> assertThatThrownBy(() -> guard(toml, LOOPBACK))
                        .isInstanceOf(ConfigException.class)
                        .hasMessageContaining(message)
                        .hasMessageNotContaining("s3cret"));
    }

    @Test
    void aTokenClosesTheRoute() throws IOException {
        try (HttpServer server = new HttpServer(HttpLimits.DEFAULT)) {
            int port = serve(server, TLS + TOKEN);
            assertThat(status(port, "-H", "Authorization: bearer s3cret")).isEqualTo("200");
            assertThat(status(port, "-H", "Authorization: Bearer s3cre")).isEqualTo("401");
            assertThat(status(port)).isEqualTo("401");
        }
    }

    @Test
    void onlyATrustedCertificateGetsIn() throws IOException {
        try (HttpServer server = new HttpServer(HttpLimits.DEFAULT)) {
            int port = serve(server, TLS + CLIENTS);
            assertThat(status(port, "--cert", "client.pem", "--key", "client.key"))
                    .isEqualTo("200");
            assertThat(status(port, "--cert", "stranger.pem", "--key", "stranger.key"))
                    .isEqualTo("000");
            assertThat(status(port)).isEqualTo("000");
        }
    }

    @Test
    void systemAccountsAreThoseBelowTheFirstUserAndThoseThatSystemdHandedOut(@TempDir Path root) throws IOException {
        Files.createFile(
                Files.createDirectories(root.resolve("run/systemd/dynamic-uid")).resolve("61184"));
        List<Long> uids = List.of(0L, 499L, 500L, 999L, 1000L, 61_184L, 61_185L, 65_534L);
        assertThat(uids).filteredOn(new SystemAccounts(root)::includes).containsExactly(0L, 499L, 500L, 999L, 61_184L);

        Files.writeString(
                Files.createDirectory(root.resolve("etc")).resolve("login.defs"),
                "#UID_MIN 1\nSYS_UID_MIN 101\nUID_MIN\t\t  500\n");
        assertThat(uids).filteredOn(new SystemAccounts(root)::includes).containsExactly(0L, 499L, 61_184L);
    }

    @Test
    void aCredentialIsRenewedEachMinuteAndABrokenOneIgnored() {
        AtomicLong nanos = new AtomicLong();
        ArrayDeque<String> files = new ArrayDeque<>(List.of("first", "second"));
        Supplier<String> read = () -> Optional.ofNullable(files.poll()).orElseThrow(() -> new ConfigException("gone"));
        Renewed<String> token = new Renewed<>(read, Runnable::run, nanos::get);
        for (String expected : List.of("first", "second", "second")) {
            assertThat(token.get()).isEqualTo(expected);
            nanos.addAndGet(TimeUnit.MINUTES.toNanos(1));
        }
    }

    private static ScrapeGuard guard(String toml, ListenAddress listen) throws IOException {
        return new ScrapeGuard(
                Config.read(Files.writeString(directory.resolve("a.toml"), "[metrics]\n" + toml)), listen);
    }

    private static int serve(HttpServer server, String toml) throws IOException {
        ScrapeGuard guard = guard(toml, LOOPBACK);
        Route route =
                Route.get("/metrics", guard.guarding(viewer -> Response.text("").now()));
        return server.serve(guard.address(), guard.tls(), List.of(route));
    }

    private static String status(int port, String... options) {
        List<String> curl = new ArrayList<>(List.of(
                "curl", "-qs", "--noproxy", "*", "--cacert", "server.pem", "-o", "/dev/null", "-w", "%{http_code}"));
        curl.addAll(List.of(options));
        curl.add("https://127.0.0.1:" + port + "/metrics");
        return Shell.run(new ProcessBuilder(curl).directory(directory.toFile()), Shell.TIMEOUT)
                .out();
    }

    private static void write(String name, String text, String mode) throws IOException {
        Files.setPosixFilePermissions(
                Files.writeString(directory.resolve(name), text), PosixFilePermissions.fromString(mode));
    }
}
