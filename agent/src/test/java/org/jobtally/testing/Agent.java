package org.jobtally.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jobtally.cli.client.AgentClient;
import org.jobtally.cli.client.AgentRefusal;
import org.jobtally.cli.client.AgentSource;
import org.jobtally.server.api.AgentStatus;
import org.jobtally.server.http.SocketFile;

/**
 * A real {@code jobtally agent}, started through the launcher. Unless its flags say otherwise it has a state directory,
 * a socket, a loopback port, an empty hooks directory and an empty cgroup tree of its own, and reads no site config.
 */
public final class Agent implements AutoCloseable {
    private final Path directory;
    private final Map<String, String> options = new LinkedHashMap<>();
    private final Map<String, String> environment;
    private List<?> prefix = List.of();
    private Process process;

    private Agent(String toml, Map<String, String> environment, Object... flags) throws IOException {
        Needs.root();
        this.environment = environment;
        directory = Files.createTempDirectory(Path.of("/tmp"), "jt-agent");
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        String hooks = toml.contains("hooks_dir") ? "" : "hooks_dir = '" + directory + "'\n";
        options.put(
                "--config",
                Files.writeString(directory.resolve("jobtally.toml"), hooks + toml)
                        .toString());
        options.put("--state-dir", directory.resolve("state").toString());
        options.put("--socket", directory.resolve("agent.sock").toString());
        options.put("--listen", "127.0.0.1:0");
        options.put(
                "--cgroup-root",
                Files.createDirectories(directory.resolve("cgroup/memory"))
                        .getParent()
                        .toString());
        if (!List.of(flags).contains("--cgroup-root")) {
            // With no name given, it would take the slurmd of a lab that runs beside it for its own.
            options.put(
                    "--node",
                    Files.readString(Path.of("/proc/sys/kernel/hostname")).split("[.\n]", 2)[0]);
        }
        for (int i = 0; i < flags.length; i += 2) {
            options.put(flags[i].toString(), flags[i + 1].toString());
        }
    }

    /** Starts one and waits until it is ready. Flags come in pairs: {@code "--node", "n1"}. */
    public static Agent start(Object... flags) throws Exception {
        return configured("", flags);
    }

    public static Agent configured(String toml, Object... flags) throws Exception {
        return withEnvironment(Map.of(), toml, flags);
    }

    /** The agent of one of a lab's nodes. */
    public static Agent of(SlurmLab lab, String node, String toml, Object... flags) throws Exception {
        return of(lab, node, Map.of(), toml, flags);
    }

    public static Agent of(SlurmLab lab, String node, Map<String, String> environment, String toml, Object... flags)
            throws Exception {
        Stream<Object> ofLab =
                Stream.of("--node", node, "--cgroup-root", lab.cgroupRoot(node), "--socket", lab.socket(node));
        return withEnvironment(
                environment, toml, Stream.concat(ofLab, Stream.of(flags)).toArray());
    }

    public static Agent withEnvironment(Map<String, String> environment, String toml, Object... flags)
            throws Exception {
        return started(new Agent(toml, environment, flags));
    }

    /** Runs the launcher behind a command that ends by becoming it, such as {@code nsenter} or {@code setpriv}. */
    public static Agent through(List<?> prefix, String toml, Object... flags) throws Exception {
        Agent agent = new Agent(toml, Map.of(), flags);
        agent.prefix = prefix;
        return started(agent);
    }

    private static Agent started(Agent agent) throws Exception {
        try {
            agent.restart();
        } catch (Exception | AssertionError e) {
            agent.close();
            throw e;
        }
        return agent;
    }

    /** Stops it cleanly if it runs, and starts it again on the same files. */
    public void restart() throws Exception {
        if (process != null && process.isAlive()) {
            stop();
        }
        // In a session of its own it gets its own share of the CPUs, as a service does and as each Slurm step has.
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.concat(Stream.of("setsid"), command().stream()).toList())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        directory.resolve("log").toFile()));
        builder.environment().putAll(environment);
        process = builder.start();
        Shell.await("the agent's start", () -> {
            assertThat(process.isAlive())
                    .as("the agent runs; its log: %s", log())
                    .isTrue();
            try {
                return status() != null;
            } catch (IOException notYet) {
                return false;
            }
        });
    }

    /** Sends SIGTERM, and gives the exit code. */
    public int stop() throws InterruptedException {
        process.destroy();
        if (!process.waitFor(Shell.TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
            kill();
        }
        return process.exitValue();
    }

    public void kill() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    /** The launcher with all its arguments. */
    public List<String> command() {
        List<String> command =
                new ArrayList<>(prefix.stream().map(String::valueOf).toList());
        command.addAll(List.of(Checkout.LAUNCHER.toString(), "agent"));
        options.forEach((flag, value) -> command.addAll(List.of(flag, value)));
        return command;
    }

    public long pid() {
        return process.pid();
    }

    /** A directory that every user can read, removed with the agent. */
    public Path directory() {
        return directory;
    }

    public Path socket() {
        return Path.of(options.get("--socket"));
    }

    public Path stateDir() {
        return Path.of(options.get("--state-dir"));
    }

    public String log() throws IOException {
        return Files.readString(directory.resolve("log"));
    }

    public AgentStatus status() throws IOException {
        return new AgentSource(socket()).status();
    }

    /** A route's answer to root. An error status throws {@link AgentRefusal}. */
    public String get(String path) throws IOException {
        try (InputStream body = new AgentClient(SocketFile.ofRoot(socket()), Shell.TIMEOUT).get(path, Map.of())) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    public JsonNode json(String path) throws IOException {
        return new ObjectMapper().readTree(get(path));
    }

    /** It can be a second old, since scrapes that come together share one reading. */
    public Scrape scrape() throws IOException {
        return new Scrape(get("/metrics"));
    }

    /** Waits until a job is {@code running} or {@code ended}, and gives its report. */
    public JsonNode awaitReport(String jobId, String state) throws Exception {
        JsonNode[] report = new JsonNode[1];
        Shell.await("job " + jobId + " to be " + state, () -> {
            try {
                report[0] = json("/v1/jobs/" + jobId);
                return report[0].path("state").asText().equals(state);
            } catch (AgentRefusal notYet) {
                return false;
            }
        });
        return report[0];
    }

    @Override
    public void close() throws InterruptedException {
        if (process != null) {
            stop();
        }
        Shell.run("rm", "-rf", directory).ok();
    }
}
