package org.jobtally.report.tasks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.stream.Stream;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("servers")
class InfluxIT {
    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    private static Shell.Result curl(Object... arguments) {
        return Shell.run(
                Stream.concat(Stream.of("curl", "-sS", "--fail-with-body", "--noproxy", "*"), Stream.of(arguments))
                        .toArray());
    }

    @Test
    void influxDbTakesEveryRowAndGivesItBack(@TempDir Path directory) throws Exception {
        Needs.programs("influxd", "curl");
        int port = freePort();
        int otherPort;
        do {
            otherPort = freePort();
        } while (otherPort == port);
        String url = "http://127.0.0.1:" + port;
        Path config = Files.writeString(directory.resolve("influxdb.conf"), """
                reporting-disabled = true
                reporting-enabled = false
                bind-address = "127.0.0.1:%d"
                [meta]
                dir = "%3$s/meta"
                [data]
                dir = "%3$s/data"
                wal-dir = "%3$s/wal"
                [http]
                bind-address = "127.0.0.1:%2$d"
                """.formatted(otherPort, port, directory));
        Path lines = Files.writeString(
                directory.resolve("lines"),
                TaskFormatTest.written(TaskFormat.INFLUX, TaskFormatTest.rows(), Instant.EPOCH));
        Process server = new ProcessBuilder("influxd", "-config", config.toString())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile())
                .start();
        try {
            Shell.await(
                    "InfluxDB",
                    () -> curl("-d", "q=CREATE DATABASE jobs", url + "/query").status() == 0);
            curl("--data-binary", "@" + lines, url + "/write?db=jobs").ok();

            String query = "q=SELECT step, command, rss_bytes FROM jobtally_task; SELECT rss_bytes FROM jobtally_node";
            assertThat(curl("--data-urlencode", query, url + "/query?db=jobs")
                            .ok()
                            .out())
                    .contains("\"batch\",\"bash\",12582912", "\"2\",\"python\",209715200")
                    .contains("\"10\",\"a|\\\"b\\\\\\\\x0a\\\\x1b[2J, =\",7340032")
                    .contains("\"2026-01-05T09:00:00.25Z\"," + 322 * Sizes.MIB);
        } finally {
            server.destroyForcibly().waitFor();
        }
    }
}
