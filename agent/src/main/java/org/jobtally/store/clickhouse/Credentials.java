package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The password and the trusted certificates. Each request reads them anew, so they can change without a restart. */
final class Credentials {
    private static final int MAX_PASSWORD_BYTES = 4096;

    private Credentials() {}

    /** The file's first line, less a byte order mark. */
    static String password(@Nullable Path file) throws IOException {
        if (file == null) {
            return "";
        }
        String text;
        try (InputStream in = Files.newInputStream(file)) {
            if (Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ)) {
                throw new IOException("every user may read it; run chmod 600 on it");
            }
            text = new String(in.readNBytes(MAX_PASSWORD_BYTES), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw unusable("clickhouse.password_file", file, e);
        }
        return text.replace("\ufeff", "").lines().findFirst().orElse("");
    }

    static SSLSocketFactory trusting(Path pemFile) throws IOException {
        try (InputStream in = Files.newInputStream(pemFile)) {
            KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                trusted.setCertificateEntry("authority-" + trusted.size(), certificate);
            }
            if (trusted.size() == 0) {
                throw new CertificateException("it holds no certificate");
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(trusted);
            SSLContext tls = SSLContext.getInstance("TLS");
            tls.init(null, trust.getTrustManagers(), null);
            return tls.getSocketFactory();
        } catch (IOException | GeneralSecurityException e) {
            throw unusable("clickhouse.ca_file", pemFile, e);
        }
    }

    private static IOException unusable(String key, Path file, Exception e) {
        String cause = e instanceof NoSuchFileException
                ? "no such file"
                : e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
        return new IOException("cannot use " + key + " " + file + ": " + cause, e);
    }
}
