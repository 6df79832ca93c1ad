package org.jobtally.server.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.server.metrics.BareJob.command;
import static org.jobtally.server.metrics.BareJob.running;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.jobtally.kernel.proc.TcpSockets;
import org.jobtally.server.http.HttpLimits;
import org.jobtally.server.http.HttpServer;
import org.jobtally.server.http.Route;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.ListenAddress;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who is on the other end of the metrics port, on the real kernel. */
class LocalPeerIT {
    private static final int ADA = 61_001;
    private static final int BOB = 61_002;
    private static final int USER_WITH_LOW_UID = 400;
    private static final int PROMETHEUS = 104;
    private static final int NOBODY = 65_534;

    private final HttpServer server = new HttpServer(HttpLimits.DEFAULT);

    @BeforeEach
    void needs() {
        Needs.root();
        Needs.programs("curl", "setpriv");
    }

    @AfterEach
    void close() {
        server.close();
    }

    @Test
    void byEveryAddressOfTheNodeAUserSeesOnlyTheirOwn() throws IOException {
        List<String> own = NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .filter(address -> !address.isLinkLocalAddress())
                .map(address -> address.getHostAddress().replaceFirst("%.*", ""))
                .toList();
        boolean ipv6 = own.stream().anyMatch(address -> address.contains(":"));
        int port = serve(ipv6 ? "::" : "0.0.0.0", "metrics.allow_insecure = true");
        for (String address :
                Stream.concat(own.stream(), Stream.of("127.0.0.9")).toList()) {
            List<String> hosts = address.contains(":")
                    ? List.of("[" + address + "]")
                    : ipv6 ? List.of(address, "[::ffff:" + address + "]") : List.of(address);
            for (String host : hosts) {
                assertThat(scrape(ADA, host, port)).as(host).contains("of-ada").doesNotContain("of-bob");
                assertThat(scrape(PROMETHEUS, host, port)).as(host).contains("of-ada", "of-bob");
            }
        }
    }

    @Test
    void nobodyAndALowUidThatRunsJobsAreNoServices() throws IOException {
        int port = serve("127.0.0.1", "");
        assertThat(scrape(NOBODY, "127.0.0.1", port))
                .contains("jobtally_node_command")
                .doesNotContain("\"of-");
        assertThat(scrape(USER_WITH_LOW_UID, "127.0.0.1", port))
                .contains("of-low")
                .doesNotContain("of-ada");
        assertThat(scrape(0, "127.0.0.1", port)).contains("of-ada", "of-bob", "of-low");
    }

    @Test
    void theTokenShowsAllToAnyUid(@TempDir Path directory) throws IOException {
        Path token = Files.writeString(directory.resolve("token"), "s3cret");
        Files.setPosixFilePermissions(token, PosixFilePermissions.fromString("rw-------"));
        int port = serve("127.0.0.1", "metrics.token_file = '" + token + "'");
        assertThat(scrape(NOBODY, "127.0.0.1", port, "--oauth2-bearer", "s3cret"))
                .contains("of-ada", "of-bob");
    }

    /** The kernel lists it under uid 0. */
    @Test
    void aClosedSocketIsNotRoots() throws IOException {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            InetSocketAddress to = (InetSocketAddress) listener.getLocalSocketAddress();
            InetSocketAddress from;
            try (Socket client = new Socket(to.getAddress(), to.getPort())) {
                from = (InetSocketAddress) client.getLocalSocketAddress();
                client.shutdownOutput();
                assertThat(TcpSockets.owner(from, to)).contains(0L);
            }
            assertThat(TcpSockets.owner(from, to)).isEmpty();
        }
    }

    private int serve(String host, String toml) throws IOException {
        Config config = Config.parse(toml);
        Metrics metrics = new Metrics(
                config,
                BareJob.START,
                samples -> Stream.of(
                                running("1", ADA, command("of-ada", 0, 1, 0)),
                                running("2", BOB, command("of-bob", 0, 1, 0)),
                                running("3", USER_WITH_LOW_UID, command("of-low", 0, 1, 0)))
                        .forEach(job -> samples.accept(new JobSample(job, 1L, 1L))),
                List.of());
        ScrapeGuard guard = new ScrapeGuard(config, new ListenAddress(host, 0));
        return server.serve(guard.address(), null, List.of(Route.get("/metrics", guard.guarding(metrics::scrape))));
    }

    private static String scrape(int uid, String host, int port, String... options) {
        Stream<String> curl = Stream.of(
                "setpriv",
                "--reuid=" + uid,
                "curl",
                "-qgsSf",
                "--noproxy",
                "*",
                "http://" + host + ":" + port + "/metrics");
        return Shell.run(Stream.concat(curl, Stream.of(options)).toArray()).ok().out();
    }
}
