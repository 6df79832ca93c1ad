package org.jobtally.server.api;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer of {@code GET /v1/status}.
 *
 * @param collecting false on a login node
 * @param listen the TCP address with its real port; null if there is none
 * @param sources where the agent looks for jobs
 */
public record AgentStatus(
        int schema,
        String version,
        String node,
        boolean collecting,
        Instant start,
        @Nullable String listen,
        List<String> sources) {
    public static final int SCHEMA = 1;
}
