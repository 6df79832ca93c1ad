package org.jobtally.server.metrics;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jobtally.support.config.Key;

/** The table {@code [metrics]} of the config. */
public final class MetricsKeys {
    static final Key<Integer> COMMANDS_PER_JOB = Key.integer(
            "metrics.commands_per_job", 5, 0, 50, "Commands of a job that get series; the rest are \"other\".");
    static final Key<Integer> MAX_JOBS =
            Key.integer("metrics.max_jobs", 1024, 0, 4096, "Jobs that get series; the rest are jobid=\"other\".");
    static final Key<Integer> NODE_COMMANDS = Key.integer(
            "metrics.node_commands", 50, 0, 5000, "Commands that get node-wide totals; the rest are \"other\".");
    static final Key<Duration> KEEP_ENDED = Key.duration(
            "metrics.keep_ended", "2m", "How long an ended job keeps its series. Use two scrape intervals or more.");
    static final Key<Boolean> USER_NAMES =
            Key.flag("metrics.user_names", true, "False leaves the labels user and name off jobtally_job_info.");
    static final Key<Optional<Path>> TOKEN_FILE =
            Key.optionalPath("metrics.token_file", "A file with the bearer token that a scrape must carry.");
    static final Key<Optional<Path>> TLS_CERT_FILE =
            Key.optionalPath("metrics.tls_cert_file", "The server's certificate chain, as PEM. It turns TLS on.");
    static final Key<Optional<Path>> TLS_KEY_FILE =
            Key.optionalPath("metrics.tls_key_file", "The certificate's key, as unencrypted PKCS#8 PEM.");
    static final Key<Optional<Path>> TLS_CLIENT_CA_FILE = Key.optionalPath(
            "metrics.tls_client_ca_file", "Authorities, as PEM, of which one must have signed a client's certificate.");
    static final Key<Boolean> ALLOW_INSECURE = Key.flag(
            "metrics.allow_insecure",
            false,
            "True allows listening beyond loopback without TLS or without credentials.");

    public static final List<Key<?>> KEYS = List.of(
            COMMANDS_PER_JOB,
            MAX_JOBS,
            NODE_COMMANDS,
            KEEP_ENDED,
            USER_NAMES,
            TOKEN_FILE,
            TLS_CERT_FILE,
            TLS_KEY_FILE,
            TLS_CLIENT_CA_FILE,
            ALLOW_INSECURE);

    private MetricsKeys() {}
}
