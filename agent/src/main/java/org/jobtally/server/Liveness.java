package org.jobtally.server;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jobtally.server.http.Response;
import org.jspecify.annotations.Nullable;

/** {@code /healthz}: whether the kernel loop still turns. However many ask, it is tried at most once a second. */
final class Liveness {
    private static final long TIMEOUT_SECONDS = 5;

    private final Executor loop;
    private @Nullable CompletableFuture<Response> turned;
    private long askedNanos;

    Liveness(Executor loop) {
        this.loop = loop;
    }

    synchronized CompletableFuture<Response> check() {
        if (turned == null || (turned.isDone() && System.nanoTime() - askedNanos > TimeUnit.SECONDS.toNanos(1))) {
            askedNanos = System.nanoTime();
            turned = CompletableFuture.supplyAsync(() -> Response.text("ok\n"), loop);
        }
        long leftNanos = askedNanos + TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS) - System.nanoTime();
        Response stuck = Response.text(503, "the kernel loop is stuck\n");
        if (leftNanos <= 0) {
            return turned.getNow(stuck).now();
        }
        return turned.copy().completeOnTimeout(stuck, leftNanos, TimeUnit.NANOSECONDS);
    }
}
