package org.jobtally.cli.run;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jobtally.cli.client.AgentClient;
import org.jobtally.model.NodeRecord;
import org.jobtally.server.runs.AgentRuns;
import org.jobtally.server.runs.Ending;
import org.jobtally.server.runs.RunRequest;
import org.jobtally.support.Json;

/** Has the node's agent account the command, which needs no privilege. {@link AgentRuns} is the other end. */
final class AgentObserver implements Observer {
    /** The command waits this long at most for a stalled agent. */
    private static final Duration OPENING_TIMEOUT = Duration.ofSeconds(5);

    private final AgentClient agent;
    private final String path;
    private long lostRows;

    private AgentObserver(AgentClient agent, String path) {
        this.agent = agent;
        this.path = path;
    }

    static AgentObserver attach(Path socket, Child child, RunRequest request) throws IOException {
        Map<String, String> form = Map.of(
                "pid", Integer.toString(child.pid()),
                "name", request.name(),
                "memory_bytes", Objects.toString(request.memoryBytes(), ""),
                "cpus", Objects.toString(request.cpus(), ""),
                "gpus", Objects.toString(request.gpus(), ""),
                "seconds", Objects.toString(request.seconds(), ""),
                "rows", request.rows() ? "1" : "");
        try (InputStream reply = new AgentClient(socket, OPENING_TIMEOUT).post(AgentRuns.PATH, form)) {
            // The job's clock runs, and the first parsing of JSON is slow.
            child.release();
            long id = Json.read(AgentRuns.Opened.class, reply).id();
            return new AgentObserver(new AgentClient(socket), AgentRuns.PATH + "/" + id);
        }
    }

    @Override
    public NodeRecord finish(Ending ending) throws IOException {
        try {
            Map<String, String> form = Map.of("wait_status", Integer.toString(ending.waitStatus()));
            AgentRuns.Ended ended = agent.post(path + "/end", form, AgentRuns.Ended.class);
            lostRows = ended.lostRows();
            return ended.record();
        } catch (IOException e) {
            throw new IOException("there is no report, since the agent did not keep the job: " + e.getMessage(), e);
        }
    }

    @Override
    public void writeRows(NodeRecord record, OutputStream out) throws IOException {
        try (InputStream rows = agent.get(path + "/processes", Map.of())) {
            rows.transferTo(out);
        }
        if (lostRows > 0) {
            throw new IOException(
                    lostRows + " process rows are missing: they were past what the agent keeps for a user");
        }
    }
}
