package org.jobtally.server.http;

/** Thrown by a handler, or failing its future, to answer with a status and one line of text. */
public final class HttpFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;

    public HttpFailure(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    public static HttpFailure badRequest(String message) {
        return new HttpFailure(400, message);
    }

    public static HttpFailure forbidden(String message) {
        return new HttpFailure(403, message);
    }

    public static HttpFailure notFound(String message) {
        return new HttpFailure(404, message);
    }

    public static HttpFailure tooMany(String message) {
        return new HttpFailure(429, message);
    }

    public int status() {
        return status;
    }
}
