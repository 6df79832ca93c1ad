package org.jobtally.server.metrics;

import org.jobtally.model.NodeRecord;
import org.jspecify.annotations.Nullable;

/**
 * A job at one moment.
 *
 * @param rssBytes the sum over its live processes; null where they were not read
 */
public record JobSample(
        NodeRecord record,
        @Nullable Long rssBytes,
        @Nullable Long vmBytes) {}
