package org.jobtally.server.api;

import org.jobtally.model.NodeRecord;
import org.jspecify.annotations.Nullable;

/** One line of {@code GET /v1/jobs/ID/records}: a node's record, or why one was skipped. */
public record FoundLine(
        @Nullable NodeRecord record, @Nullable String problem) {}
