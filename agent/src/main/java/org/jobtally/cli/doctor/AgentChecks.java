package org.jobtally.cli.doctor;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jobtally.cli.client.AgentClient;
import org.jobtally.server.api.AgentStatus;

/** Whether an agent answers on its socket, and whether users can reach it. */
final class AgentChecks {
    private static final String CHECK = "agent";
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private AgentChecks() {}

    static List<Finding> run(Path socket, boolean shouldCollect) throws IOException {
        if (Files.notExists(socket)) {
            return List.of(Finding.warning(
                    CHECK,
                    "none is running at " + socket + ", so only `jobtally run` is accounted",
                    "systemctl enable --now jobtally, or start `jobtally agent`"));
        }
        AgentClient client = new AgentClient(socket, PATIENCE);
        AgentStatus status;
        try (InputStream reply = client.get("/healthz", Map.of())) {
            reply.transferTo(OutputStream.nullOutputStream());
            status = client.get("/v1/status", Map.of(), AgentStatus.class);
        } catch (ConnectException e) {
            return List.of(Finding.failed(
                    CHECK, String.valueOf(e.getMessage()), "start the agent again; its log says why it ended"));
        } catch (IOException e) {
            return List.of(Finding.failed(
                    CHECK, "the agent at " + socket + " is unwell: " + e.getMessage(), "read its log, and restart it"));
        }
        if (shouldCollect && !status.collecting()) {
            return List.of(Finding.warning(
                    CHECK,
                    "it answers queries but accounts no jobs",
                    "on a compute node, restart it without --no-collect; on a login node, set collect = false"));
        }
        Path closed = Access.closedToOthers(socket, Access.WRITE);
        if (closed != null) {
            return List.of(Finding.warning(
                    CHECK,
                    "it answers, but users and their task hooks cannot reach " + socket,
                    (Files.isDirectory(closed) ? "chmod o+x " : "chmod o+w ") + closed));
        }
        return List.of(Finding.ok(CHECK, "version " + status.version() + " answers at " + socket));
    }
}
