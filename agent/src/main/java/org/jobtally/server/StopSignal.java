package org.jobtally.server;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.support.Log;

/** SIGTERM, SIGINT or SIGHUP. It holds the JVM's exit until the agent has stopped, and makes the exit code 0. */
final class StopSignal implements AutoCloseable {
    private static final long PATIENCE_SECONDS = 60;

    private final CompletableFuture<Void> received = new CompletableFuture<>();
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();

    StopSignal() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::onExit, "jt-stop"));
    }

    void await() {
        received.join();
    }

    /** The agent has stopped, or failed to start. */
    @Override
    public void close() {
        stopped.complete(true);
    }

    private void onExit() {
        if (!stopped.isDone()) {
            received.complete(null);
            boolean inTime = stopped.completeOnTimeout(false, PATIENCE_SECONDS, TimeUnit.SECONDS)
                    .join();
            Log.info(inTime ? "stopped" : "could not stop within " + PATIENCE_SECONDS + " s");
            Log.flush();
            Runtime.getRuntime().halt(inTime ? 0 : 1);
        }
    }
}
