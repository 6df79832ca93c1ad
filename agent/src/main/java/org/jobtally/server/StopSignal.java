package org.jobtally.server;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.support.Log;

/** SIGTERM, SIGINT or SIGHUP. It holds the JVM's exit until the agent has stopped, and sets the exit code. */
final class StopSignal implements AutoCloseable {
    private static final long TIMEOUT_SECONDS = 60;

    private final CompletableFuture<Void> received = new CompletableFuture<>();
    private final CompletableFuture<Integer> exitCode = new CompletableFuture<>();

    StopSignal() {
        Runtime.getRuntime().addShutdownHook(new Thread(this::onExit, "jt-stop"));
    }

    void await() {
        received.join();
    }

    void stopped(int code) {
        exitCode.complete(code);
    }

    /** Without {@link #stopped}, the agent has failed. */
    @Override
    public void close() {
        stopped(1);
    }

    private void onExit() {
        if (!exitCode.isDone()) {
            received.complete(null);
            int code = exitCode.completeOnTimeout(-1, TIMEOUT_SECONDS, TimeUnit.SECONDS)
                    .join();
            Log.info(code >= 0 ? "stopped" : "could not stop within " + TIMEOUT_SECONDS + " s");
            Log.flush();
            Runtime.getRuntime().halt(code == 0 ? 0 : 1);
        }
    }
}
