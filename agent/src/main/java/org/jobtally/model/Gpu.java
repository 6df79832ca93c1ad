package org.jobtally.model;

import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/**
 * What tells one of a node's GPUs from the others.
 *
 * @param index the driver's, as in {@code nvidia-smi}; the scheduler's if the driver never answered
 */
public record Gpu(
        int index,
        @Nullable String uuid,
        @Nullable String model,
        @Nullable Long memoryTotalBytes) implements Json.Inline {}
