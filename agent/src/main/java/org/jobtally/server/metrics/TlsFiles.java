package org.jobtally.server.metrics;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.Key;

/** The server's TLS context from the PEM files that the config names. */
final class TlsFiles {
    private static final int MAX_PEM_BYTES = 1 << 20;
    private static final int MAX_SESSIONS = 64;

    private TlsFiles() {}

    static SslContext read(Config config) {
        byte[] chain = pem(config, MetricsKeys.TLS_CERT_FILE, "CERTIFICATE", "");
        byte[] key = pem(
                config, MetricsKeys.TLS_KEY_FILE, "PRIVATE KEY", "; convert it with: openssl pkcs8 -topk8 -nocrypt");
        try {
            SslContextBuilder builder = SslContextBuilder.forServer(
                            new ByteArrayInputStream(chain), new ByteArrayInputStream(key))
                    .sslProvider(SslProvider.JDK)
                    .protocols("TLSv1.3", "TLSv1.2")
                    .sessionCacheSize(MAX_SESSIONS);
            if (config.get(MetricsKeys.TLS_CLIENT_CA_FILE).isPresent()) {
                builder.trustManager(new ByteArrayInputStream(
                                pem(config, MetricsKeys.TLS_CLIENT_CA_FILE, "CERTIFICATE", "")))
                        .clientAuth(ClientAuth.REQUIRE);
            }
            requirePair(config, chain, key);
            return builder.build();
        } catch (SSLException | GeneralSecurityException | IllegalArgumentException e) {
            throw config.problem(MetricsKeys.TLS_CERT_FILE, "the TLS files cannot be used: " + e.getMessage());
        }
    }

    /** The JDK takes a key of another certificate, and then fails every handshake without a word. */
    private static void requirePair(Config config, byte[] chain, byte[] key) throws GeneralSecurityException {
        PublicKey certified = CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(chain))
                .getPublicKey();
        String type = certified.getAlgorithm();
        String base64 = new String(key, StandardCharsets.ISO_8859_1)
                .replaceFirst("(?s).*?BEGIN PRIVATE KEY-----([^-]*).*", "$1");
        Signature signature = Signature.getInstance(
                switch (type) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> type;
                });
        signature.initSign(KeyFactory.getInstance(type)
                .generatePrivate(new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(base64))));
        byte[] signed = signature.sign();
        signature.initVerify(certified);
        if (!signature.verify(signed)) {
            throw config.problem(
                    MetricsKeys.TLS_KEY_FILE, "is not the key of the first certificate in metrics.tls_cert_file");
        }
    }

    private static byte[] pem(Config config, Key<Optional<Path>> key, String kind, String remedy) {
        Path file = config.get(key).orElseThrow(() -> config.problem(key, "must be set too, for TLS"));
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_PEM_BYTES);
            if (!new String(bytes, StandardCharsets.ISO_8859_1).contains("-----BEGIN " + kind + "-----")) {
                throw config.problem(key, file + " has no PEM block BEGIN " + kind + remedy);
            }
            return bytes;
        } catch (IOException e) {
            throw config.problem(key, "cannot read " + file);
        }
    }
}
