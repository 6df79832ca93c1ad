package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.jobtally.cli.client.AgentSource;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.merge.Findings;
import org.jobtally.store.Viewer;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Shell;
import org.jobtally.testing.SlurmLab;

/** The real agent of one node, and the records that it gives. */
final class NodeAgent implements AutoCloseable {
    private final Agent agent;
    private final int nice;

    NodeAgent(SlurmLab lab, String node) throws Exception {
        this(Agent.of(lab, node, ""));
    }

    NodeAgent(Agent agent) throws IOException {
        this(agent, -15);
    }

    static NodeAgent atUsualPriority(SlurmLab lab, String node) throws Exception {
        return new NodeAgent(Agent.of(lab, node, ""), 0);
    }

    private NodeAgent(Agent agent, int nice) throws IOException {
        this.agent = agent;
        this.nice = nice;
        setPriority();
    }

    void restart() throws Exception {
        agent.restart();
        setPriority();
    }

    /** These tests are of what the agent does when it gets to run, on a machine that other work may crowd. */
    private void setPriority() throws IOException {
        Path share = Path.of("/proc/" + agent.pid() + "/autogroup");
        if (Files.exists(share)) {
            Files.writeString(share, Integer.toString(nice));
        }
    }

    Agent process() {
        return agent;
    }

    /** Installs a site hook, such as {@code job-start.d/note}. */
    Path hook(String name, String script) throws IOException {
        Path file = agent.directory().resolve(name);
        Files.createDirectories(file.resolveSibling(""));
        Files.writeString(file, "#!/bin/sh\n" + script + "\n");
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    /** Every record of a job, running or ended, the oldest first. */
    List<NodeRecord> records(String jobId) throws IOException {
        List<NodeRecord> found = new ArrayList<>();
        new AgentSource(agent.socket()).find(JobId.parse(jobId), Viewer.ALL, new Findings() {
            @Override
            public void record(NodeRecord record) {
                found.add(record);
            }

            @Override
            public void problem(String message) {
                throw new AssertionError(message);
            }
        });
        found.sort(Comparator.comparing(NodeRecord::start));
        return found;
    }

    List<NodeRecord> ended(String jobId, int count) throws Exception {
        Shell.await(count + " ended records of job " + jobId, () -> {
            List<NodeRecord> records = records(jobId);
            return records.size() >= count && records.stream().allMatch(record -> record.state() == State.ENDED);
        });
        List<NodeRecord> records = records(jobId);
        assertThat(records).hasSize(count);
        return records;
    }

    NodeRecord ended(String jobId) throws Exception {
        return ended(jobId, 1).get(0);
    }

    /** Waits until the job is known to run that command. */
    void awaitCommand(String jobId, String command) throws Exception {
        Shell.await(
                command + " in job " + jobId,
                () -> records(jobId).stream()
                        .anyMatch(record -> record.state() == State.RUNNING
                                && processes(record).containsKey(command)));
    }

    static Map<String, Long> processes(NodeRecord record) {
        Map<String, Long> byCommand = new TreeMap<>();
        record.commands().forEach(use -> byCommand.put(use.command(), use.processes()));
        return byCommand;
    }

    @Override
    public void close() {
        try {
            agent.close();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Runs the work while the agent gets no CPU. */
    <T> T whileStopped(Callable<T> work) throws Exception {
        Shell.run("kill", "-STOP", agent.pid()).ok();
        try {
            return work.call();
        } finally {
            Shell.run("kill", "-CONT", agent.pid()).ok();
        }
    }
}
