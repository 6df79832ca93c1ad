package org.jobtally.server;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.support.Log;

/** Closes parts in the reverse of their start, each whether or not the last one failed. Any failure fails the stop. */
final class Teardown implements AutoCloseable {
    private final ArrayDeque<AutoCloseable> parts = new ArrayDeque<>();

    <T extends AutoCloseable> T add(T part) {
        parts.push(part);
        return part;
    }

    @Override
    public void close() throws IOException {
        List<String> failures = new ArrayList<>();
        while (!parts.isEmpty()) {
            try {
                parts.pop().close();
            } catch (IOException e) {
                failures.add(String.valueOf(e.getMessage()));
            } catch (Exception e) {
                Log.error("a part did not stop cleanly", e);
                failures.add(e.toString());
            }
        }
        if (!failures.isEmpty()) {
            throw new IOException(String.join("; ", failures));
        }
    }
}
