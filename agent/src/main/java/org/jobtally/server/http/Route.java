package org.jobtally.server.http;

import java.util.concurrent.CompletableFuture;

/**
 * A method and a path, in which a segment such as {@code {id}} becomes a parameter.
 *
 * @param rootOnly refuse every peer but root, before the handler runs
 */
public record Route(String method, String path, boolean rootOnly, Handler handler) {
    /** Runs on the HTTP loop, so it must not block. Its future may be completed on any thread. */
    @FunctionalInterface
    public interface Handler {
        CompletableFuture<Response> handle(Request request);
    }

    public static Route get(String path, Handler handler) {
        return new Route("GET", path, false, handler);
    }

    public static Route post(String path, Handler handler) {
        return new Route("POST", path, false, handler);
    }

    public Route forRootOnly() {
        return new Route(method, path, true, handler);
    }
}
