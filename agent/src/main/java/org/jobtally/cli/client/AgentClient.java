package org.jobtally.cli.client;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.StringJoiner;
import org.jobtally.support.Json;
import org.jobtally.support.SafeText;

/**
 * Requests on the agent's unix socket, one connection each. An absent agent is a {@link ConnectException}, and an
 * error status an {@link AgentRefusal}.
 *
 * @param timeout the longest silence to wait through
 */
public record AgentClient(Path socket, Duration timeout) {
    private static final int MAX_REFUSAL_BYTES = 4096;

    public AgentClient(Path socket) {
        this(socket, Duration.ofSeconds(30));
    }

    /** The reply's body, which the caller closes. */
    public InputStream get(String path, Map<String, String> query) throws IOException {
        return send("GET", query.isEmpty() ? path : path + "?" + encode(query), "");
    }

    public InputStream post(String path, Map<String, String> form) throws IOException {
        return send("POST", path, encode(form));
    }

    public <T> T get(String path, Map<String, String> query, Class<T> type) throws IOException {
        try (InputStream body = get(path, query)) {
            return Json.read(type, body);
        }
    }

    public <T> T post(String path, Map<String, String> form, Class<T> type) throws IOException {
        try (InputStream body = post(path, form)) {
            return Json.read(type, body);
        }
    }

    /** A text as one segment of a path, or one side of a form's field. */
    public static String escape(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }

    private InputStream send(String method, String target, String form) throws IOException {
        SocketStream stream = new SocketStream(timeout);
        try {
            connect(stream);
            offer(
                    stream,
                    (method + " " + target + " HTTP/1.1\r\nHost: jobtally\r\nConnection: close\r\n"
                                    + "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: "
                                    + form.length()
                                    + "\r\n\r\n" + form)
                            .getBytes(StandardCharsets.US_ASCII));
            ReplyStream reply = new ReplyStream(new BufferedInputStream(stream));
            if (reply.status() / 100 != 2) {
                String line = new String(reply.readNBytes(MAX_REFUSAL_BYTES), StandardCharsets.UTF_8);
                throw new AgentRefusal(reply.status(), SafeText.forTerminal(line.strip()));
            }
            return reply;
        } catch (IOException e) {
            stream.close();
            throw e;
        }
    }

    private static void offer(SocketStream stream, byte[] request) throws SocketTimeoutException {
        try {
            stream.send(request);
        } catch (SocketTimeoutException e) {
            throw e;
        } catch (IOException ignored) {
            // An agent that refuses a request hangs up before reading it all; its answer says why.
        }
    }

    private void connect(SocketStream stream) throws ConnectException {
        try {
            stream.connect(socket);
        } catch (IOException e) {
            boolean down = e instanceof ConnectException || Files.notExists(socket);
            throw new ConnectException((down ? "the agent is not running: nothing" : "no agent") + " answers at "
                    + socket + " (" + e.getMessage() + ")");
        }
    }

    private static String encode(Map<String, String> fields) {
        StringJoiner form = new StringJoiner("&");
        for (Map.Entry<String, String> field : fields.entrySet()) {
            form.add(escape(field.getKey()) + "=" + escape(field.getValue()));
        }
        return form.toString();
    }
}
