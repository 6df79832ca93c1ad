package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.jobtally.support.config.Config;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;

/** A real ClickHouse on loopback: Debian's server, or the current engine of the makers' npm package. */
final class TestServer implements AutoCloseable {
    static final String PASSWORD = "s3cret: p\u00e4ss";

    private static final String CHDB_VERSION = "3.4.0";
    /** Long enough to merge a benchmark's rows. */
    private static final int ANSWER_MILLIS = 30 * 60_000;

    private final Path directory;
    private final int port;
    private final ProcessBuilder command;
    private Process process;

    private TestServer(Path directory, int port, ProcessBuilder command) throws Exception {
        this.directory = directory;
        this.port = port;
        this.command = command.redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile());
        Files.writeString(directory.resolve("password"), PASSWORD + "\n");
        Files.setPosixFilePermissions(directory.resolve("password"), PosixFilePermissions.fromString("rw-------"));
        start();
    }

    static TestServer debian(Path directory) throws Exception {
        return debian(directory, "");
    }

    static TestServer debian(Path directory, String moreConfig) throws Exception {
        Needs.programs("clickhouse-server");
        int port = freePort();
        String access = "<networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>";
        Path config = Files.createDirectories(directory).resolve("config.xml");
        Files.writeString(config, """
                <yandex>
                  <logger><level>warning</level><console>1</console></logger>
                  <listen_host>127.0.0.1</listen_host>
                  <http_port>%d</http_port>
                  <path>%s/data/</path>
                  <timezone>Asia/Tokyo</timezone>
                  <mark_cache_size>268435456</mark_cache_size>
                  <users_config>config.xml</users_config>
                  <profiles><default/></profiles>
                  <quotas><default/></quotas>
                  <users>
                    <default><password></password>%s</default>
                    <agent><password>%s</password>%s</agent>
                  </users>
                  %s
                </yandex>
                """.formatted(port, directory, access, PASSWORD, access, moreConfig));
        return new TestServer(directory, port, new ProcessBuilder("clickhouse-server", "--config-file=" + config));
    }

    static TestServer current(Path directory) throws Exception {
        Needs.programs("node", "npm");
        Path installed = Checkout.ROOT.resolve("agent/target/chdb-" + CHDB_VERSION);
        if (!Files.exists(installed.resolve("package-lock.json"))) {
            ProcessBuilder npm = new ProcessBuilder(
                    "npm",
                    "install",
                    "--ignore-scripts",
                    "--no-audit",
                    "--prefix",
                    installed.toString(),
                    "chdb@" + CHDB_VERSION);
            Shell.run(npm, Duration.ofMinutes(10)).ok();
        }
        int port = freePort();
        ProcessBuilder node = new ProcessBuilder(
                "node",
                Checkout.LAB.resolve("chdb-http.js").toString(),
                Files.createDirectories(directory).toString(),
                Integer.toString(port));
        node.environment().put("NODE_PATH", installed.resolve("node_modules").toString());
        return new TestServer(directory, port, node);
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    void start() throws Exception {
        process = command.start();
        Shell.await("ClickHouse to answer", () -> {
            assertThat(process.isAlive())
                    .as("ClickHouse runs; its log: %s", Files.readString(directory.resolve("log")))
                    .isTrue();
            try {
                return sql("SELECT 1").equals("1");
            } catch (IOException e) {
                return false;
            }
        });
    }

    /** For the current engine, which has one user: from now on that one has only these grants. */
    void restartWith(List<String> grants) throws Exception {
        kill();
        Path config = directory.resolve("config.xml");
        Files.writeString(config, """
                <clickhouse>
                  <users_config>%s</users_config>
                  <profiles><default/></profiles>
                  <users><default><password></password><grants><query>%s</query></grants></default></users>
                </clickhouse>
                """.formatted(config, String.join("</query><query>", grants)));
        start();
    }

    /** With SIGKILL. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    String url() {
        return "http://127.0.0.1:" + port;
    }

    /** A site config for this server, or for a proxy before it. Further lines are keys of {@code [clickhouse]}. */
    String config(String url, String database, String... lines) {
        return """
                clickhouse_url = "%s"
                [clickhouse]
                database = "%s"
                user = "agent"
                password_file = "%s"
                batch_delay = "0s"
                %s
                """.formatted(url, database, directory.resolve("password"), String.join("\n", lines));
    }

    ClickHouseSettings settings(String database, String... lines) {
        return parse(config(url(), database, lines));
    }

    static ClickHouseSettings parse(String config) {
        return ClickHouseSettings.from(Config.parse(config)).orElseThrow();
    }

    /** The answer as tab-separated text, without the client under test. */
    String sql(String statement) throws IOException {
        return sql("", statement);
    }

    String sql(String parameters, String body) throws IOException {
        HttpURLConnection http = (HttpURLConnection)
                URI.create(url() + "/?" + parameters).toURL().openConnection();
        http.setRequestProperty("Connection", "close");
        http.setReadTimeout(ANSWER_MILLIS);
        http.setDoOutput(true);
        http.getOutputStream().write(body.getBytes(StandardCharsets.UTF_8));
        try (InputStream in = http.getResponseCode() == 200 ? http.getInputStream() : http.getErrorStream()) {
            String answer = new String(in.readAllBytes(), StandardCharsets.UTF_8).strip();
            assertThat(http.getResponseCode()).as("%s: %s", body, answer).isEqualTo(200);
            return answer;
        }
    }

    long count(String rows) throws IOException {
        String count = sql("SELECT count() FROM " + rows);
        return count.isEmpty() ? 0 : Long.parseLong(count);
    }

    @Override
    public void close() {
        kill();
    }
}
