package org.jobtally.server.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.jobtally.testing.Shell;

/** A real Prometheus on loopback. */
final class Prometheus implements AutoCloseable {
    private final Process process;
    private final String url;

    Prometheus(Path config, Path directory) throws Exception {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            url = "127.0.0.1:" + free.getLocalPort();
        }
        process = new ProcessBuilder(
                        "prometheus",
                        "--config.file=" + config,
                        "--web.listen-address=" + url,
                        "--storage.tsdb.path=" + directory.resolve("data"))
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("prometheus.log").toFile())
                .start();
    }

    /** The series of an instant query; none while the server starts. */
    JsonNode query(String promql) throws IOException {
        assertThat(process.isAlive()).as("Prometheus runs").isTrue();
        Shell.Result answer = Shell.run(
                "curl",
                "-qs",
                "--noproxy",
                "*",
                "--data-urlencode",
                "query=" + promql,
                "http://" + url + "/api/v1/query");
        JsonNode json = new ObjectMapper().readTree(answer.out().startsWith("{") ? answer.out() : "{}");
        assertThat(json.path("errorType").asText())
                .as("%s gives %s", promql, json)
                .isIn("", "unavailable");
        return json.path("data").path("result");
    }

    JsonNode await(String promql) throws Exception {
        Shell.await("data for " + promql, () -> {
            boolean found = !query(promql).isEmpty();
            Thread.sleep(found ? 0 : 200);
            return found;
        });
        return query(promql);
    }

    double value(String promql) throws Exception {
        JsonNode series = await(promql);
        assertThat(series).as(promql).hasSize(1);
        return Double.parseDouble(series.at("/0/value/1").asText());
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }
}
