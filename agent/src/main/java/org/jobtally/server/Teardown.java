package org.jobtally.server;

import java.io.IOException;
import java.util.ArrayDeque;
import org.jobtally.support.Log;

/** Closes parts in the reverse of their start, each whether or not the last one failed.  */
final class Teardown implements AutoCloseable {
    private final ArrayDeque<AutoCloseable> parts = new ArrayDeque<>();
    private boolean failed;

    <T extends AutoCloseable> T add(T part) {
        parts.push(part);
        return part;
    }

    boolean failed() {
        return failed;
    }

    @Override
    public void close() {
        while (!parts.isEmpty()) {
            try {
                parts.pop().close();
            } catch (IOException e) {
                failed = true;
                Log.error(String.valueOf(e.getMessage()));
            } catch (Exception e) {
                failed = true;
                Log.error("a part did not stop cleanly", e);
            }
        }
    }
}
