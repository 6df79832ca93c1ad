package org.jobtally.server.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.jobtally.model.CommandUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.server.http.HttpLimits;
import org.jobtally.server.http.HttpServer;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.store.Viewer;
import org.jobtally.support.SafeText;
import org.jobtally.support.config.Config;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.FakeGpus;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("servers")
class PrometheusIT {
    private static final Path DEPLOY = Checkout.ROOT.resolve("deploy");
    private static final long MIB = 1 << 20;

    @TempDir
    Path directory;

    @BeforeEach
    void needsPrometheus() {
        Needs.programs("prometheus", "promtool", "openssl", "curl");
    }

    @Test
    void theRulesPassTheirTests() {
        assertThat(Shell.run("promtool", "test", "rules", DEPLOY.resolve("prometheus/rules-test.yml"))
                        .ok()
                        .out())
                .contains("SUCCESS");
    }

    @Test
    void hostileNamesComeBackAsText() throws Exception {
        List<String> names = List.of(
                "q\"uote", "back\\slash", "a) R 1 (b", "<script>", "=1|2", "cut\ufffd", "new\nline", "\u001b[2J");
        NodeRecord job = BareJob.running(
                        "1",
                        names.stream()
                                .map(name -> BareJob.command(name, 1, 1, 1))
                                .toArray(CommandUse[]::new))
                .withDetails(BareJob.details("slurm", "\"} 1\nup{a=\"", false));
        Metrics metrics = new Metrics(
                Config.parse("metrics.commands_per_job = 9"),
                BareJob.START,
                samples -> samples.accept(new JobSample(job, 1L, 1L)),
                List.of());
        assertClean(new String(((Response.Whole) metrics.scrape(Viewer.ALL).get()).bytes(), StandardCharsets.UTF_8));
        try (HttpServer server = new HttpServer(HttpLimits.DEFAULT)) {
            Path config = Files.writeString(
                    directory.resolve("prometheus.yml"),
                    "scrape_configs:\n" + plainTarget("names", serve(server, request -> metrics.scrape(Viewer.ALL))));
            try (Prometheus prometheus = new Prometheus(config, directory)) {
                assertThat(prometheus.await("jobtally_command_exits_total").findValuesAsText("command"))
                        .containsExactlyInAnyOrderElementsOf(
                                names.stream().map(SafeText::forTerminal).toList());
                assertThat(prometheus.query("jobtally_job_info").findValuesAsText("account"))
                        .containsExactly("\"} 1\\x0aup{a=\"");
            }
        }
    }

    @Test
    void aSlurmJobHasTheReportsFiguresAndFillsEveryPanel() throws Exception {
        try (SlurmLab lab = SlurmLab.startWithGpus(1);
                Agent agent = Agent.of(lab, "n1", new FakeGpus(lab.files(), 0).environment(), credentials());
                HttpServer gpuExporter = new HttpServer(HttpLimits.DEFAULT)) {
            String id = lab.submit(
                    "w=" + lab.workload() + "\nfor i in 1 2 3; do $w -n short burn 0.1; done\n"
                            + "$w -n holder hold 200 600 &\nmkfifo go; read <go; kill $!; wait",
                    "-w",
                    "n1",
                    "--mem=1G",
                    "--gres=gpu:1",
                    "--account=physics");
            int gpuPort = serve(
                    gpuExporter,
                    request -> Response.text("nvidia_gpu_duty_cycle{jobid=\"" + id + "\"} 80\n")
                            .now());
            try (Prometheus prometheus = new Prometheus(shippedConfig(agent, gpuPort), directory)) {
                String job = "{jobid=\"" + id + "\", node=\"127.0.0.1\", cluster=\"hpc\"}";
                assertThat(prometheus.value("jobtally_job_memory_rss_bytes" + job + " > " + 200 * MIB))
                        .isLessThan(230.0 * MIB);
                assertThat(prometheus.value("jobtally_job_memory_vm_bytes" + job))
                        .isGreaterThan(200.0 * MIB);
                JsonNode info = prometheus.await("jobtally_job_info" + job).at("/0/metric");
                assertThat(info.get("user").asText())
                        .isEqualTo(agent.json("/v1/jobs/" + id).get("user").asText());
                assertThat(info.get("account").asText()).isEqualTo("physics");
                assertThat(prometheus.value("jobid:nvidia_gpu_duty_cycle:avg{account=\"physics\"}"))
                        .isEqualTo(80);
                assertEveryPanelHasData(prometheus, id);
                assertClean(agent.scrape().text());

                lab.asUser(SlurmLab.USER, "sh", "-c", "echo >" + lab.work().resolve("go"))
                        .ok();
                JsonNode report = agent.awaitReport(id, "ended");
                prometheus.await("jobtally_job_running" + job + " == 0");
                assertSameFigures(prometheus, id, report);
            }
        }
    }

    private static void assertSameFigures(Prometheus prometheus, String id, JsonNode report) throws Exception {
        String job = "{jobid=\"" + id + "\"}";
        for (String figure : List.of("requested_bytes", "peak_bytes", "wasted_byte_seconds")) {
            assertThat(prometheus.value("jobtally_job_memory_" + figure + job))
                    .isEqualTo(report.at("/memory/" + figure).asDouble());
        }
        for (String figure : List.of("busy_seconds", "idle_seconds", "energy_joules")) {
            assertThat(prometheus.value("jobtally_job_gpu_" + figure + "_total{gpu=\"0\", jobid=\"" + id + "\"}"))
                    .isEqualTo(report.at("/gpu/" + figure).asDouble(-1));
        }
        assertThat(report.at("/memory/peak_bytes").asLong()).isBetween(200 * MIB, 300 * MIB);
        // A live process's CPU time comes in ticks, which can round above its exact total, and a counter never falls.
        assertThat(prometheus.value("jobtally_job_cpu_seconds_total" + job))
                .isCloseTo(report.at("/cpu/seconds").asDouble(), within(0.05));
        assertThat(prometheus.value("sum(jobtally_node_command_cpu_seconds_total)"))
                .isCloseTo(report.at("/cpu/seconds").asDouble(), within(0.05));
        assertThat(prometheus.value("sum(jobtally_command_exits_total" + job + ")"))
                .isEqualTo(report.get("processes").asDouble());
        assertThat(report.get("commands").size()).isBetween(2, 5);
        for (JsonNode command : report.get("commands")) {
            String labels = "{jobid=\"" + id + "\", command=" + command.get("command") + "}";
            assertThat(prometheus.value("jobtally_command_exits_total" + labels))
                    .isEqualTo(command.get("processes").asDouble());
            for (String figure : List.of("peak_rss_bytes", "wasted_bytes")) {
                assertThat(prometheus.value("jobtally_command_" + figure + labels))
                        .isEqualTo(command.get(figure).asDouble());
            }
        }
    }

    private static void assertEveryPanelHasData(Prometheus prometheus, String id) throws Exception {
        for (String dashboard : List.of("job.json", "cluster.json")) {
            JsonNode json = new ObjectMapper()
                    .readTree(DEPLOY.resolve("grafana").resolve(dashboard).toFile());
            List<String> queries = json.findValuesAsText("expr");
            assertThat(queries).hasSizeGreaterThanOrEqualTo(json.get("panels").size());
            // Without it Grafana assumes a scrape every 15 s, and the window of a rate is too short.
            assertThat(json.findParents("expr"))
                    .filteredOn(target -> target.get("expr").asText().contains("$__rate_interval"))
                    .allMatch(target -> target.path("interval").asText().equals("30s"));
            for (String query : queries) {
                prometheus.await(query.replace("$cluster", "hpc")
                        .replace("$jobid", id)
                        .replace("$__rate_interval", "1m")
                        .replace("$__range", "6h"));
            }
            String clusters =
                    json.at("/templating/list/1/query").asText().replaceAll("label_values\\((\\w+), cluster\\)", "$1");
            assertThat(prometheus.await(clusters).findValuesAsText("cluster")).containsExactly("hpc");
        }
    }

    private void assertClean(String metrics) throws IOException {
        Path file = Files.writeString(directory.resolve("metrics"), metrics);
        Shell.Result check = Shell.run(
                new ProcessBuilder("promtool", "check", "metrics").redirectInput(file.toFile()), Shell.TIMEOUT);
        assertThat(check.ok().out() + check.err()).isEmpty();
    }

    /** The agent's config for TLS and a token, in the files that the shipped scrape config names. */
    private String credentials() throws IOException {
        Shell.run(
                        "openssl",
                        "req",
                        "-x509",
                        "-newkey",
                        "rsa:2048",
                        "-nodes",
                        "-subj",
                        "/CN=n1",
                        "-addext",
                        "subjectAltName=IP:127.0.0.1",
                        "-keyout",
                        directory.resolve("key"),
                        "-out",
                        directory.resolve("ca.pem"))
                .ok();
        Files.setPosixFilePermissions(
                Files.writeString(directory.resolve("token"), "s3cret\n"),
                PosixFilePermissions.fromString("rw-------"));
        return "[metrics]\ntoken_file = 'DIR/token'\ntls_cert_file = 'DIR/ca.pem'\ntls_key_file = 'DIR/key'"
                .replace("DIR", directory.toString());
    }

    /** The shipped scrape config and rules, pointed at this agent and run every second. */
    private Path shippedConfig(Agent agent, int gpuPort) throws IOException {
        String config = Files.readString(DEPLOY.resolve("prometheus/prometheus.yml"))
                .replace("/etc/prometheus/jobtally", directory.toString())
                .replaceAll("- ([\\w-]+\\.yml)", "- " + DEPLOY + "/prometheus/$1")
                .replace("scrape_interval: 30s", "scrape_interval: 2s")
                .replaceFirst("targets: .*", "targets: [\"" + agent.status().listen() + "\"]");
        return Files.writeString(
                directory.resolve("prometheus.yml"),
                "global: {evaluation_interval: 1s}\n" + config + plainTarget("gpu", gpuPort));
    }

    private static String plainTarget(String name, int port) {
        return "  - {job_name: " + name + ", scrape_interval: 1s, static_configs: [{targets: ['127.0.0.1:" + port
                + "'], labels: {cluster: hpc}}]}\n";
    }

    private static int serve(HttpServer server, Route.Handler metrics) throws IOException {
        return server.serve(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                null,
                List.of(Route.get("/metrics", metrics)));
    }
}
