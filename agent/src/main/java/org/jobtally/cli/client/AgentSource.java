package org.jobtally.cli.client;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.TaskRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.server.api.AgentStatus;
import org.jobtally.server.api.FoundLine;
import org.jobtally.server.api.TaskList;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Progress;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** The jobs that an agent knows. The agent takes the viewer from the socket, so the one given here is not sent. */
public final class AgentSource implements JobSource {
    /** A scan or a ranking may read a whole cluster's history before its first byte. */
    private static final Duration HISTORY_TIMEOUT = Duration.ofMinutes(10);

    /** How the line starts with which the agent says why it cuts process rows short. */
    private static final byte[] PROBLEM = "{\"problem\":".getBytes(StandardCharsets.US_ASCII);

    private static final int NOT_FOUND = 404;

    private interface LineReader {
        void read(byte[] line) throws IOException;
    }

    private final AgentClient client;
    private final AgentClient historyClient;
    /** The id of the last search, under which the agent finds its records again. */
    private volatile @Nullable JobId searched;

    /** Set where only the jobs of the agent's own node are wanted. */
    private final @Nullable String node;

    public AgentSource(Path socket) {
        this(socket, null);
    }

    private AgentSource(Path socket, @Nullable String node) {
        client = new AgentClient(socket, Duration.ofMinutes(1));
        historyClient = new AgentClient(socket, HISTORY_TIMEOUT);
        this.node = node;
    }

    @Override
    public String location() {
        return node == null ? "the agent at " + client.socket() : "node " + node;
    }

    @Override
    public Optional<JobSource> ownNode() {
        try {
            return node != null
                    ? Optional.empty()
                    : Optional.of(status())
                            .filter(AgentStatus::collecting)
                            .map(agent -> new AgentSource(client.socket(), agent.node()));
        } catch (IOException e) {
            return Optional.empty(); // The request before this one has said why.
        }
    }

    public AgentStatus status() throws IOException {
        return client.get("/v1/status", Map.of(), AgentStatus.class);
    }

    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        searched = id;
        lines(client, path(id.text(), "records"), Map.of(), line -> found(line, findings));
    }

    @Override
    public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
        JobId id = searched;
        Map<String, String> which =
                Map.of("node", record.node(), "start", record.start().toString(), "job_id", record.jobId());
        String path = path(id != null && id.matches(record) ? id.text() : record.jobId(), "processes");
        lines(client, path, which, line -> {
            if (Arrays.mismatch(line, PROBLEM) == PROBLEM.length) {
                throw new IOException(Json.read(FoundLine.class, line).problem());
            }
            rows.accept(Json.read(ProcessRow.class, line));
        });
    }

    @Override
    public void scan(JobFilter filter, Viewer viewer, Findings findings) throws IOException {
        Map<String, String> fields = Map.of(
                "uid", Objects.toString(filter.uid(), ""),
                "name", Objects.toString(filter.name(), ""),
                "since", Objects.toString(filter.since(), ""),
                "scope", scope());
        lines(historyClient, "/v1/records", fields, line -> found(line, findings));
    }

    @Override
    public void running(long uid, Viewer viewer, Findings findings) throws IOException {
        lines(client, "/v1/running", Map.of("uid", Long.toString(uid)), line -> found(line, findings));
    }

    @Override
    public WasteTable waste(WasteQuery query, Viewer viewer, Progress progress) throws IOException {
        Map<String, String> fields = Map.of(
                "by", query.by().name(),
                "of", query.of().name(),
                "since", Objects.toString(query.since(), ""),
                "uid", Objects.toString(query.uid(), ""),
                "account", Objects.toString(query.account(), ""),
                "limit", Integer.toString(query.limit()),
                "scope", scope());
        try (InputStream body = historyClient.get("/v1/waste", fields)) {
            return WasteTable.read(query.of(), body);
        }
    }

    @Override
    public void tasks(@Nullable JobId id, Viewer viewer, Consumer<TaskRow> rows) throws IOException {
        try {
            client.get("/v1/tasks", Map.of("job", Objects.toString(id, "")), TaskList.class)
                    .tasks()
                    .forEach(rows);
        } catch (AgentRefusal e) {
            if (e.status() != NOT_FOUND) {
                throw e;
            }
        }
    }

    private String scope() {
        return node == null ? "cluster" : "node";
    }

    private static String path(String jobId, String part) {
        return "/v1/jobs/" + AgentClient.escape(jobId) + "/" + part;
    }

    private static void found(byte[] json, Findings findings) throws IOException {
        FoundLine line = Json.read(FoundLine.class, json);
        if (line.record() != null) {
            findings.record(line.record());
        } else {
            findings.problem(String.valueOf(line.problem()));
        }
    }

    private static void lines(AgentClient client, String path, Map<String, String> query, LineReader lines)
            throws IOException {
        try (InputStream body = client.get(path, query)) {
            ByteArrayOutputStream line = new ByteArrayOutputStream();
            byte[] buffer = new byte[16 << 10];
            for (int count = body.read(buffer); count >= 0; count = body.read(buffer)) {
                int from = 0;
                for (int at = 0; at < count; at++) {
                    if (buffer[at] == '\n') {
                        line.write(buffer, from, at - from);
                        lines.read(line.toByteArray());
                        line.reset();
                        from = at + 1;
                    }
                }
                line.write(buffer, from, count - from);
                if (line.size() > Json.MAX_DOCUMENT_BYTES) {
                    throw new IOException("a line of the agent's answer is too long");
                }
            }
        }
    }
}
