package org.jobtally.server.metrics;

import io.netty.handler.ssl.SslContext;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jobtally.server.http.HttpFailure;
import org.jobtally.server.http.Request;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.server.http.TcpPeer;
import org.jobtally.store.Viewer;
import org.jobtally.support.WorkerPool;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.ListenAddress;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/** Where the TCP port is, what a scraper must show there, and whose jobs it then sees. */
public final class ScrapeGuard {
    private static final int MAX_TOKEN_BYTES = 4096;
    private static final String BEARER = "Bearer ";
    /** Far more than the port's connections; one that has closed meanwhile costs no search. */
    private static final int MAX_WAITING_PEERS = 4096;
    /** No job has this owner. */
    private static final Viewer UNIDENTIFIED = new Viewer(-1, false);

    private final InetSocketAddress address;
    private final @Nullable Supplier<byte[]> token;
    private final @Nullable Supplier<SslContext> tls;
    private final boolean hasCredentials;
    private final SystemAccounts systemAccounts = new SystemAccounts(Path.of("/"));
    private final WorkerPool identifier = new WorkerPool("peers", 1, MAX_WAITING_PEERS);

    /** Throws {@link ConfigException} for credentials that cannot be used, and for a port left open by mistake. */
    public ScrapeGuard(Config config, ListenAddress listen) {
        address = new InetSocketAddress(listen.host(), listen.port());
        if (address.isUnresolved()) {
            throw config.problem(SiteKeys.LISTEN, "the host " + listen.host() + " is not known");
        }
        Executor reader = new WorkerPool("credentials", 1, 2)::offer;
        token = config.get(MetricsKeys.TOKEN_FILE)
                .map(file -> new Renewed<>(() -> readToken(config, file), reader, System::nanoTime))
                .orElse(null);
        boolean clientCertificates = config.get(MetricsKeys.TLS_CLIENT_CA_FILE).isPresent();
        boolean wantsTls = clientCertificates
                || config.get(MetricsKeys.TLS_CERT_FILE).isPresent()
                || config.get(MetricsKeys.TLS_KEY_FILE).isPresent();
        tls = wantsTls ? new Renewed<>(() -> TlsFiles.read(config), reader, System::nanoTime) : null;
        hasCredentials = token != null || clientCertificates;
        if (!(wantsTls && hasCredentials)
                && !address.getAddress().isLoopbackAddress()
                && !config.get(MetricsKeys.ALLOW_INSECURE)) {
            throw config.problem(
                    SiteKeys.LISTEN,
                    listen + " is open to the network, which needs metrics.tls_cert_file with metrics.token_file or"
                            + " metrics.tls_client_ca_file; or set metrics.allow_insecure = true");
        }
    }

    public InetSocketAddress address() {
        return address;
    }

    public @Nullable Supplier<SslContext> tls() {
        return tls;
    }

    /** Whoever has the credentials sees all. Where the port has none, the peer's uid decides. */
    public Route.Handler guarding(Function<Viewer, CompletableFuture<Response>> scrape) {
        return request -> {
            if (token != null && !MessageDigest.isEqual(shown(request), token.get())) {
                throw new HttpFailure(401, "a valid bearer token is needed");
            }
            TcpPeer peer = Objects.requireNonNull(request.tcpPeer());
            return hasCredentials
                    ? scrape.apply(Viewer.ALL)
                    : identifier.call(() -> identify(peer)).thenCompose(scrape);
        };
    }

    /** Another host gets this far only under {@code metrics.allow_insecure}. */
    private Viewer identify(TcpPeer peer) throws IOException {
        Optional<Long> uid = peer.uid();
        if (uid.isPresent()) {
            return new Viewer(uid.get(), systemAccounts.includes(uid.get()));
        }
        return peer.isOnThisHost() || address.getAddress().isLoopbackAddress() ? UNIDENTIFIED : Viewer.ALL;
    }

    private static byte[] shown(Request request) {
        String header = request.headers().getOrDefault("authorization", "");
        boolean bearer = header.regionMatches(true, 0, BEARER, 0, BEARER.length());
        return (bearer ? header.substring(BEARER.length()).strip() : "").getBytes(StandardCharsets.UTF_8);
    }

    private static byte[] readToken(Config config, Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            String text = new String(in.readNBytes(MAX_TOKEN_BYTES + 1), StandardCharsets.UTF_8)
                    .replace("\ufeff", "")
                    .strip();
            if (text.length() >= MAX_TOKEN_BYTES || !text.matches("[!-~]+")) {
                throw config.problem(
                        MetricsKeys.TOKEN_FILE, file + " must hold one line of ASCII without spaces, under 4 KiB");
            }
            if (Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ)) {
                throw config.problem(MetricsKeys.TOKEN_FILE, "every user can read " + file + "; chmod 600 it");
            }
            return text.getBytes(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw config.problem(MetricsKeys.TOKEN_FILE, "cannot read " + file);
        }
    }
}
