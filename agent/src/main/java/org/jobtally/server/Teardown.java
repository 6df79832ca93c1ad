package org.jobtally.server;

import java.util.ArrayDeque;
import org.jobtally.support.Log;

/** Closes parts in the reverse of their start, each whether or not the last one failed. */
final class Teardown implements AutoCloseable {
    private final ArrayDeque<AutoCloseable> parts = new ArrayDeque<>();

    <T extends AutoCloseable> T add(T part) {
        parts.push(part);
        return part;
    }

    @Override
    public void close() {
        while (!parts.isEmpty()) {
            try {
                parts.pop().close();
            } catch (Exception e) {
                Log.warn("a part did not stop cleanly: " + e);
            }
        }
    }
}
