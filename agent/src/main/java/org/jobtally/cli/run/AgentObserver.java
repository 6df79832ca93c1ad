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
import org.jspecify.annotations.Nullable;

/** Has the node's agent account the command, which needs no privilege. {@link AgentRuns} is the other end. */
final class AgentObserver implements Observer {
    /** The command waits this long at most for a stalled agent. */
    private static final Duration OPENING_PATIENCE = Duration.ofSeconds(5);

    private final AgentClient agent;
    private final String path;
    private final @Nullable String user;
    private long lostRows;

    private AgentObserver(AgentClient agent, String path, @Nullable String user) {
        this.agent = agent;
        this.path = path;
        this.user = user;
    }

    static AgentObserver attach(Path socket, int pid, RunRequest request, Invoker invoker) throws IOException {
        Map<String, String> form = Map.of(
                "pid", Integer.toString(pid),
                "name", request.name(),
                "memory_bytes", Objects.toString(request.memoryBytes(), ""),
                "cpus", Objects.toString(request.cpus(), ""),
                "rows", request.rows() ? "1" : "");
        AgentRuns.Opened opened =
                new AgentClient(socket, OPENING_PATIENCE).post(AgentRuns.PATH, form, AgentRuns.Opened.class);
        return new AgentObserver(new AgentClient(socket), AgentRuns.PATH + "/" + opened.id(), invoker.name());
    }

    @Override
    public NodeRecord finish(Ending ending) throws IOException {
        try {
            Map<String, String> form = Map.of("wait_status", Integer.toString(ending.waitStatus()));
            AgentRuns.Ended ended = agent.post(path + "/end", form, AgentRuns.Ended.class);
            lostRows = ended.lostRows();
            return ended.record().withUser(user);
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
