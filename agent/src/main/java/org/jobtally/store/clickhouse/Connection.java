package org.jobtally.store.clickhouse;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.HttpRetryException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import javax.net.ssl.HttpsURLConnection;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** ClickHouse's HTTP interface. Each call is one request that blocks; any thread may call. */
final class Connection {
    interface RowReader {
        void read(ResultRow row) throws IOException;
    }

    private static final class FastGzip extends GZIPOutputStream {
        FastGzip(OutputStream out) throws IOException {
            super(out);
            def.setLevel(Deflater.BEST_SPEED);
        }
    }

    private static final int CONNECT_MILLIS = 10_000;
    private static final int MAX_ERROR_BYTES = 8 << 10;

    private final ClickHouseSettings settings;

    Connection(ClickHouseSettings settings) {
        this.settings = settings;
    }

    String location() {
        return "ClickHouse at " + settings.url();
    }

    /** A table's name for use in a statement. */
    String name(TableDefinition<?> table) {
        return Sql.name(settings.database()) + "." + Sql.name(table.name());
    }

    void execute(String statement) throws IOException {
        try (InputStream answer = post("wait_end_of_query=1", statement.getBytes(StandardCharsets.UTF_8), false)) {
            answer.transferTo(OutputStream.nullOutputStream());
        }
    }

    /** What follows a name in a statement that changes the schema. */
    String onCluster() {
        return settings.serverCluster() == null ? "" : " ON CLUSTER " + Sql.name(settings.serverCluster());
    }

    /** Returns once the server has stored the rows. */
    <R> void insert(TableDefinition<R> table, List<R> rows, String serverSettings) throws IOException {
        String statement = "INSERT INTO " + name(table) + " (" + table.columnNames() + ") FORMAT JSONEachRow";
        String parameters = serverSettings + "query=" + URLEncoder.encode(statement, StandardCharsets.UTF_8);
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        try (OutputStream lines = new FastGzip(body)) {
            for (R row : rows) {
                Json.writeLine(table.fields(row), lines);
            }
        }
        try (InputStream answer = post(parameters, body.toByteArray(), true)) {
            // An acknowledgement is empty. A proxy's page with status 200 is none.
            byte[] text = answer.readNBytes(MAX_ERROR_BYTES);
            if (text.length > 0) {
                throw error(HttpURLConnection.HTTP_OK, text);
            }
        }
    }

    /** Streams the rows, and returns their count. */
    long select(String query, RowReader reader) throws IOException {
        long count = 0;
        byte[] body = (query + " FORMAT JSONEachRow").getBytes(StandardCharsets.UTF_8);
        try (BufferedReader lines =
                new BufferedReader(new InputStreamReader(post("", body, false), StandardCharsets.UTF_8))) {
            for (String line = nextLine(lines); line != null; line = nextLine(lines)) {
                ResultRow row = ResultRow.parse(line.getBytes(StandardCharsets.UTF_8));
                if (row == null) {
                    throw error(HttpURLConnection.HTTP_OK, trailingError(line, lines));
                }
                reader.read(row);
                count++;
            }
        }
        return count;
    }

    ResultRow selectOne(String query) throws IOException {
        List<ResultRow> rows = new ArrayList<>();
        select(query, rows::add);
        if (rows.isEmpty()) {
            throw error(HttpURLConnection.HTTP_OK, new byte[0]);
        }
        return rows.get(0);
    }

    private @Nullable String nextLine(BufferedReader lines) throws IOException {
        try {
            return lines.readLine();
        } catch (IOException e) {
            throw new IOException(location() + " broke off its answer: " + e.getMessage(), e);
        }
    }

    /** Current servers put a marker before the message, and then break the connection on purpose. */
    private static byte[] trailingError(String firstLine, BufferedReader lines) {
        StringBuilder text = new StringBuilder(firstLine).append('\n');
        try {
            for (int c = lines.read(); c >= 0 && text.length() < MAX_ERROR_BYTES; c = lines.read()) {
                text.append((char) c);
            }
        } catch (IOException e) {
            text.append('\n');
        }
        return text.toString().getBytes(StandardCharsets.UTF_8);
    }

    private InputStream post(String parameters, byte[] body, boolean gzipped) throws IOException {
        HttpURLConnection http = open(parameters);
        if (gzipped) {
            http.setRequestProperty("Content-Encoding", "gzip");
        }
        http.setFixedLengthStreamingMode(body.length);
        try {
            send(http, body);
            int status = http.getResponseCode();
            if (status == HttpURLConnection.HTTP_OK) {
                return http.getInputStream();
            }
            try (InputStream text = http.getErrorStream()) {
                throw error(status, text == null ? new byte[0] : text.readNBytes(MAX_ERROR_BYTES));
            }
        } catch (ServerError e) {
            throw e;
        } catch (HttpRetryException e) {
            throw error(e.responseCode(), new byte[0]);
        } catch (IOException e) {
            http.disconnect();
            String cause = e instanceof UnknownHostException ? "unknown host" : e.getMessage();
            throw new IOException("cannot reach " + location() + ": " + cause, e);
        }
    }

    /** A socket has no timeout for writing, so a timer closes it if the server takes nothing. */
    private void send(HttpURLConnection http, byte[] body) throws IOException {
        CompletableFuture<Boolean> sent = new CompletableFuture<>();
        sent.completeOnTimeout(false, settings.timeout().toMillis(), TimeUnit.MILLISECONDS);
        try (OutputStream out = http.getOutputStream()) {
            CompletableFuture<Void> unused = sent.thenAccept(inTime -> {
                if (!inTime) {
                    // Closing a TLS socket waits for the writer, and must not hold up the JVM's one timer thread.
                    Thread closer = new Thread(http::disconnect, "jt-clickhouse-close");
                    closer.setDaemon(true);
                    closer.start();
                }
            });
            out.write(body);
        } catch (IOException e) {
            throw sent.getNow(true) ? e : new IOException("Write timed out", e);
        } finally {
            sent.complete(true);
        }
        if (!sent.join()) {
            throw new IOException("Write timed out");
        }
    }

    private HttpURLConnection open(String parameters) throws IOException {
        URI address = URI.create(settings.url() + "/?" + parameters);
        HttpURLConnection http = (HttpURLConnection) address.toURL().openConnection(Proxy.NO_PROXY);
        if (http instanceof HttpsURLConnection https && settings.caFile() != null) {
            https.setSSLSocketFactory(Credentials.trusting(settings.caFile()));
        }
        byte[] login = (settings.user() + ":" + Credentials.password(settings.passwordFile()))
                .getBytes(StandardCharsets.UTF_8);
        http.setRequestMethod("POST");
        http.setRequestProperty("Authorization", "Basic " + Base64.getEncoder().encodeToString(login));
        http.setRequestProperty("Content-Type", "application/octet-stream");
        http.setRequestProperty("User-Agent", "jobtally");
        // Thousands of idle connections would each hold a thread of the server.
        http.setRequestProperty("Connection", "close");
        http.setInstanceFollowRedirects(false);
        http.setConnectTimeout(CONNECT_MILLIS);
        http.setReadTimeout((int) Math.min(Integer.MAX_VALUE, settings.timeout().toMillis()));
        http.setDoOutput(true);
        return http;
    }

    private ServerError error(int status, byte[] text) {
        return ServerError.of(location(), status, new String(text, StandardCharsets.UTF_8));
    }
}
