package org.jobtally.cli.doctor;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jobtally.cli.client.AgentClient;
import org.jobtally.cli.client.AgentRefusal;
import org.jobtally.server.api.AgentStatus;
import org.jobtally.server.api.SelfCheck;

/** Whether an agent answers on its socket, and whether users can reach it. */
final class AgentChecks {
    private static final String CHECK = "agent";
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private AgentChecks() {}

    static List<Finding> run(Path socket, boolean shouldCollect) throws IOException {
        if (Files.notExists(socket)) {
            return List.of(Finding.failed(
                    CHECK,
                    "none is running at " + socket + ", so no scheduler's job is recorded",
                    "systemctl enable --now jobtally, or start `jobtally agent`"));
        }
        AgentClient client = new AgentClient(socket, TIMEOUT);
        AgentStatus status;
        try (InputStream reply = client.get("/healthz", Map.of())) {
            reply.transferTo(OutputStream.nullOutputStream());
            status = client.get("/v1/status", Map.of(), AgentStatus.class);
        } catch (ConnectException e) {
            return List.of(Finding.failed(
                    CHECK, String.valueOf(e.getMessage()), "start the agent again; its log says why it ended"));
        } catch (IOException e) {
            return List.of(Finding.failed(
                    CHECK,
                    "the agent at " + socket + " is not healthy: " + e.getMessage(),
                    "read its log, and restart it"));
        }
        if (shouldCollect && !status.collecting()) {
            return List.of(Finding.failed(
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

    /** What the agent says of itself; empty where it cannot be asked, which {@link #run} reports, or only root may. */
    static Optional<SelfCheck> selfCheck(Path socket) throws IOException {
        try {
            return Optional.of(new AgentClient(socket).get("/v1/check", Map.of(), SelfCheck.class));
        } catch (ConnectException | AgentRefusal e) {
            return Optional.empty();
        }
    }

    /** Findings that overrule doctor's own of the same name, since the agent's sandbox and config are what count. */
    static List<Finding> judge(SelfCheck agent) {
        List<Finding> findings = new ArrayList<>();
        if (!agent.changedKeys().isEmpty()) {
            findings.add(Finding.warning(
                    "config",
                    "the agent still runs with other values of " + String.join(", ", agent.changedKeys()),
                    "systemctl reload jobtally, which says if a restart is needed"));
        }
        if (agent.archiveProblem() != null) {
            findings.add(Finding.failed(
                    "archive",
                    agent.archiveProblem() + ", so records stay on this node",
                    "mount it for writing. Under /usr or /etc the unit's sandbox needs ReadWritePaths= with that"
                            + " directory: add it by systemctl edit jobtally, and restart"));
        }
        if (agent.clickhouseProblem() != null) {
            findings.add(Finding.warning(
                    "ClickHouse", agent.clickhouseProblem(), "correct that; jobs wait in the spool meanwhile"));
        }
        return findings;
    }
}
