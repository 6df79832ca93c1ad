package org.jobtally.server.http;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import org.jobtally.support.Json;

/** An answer: a status with bytes, or with a body that is written as the client takes it. */
public sealed interface Response {
    String TEXT = "text/plain; charset=utf-8";
    String JSON = "application/json";
    String JSON_LINES = "application/x-ndjson";

    /** Writes a body on a thread that may block. A failure before the first 16 KiB is answered as a handler's is. */
    @FunctionalInterface
    interface Body {
        void writeTo(OutputStream out) throws IOException;
    }

    @SuppressWarnings("ArrayRecordComponent") // The bytes are handed over, never compared.
    record Whole(int status, String contentType, byte[] bytes) implements Response {}

    record Streamed(String contentType, Body body) implements Response {}

    static Response text(String text) {
        return text(200, text);
    }

    static Response text(int status, String text) {
        return new Whole(status, TEXT, text.getBytes(StandardCharsets.UTF_8));
    }

    static Response json(Object value) {
        return new Whole(200, JSON, Json.toLine(value));
    }

    static Response streamed(String contentType, Body body) {
        return new Streamed(contentType, body);
    }

    /** This answer, for a handler that has it at once. */
    default CompletableFuture<Response> now() {
        return CompletableFuture.completedFuture(this);
    }
}
