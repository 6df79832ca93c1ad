package org.jobtally.store.clickhouse;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A proxy before a test's server. It can lose the reply to an insert that the server has stored. */
final class Relay implements AutoCloseable {
    /** Is given the table after each stored insert, and says whether the reply gets through. */
    interface Gate {
        boolean passes(String table) throws Exception;
    }

    private static final Pattern INSERT = Pattern.compile("INSERT\\+INTO\\+`\\w+`\\.`(\\w+)`");
    private static final Pattern ALWAYS_GRANTED =
            Pattern.compile("SELECT (?!.* FROM (?!system\\.(tables|columns) )).*");

    final AtomicInteger lostReplies = new AtomicInteger();
    volatile Gate gate = table -> true;

    /** Refuses what a login with only the INSERT grant may not do, in ClickHouse's words. */
    volatile boolean insertsOnly;

    private final HttpServer front;
    private final String target;

    Relay(String target) throws IOException {
        this(target, HttpServer.create());
    }

    Relay(String target, HttpServer front) throws IOException {
        this.target = target;
        this.front = front;
        front.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        front.createContext("/", exchange -> {
            try (exchange) {
                forward(exchange);
            } catch (Exception e) {
                throw new IOException(e);
            }
        });
        front.start();
    }

    String url() {
        return "http://127.0.0.1:" + front.getAddress().getPort();
    }

    private void forward(HttpExchange exchange) throws Exception {
        // As ClickHouse does. Untold, the client would reuse the connection while it closes.
        exchange.getResponseHeaders().set("Connection", "close");
        byte[] body = exchange.getRequestBody().readAllBytes();
        String statement = new String(body, StandardCharsets.UTF_8);
        Matcher insert = INSERT.matcher(String.valueOf(exchange.getRequestURI().getQuery()));
        boolean isInsert = insert.find();
        if (insertsOnly && !isInsert && !ALWAYS_GRANTED.matcher(statement).matches()) {
            exchange.sendResponseHeaders(500, 0);
            String refusal = "Code: 497. DB::Exception: agent: Not enough privileges. To execute this query, it's"
                    + " necessary to have the grant " + statement.split(" ", 2)[0] + ". (ACCESS_DENIED)";
            exchange.getResponseBody().write(refusal.getBytes(StandardCharsets.UTF_8));
            return;
        }
        HttpURLConnection http = (HttpURLConnection)
                URI.create(target + exchange.getRequestURI()).toURL().openConnection();
        for (String header : List.of("Authorization", "Content-Encoding", "Content-Type", "Connection")) {
            if (exchange.getRequestHeaders().containsKey(header)) {
                http.setRequestProperty(header, exchange.getRequestHeaders().getFirst(header));
            }
        }
        http.setDoOutput(true);
        http.getOutputStream().write(body);
        int status = http.getResponseCode();
        byte[] answer = (status == 200 ? http.getInputStream() : http.getErrorStream()).readAllBytes();
        if (status == 200 && isInsert && !gate.passes(insert.group(1))) {
            lostReplies.incrementAndGet();
            return;
        }
        exchange.sendResponseHeaders(status, 0);
        exchange.getResponseBody().write(answer);
    }

    @Override
    public void close() {
        front.stop(0);
    }
}
