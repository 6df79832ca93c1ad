package org.jobtally.server.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer of {@code GET /v1/check}: what only the running agent knows, since its sandbox and config can differ from
 * those of {@code doctor}. A problem is null if there is none.
 *
 * @param changedKeys those whose values in the config file are not in use
 */
public record SelfCheck(
        @Nullable String archiveProblem, @Nullable String clickhouseProblem, List<String> changedKeys) {}
