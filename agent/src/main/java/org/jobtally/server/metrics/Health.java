package org.jobtally.server.metrics;

import java.util.Map;
import java.util.function.DoubleSupplier;

/**
 * One figure about the agent itself. A name that ends in {@code _total} is a counter.
 *
 * @param value read at each scrape, from any thread; it must not block
 */
public record Health(String name, String help, Map<String, String> labels, DoubleSupplier value) {
    public Health(String name, String help, DoubleSupplier value) {
        this(name, help, Map.of(), value);
    }
}
