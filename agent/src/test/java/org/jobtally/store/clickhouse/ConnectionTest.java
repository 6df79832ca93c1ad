package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.jobtally.support.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionTest {
    @Test
    @Timeout(120)
    void aServerThatTakesNothingOrSaysNothingTimesOut() throws Exception {
        try (ServerSocket deaf = new ServerSocket(0, 8, InetAddress.getLoopbackAddress())) {
            Connection connection = connectionTo(deaf.getLocalPort(), "1s");

            assertThatThrownBy(() -> connection.execute("SELECT 1")).hasMessageEndingWith("Read timed out");
            assertThatThrownBy(() -> connection.execute(" ".repeat(32 << 20))).hasMessageEndingWith("Write timed out");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 302, 502})
    void aWebPageIsNoAcknowledgement(int status) throws Exception {
        HttpServer web = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        web.createContext("/", exchange -> {
            try (exchange) {
                exchange.getRequestBody().readAllBytes();
                exchange.getResponseHeaders().add("Location", "/elsewhere");
                exchange.getResponseHeaders().set("Connection", "close");
                exchange.sendResponseHeaders(status, 0);
                exchange.getResponseBody().write("<html>\n</html>".getBytes(StandardCharsets.UTF_8));
            }
        });
        web.start();
        try {
            Connection connection = connectionTo(web.getAddress().getPort(), "2m");

            assertThatThrownBy(() -> connection.insert(Tables.JOBS, List.of(), ""))
                    .hasMessageContaining("HTTP status " + status)
                    .hasMessageEndingWith("check that clickhouse_url names ClickHouse's HTTP port");
        } finally {
            web.stop(0);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            500 | Code: 469. DB::Exception: Constraint is violated. (VIOLATED_CONSTRAINT) (version 26.7.2.1) | true
            500 | Code: 252. DB::Exception: Too many partitions for single INSERT block                    | true
            413 | <html>                                                                                   | true
            500 | Code: 252. DB::Exception: Too many parts (3001)                                          | false
            500 | Code: 241. DB::Exception: Memory limit exceeded                                          | false
            403 | Code: 497. DB::Exception: agent: Not enough privileges                                   | false
            400 | Bad Request                                                                              | false
            """)
    void onlyAnErrorThatRowsCauseBlamesThem(int status, String body, boolean blamed) {
        assertThat(ServerError.of("ClickHouse", status, body).blamesRows()).isEqualTo(blamed);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "std::exception. Code: 1001, type: filesystem_error, e.what() = No space left (version 26.7.2.1)",
                "Poco::Exception. Code: 1000, e.code() = 28, No space left (version 26.7.2.1)"
            })
    void theErrorOfAServersLibraryDoesNotBlameTheUrl(String body) {
        assertThat(ServerError.of("ClickHouse", 500, body))
                .hasMessageContaining("No space left (code 100")
                .hasMessageNotContaining("clickhouse_url");
    }

    @Test
    void aPasswordThatEveryoneCanReadIsRefused(@TempDir Path directory) throws Exception {
        Path file = Files.writeString(directory.resolve("password"), "hunter2");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));

        assertThatThrownBy(() -> Credentials.password(file))
                .hasMessageContaining("chmod 600")
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "http://agent:hunter2@db:8123",
                "http://db/?password=hunter2",
                "hunter2:8123",
                "tcp://hunter2",
                "http://hunter2:99999"
            })
    void aBadUrlIsRefusedWithoutBeingRepeated(String url) {
        assertThatThrownBy(() -> TestServer.parse("clickhouse_url = '" + url + "'"))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining("clickhouse_url")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aSpoolThatWouldDropEveryJobIsRefused() {
        assertThatThrownBy(() -> TestServer.parse("clickhouse_url = 'http://db'\nclickhouse.spool_size = 0"))
                .hasMessageEndingWith("must be at least 1M");
    }

    private static Connection connectionTo(int port, String timeout) {
        return new Connection(TestServer.parse(
                "clickhouse_url = 'http://127.0.0.1:" + port + "/'\nclickhouse.timeout = '" + timeout + "'"));
    }
}
