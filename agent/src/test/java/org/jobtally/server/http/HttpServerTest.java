package org.jobtally.server.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.cli.client.AgentClient;
import org.jobtally.cli.client.AgentRefusal;
import org.jobtally.support.Json;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HttpServerTest {
    private static final int LARGE_BYTES = 5_000_000;
    private static final Duration LONG = Shell.TIMEOUT;

    private final CompletableFuture<IOException> stalled = new CompletableFuture<>();
    private final List<Route> routes = List.of(
            Route.get("/ok", request -> Response.text("ok").now()),
            Route.get(
                    "/whole", request -> Response.text("x".repeat(LARGE_BYTES)).now()),
            Route.get("/peer", request -> Response.json(request.peer()).now()),
            Route.post(
                    "/echo/{id}", request -> Response.json(request.parameters()).now()),
            Route.get("/never", request -> new CompletableFuture<>()),
            Route.get("/bug", request -> {
                throw new IllegalStateException("a secret");
            }),
            Route.get(
                    "/stream",
                    request -> Response.streamed(Response.TEXT, out -> stream(request, out))
                            .now()));

    @TempDir
    Path directory;

    private HttpServer server;
    private Path socket;
    private AgentClient client;
    private int port;

    @BeforeEach
    void start() throws IOException {
        start(new HttpLimits(LONG, LONG, LONG, LONG, 8, 8, 4));
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void parametersComeFromThePathTheQueryAndTheForm() throws IOException {
        String hostile = "a&b=c;+ %\n\u00e9";
        try (InputStream body = client.post("/echo/200+1?q=1&id=other", Map.of("name", hostile))) {
            assertThat(Json.readTree(body)).isEqualTo(Map.of("id", "200+1", "q", "1", "name", hostile));
        }
    }

    @Test
    void thePeerIsTheConnectingProcess() throws IOException {
        Peer peer = client.get("/peer", Map.of(), Peer.class);
        assertThat((long) peer.pid()).isEqualTo(ProcessHandle.current().pid());
        assertThat(peer.uid())
                .isEqualTo(Long.parseLong(Shell.run("id", "-u").out().strip()));
        assertThat(tcp("GET /peer HTTP/1.1\r\n\r\n")).startsWith("HTTP/1.1 403");
    }

    @Test
    void everyUserReachesTheSocketAndOnlyItsOwnerTheTwin() throws IOException {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket)))
                .isEqualTo("rw-rw-rw-");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(SocketFile.ofRoot(socket))))
                .isEqualTo("rw-------");
        server.stopListening();
        assertThat(socket.getParent()).isEmptyDirectory();
        assertThatThrownBy(() -> client.get("/ok", Map.of())).isInstanceOf(ConnectException.class);
    }

    @Test
    void largeAnswersArriveWhole() throws IOException {
        for (String path : List.of("/whole", "/stream")) {
            try (InputStream body = client.get(path, Map.of("bytes", "" + LARGE_BYTES))) {
                assertThat(new String(body.readAllBytes(), StandardCharsets.US_ASCII).equals("x".repeat(LARGE_BYTES)))
                        .isTrue();
            }
        }
    }

    @Test
    void aStreamThatFailsIsNeverTakenForWhole() throws IOException {
        assertThatThrownBy(() -> client.get("/stream", Map.of("bytes", "10", "fail", "1")))
                .isInstanceOf(AgentRefusal.class)
                .hasMessage("the disk failed");
        try (InputStream body = client.get("/stream", Map.of("bytes", "100000", "fail", "1"))) {
            assertThatThrownBy(body::readAllBytes).isInstanceOf(EOFException.class);
        }
    }

    @Test
    void aHandlersBugStaysInTheLog() {
        assertThatThrownBy(() -> client.get("/bug", Map.of())).hasMessage("the agent failed; its log has the cause");
    }

    @Test
    void aClientStopsWaiting() {
        assertThatThrownBy(() -> new AgentClient(socket, Duration.ofSeconds(1)).get("/never", Map.of()))
                .isInstanceOf(SocketTimeoutException.class);
    }

    @Test
    void badRequestsAreRefusedByKind() throws IOException {
        assertThat(tcp("GET /absent HTTP/1.1\r\n\r\n")).startsWith("HTTP/1.1 404");
        assertThat(tcp("POST /ok HTTP/1.1\r\n\r\n")).startsWith("HTTP/1.1 405");
        assertThat(tcp("GET /ok?a=%zz HTTP/1.1\r\n\r\n")).startsWith("HTTP/1.1 400");
        assertThat(tcp("hello\r\n\r\n")).startsWith("HTTP/1.1 400");
        assertThat(tcp("GET /" + "a".repeat(4200) + " HTTP/1.1\r\n\r\n")).startsWith("HTTP/1.1 414");
        assertThat(tcp("GET /ok HTTP/1.1\r\nA: " + "a".repeat(8300) + "\r\n\r\n"))
                .startsWith("HTTP/1.1 431");
        assertThat(tcp("POST /echo/1 HTTP/1.1\r\nConnection: close\r\nContent-Length: 40000\r\n\r\n"))
                .startsWith("HTTP/1.1 413");
    }

    @Test
    void aSlowRequestAndAStalledReaderAreDropped() throws Exception {
        server.close();
        start(new HttpLimits(Duration.ofSeconds(2), LONG, Duration.ofMillis(100), LONG, 8, 8, 4));
        assertThat(tcp("GET /ok HTTP/1.1\r\n")).startsWith("HTTP/1.1 408");
        try (InputStream body = client.get("/stream", Map.of("bytes", "" + LARGE_BYTES))) {
            assertThat(stalled.get(LONG.toSeconds(), TimeUnit.SECONDS)).hasMessage("the client stopped reading");
            assertThatThrownBy(body::readAllBytes).isInstanceOf(EOFException.class);
        }
    }

    @Test
    void silentTcpConnectionsMakeRoomForAScrape() throws IOException {
        List<Socket> held = new ArrayList<>();
        try {
            for (int i = 0; i < 12; i++) {
                held.add(connect());
            }
            assertThat(tcp("GET /ok HTTP/1.1\r\n\r\n")).isEqualTo("HTTP/1.1 200 OK");
            assertThat(held.get(0).getInputStream().read()).isEqualTo(-1);
        } finally {
            for (Socket one : held) {
                one.close();
            }
        }
    }

    @Test
    void onlyADeadSocketIsReplaced() throws IOException {
        assertThatThrownBy(() -> SocketFile.prepare(socket)).hasMessageStartingWith("another agent listens");
        Path file = Files.writeString(directory.resolve("file"), "precious");
        assertThatThrownBy(() -> server.serve(file, routes)).hasMessageEndingWith("is not a socket");
        assertThat(file).hasContent("precious");
        assertThatThrownBy(() -> server.serve(directory.resolve("s".repeat(100)), routes))
                .hasMessageContaining("too long");

        Path dead = directory.resolve("dead");
        ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(dead))
                .close();
        server.serve(dead, routes);
        try (InputStream body = new AgentClient(dead).get("/ok", Map.of())) {
            assertThat(body).hasContent("ok");
        }
    }

    private void start(HttpLimits limits) throws IOException {
        server = new HttpServer(limits);
        socket = directory.resolve("run/agent.sock");
        client = new AgentClient(socket, LONG);
        server.serve(socket, routes);
        port = server.serve(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), null, routes);
    }

    private void stream(Request request, OutputStream out) throws IOException {
        try {
            out.write("x".repeat((int) request.requiredLong("bytes")).getBytes(StandardCharsets.US_ASCII));
        } catch (IOException e) {
            stalled.complete(e);
            throw e;
        }
        if (request.optional("fail") != null) {
            throw new IOException("the disk failed");
        }
    }

    private Socket connect() throws IOException {
        Socket connection = new Socket(InetAddress.getLoopbackAddress(), port);
        connection.setSoTimeout((int) LONG.toMillis());
        return connection;
    }

    /** The answer's status line. */
    private String tcp(String request) throws IOException {
        try (Socket connection = connect()) {
            connection.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            return new String(connection.getInputStream().readNBytes(15), StandardCharsets.US_ASCII);
        }
    }
}
