package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.scheduler.HandMadeCgroups.finish;
import static org.jobtally.support.Sizes.MIB;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** A job's cgroup is removed before the agent has read what its last processes held. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class UnreadPeakIT {
    private static final long USER = 61_001;
    /** Waits for the test, then two children hold 60 MiB each at once. */
    private static final String SPIKE = "read -r; dd if=/dev/zero bs=60M count=1 2>&-"
            + " | { read -rn1 -d ''; dd if=/dev/zero of=/dev/null bs=60M count=1 2>&-; }; exit 0";

    private HandMadeCgroups cgroups;
    private NodeAgent agent;

    @BeforeAll
    void start(@TempDir Path directory) throws Exception {
        cgroups = new HandMadeCgroups(directory.resolve("cgroup"));
        cgroups.make("slurm/uid_" + USER);
        agent = new NodeAgent(Agent.configured("layouts = ['slurm']", "--cgroup-root", cgroups.root()));
    }

    @AfterAll
    void stop() {
        Stream.ofNullable(agent).forEach(NodeAgent::close);
        Stream.ofNullable(cgroups).forEach(HandMadeCgroups::close);
    }

    @Test
    void aSpikeStandsOnTheFilesThatTheJobKeepsInSharedMemory() throws Exception {
        Path file = Path.of("/dev/shm/jobtally-test-" + ProcessHandle.current().pid());
        try {
            Process script = cgroups.start(
                    job("1") + "/step_batch/task_0", USER, "head -c 100M /dev/zero >" + file + "; echo; " + SPIKE);
            assertThat(script.getInputStream().read()).isEqualTo('\n');
            agent.awaitCommand("1", "bash");
            awaitSharedBytes("1", 96 * MIB);
            finishUnread("1", script);

            assertThat(agent.ended("1").memory().peakBytes()).isBetween(216 * MIB, 250 * MIB);
        } finally {
            Files.deleteIfExists(file);
        }
    }

    /** On a node without the batch step, each step can have a new cgroup of the job's. */
    @Test
    void aSpikeAtTheEndOfAStepOutlastsTheNextStepsReadings() throws Exception {
        Process first = cgroups.start(job("2") + "/step_0/task_0", USER, SPIKE);
        agent.awaitCommand("2", "bash");
        finishUnread("2", first);
        Process second = cgroups.start(job("2") + "/step_1/task_0", USER, "exec cat");
        agent.awaitCommand("2", "cat");
        finish(second);
        cgroups.remove(job("2"));

        assertThat(agent.records("2")).singleElement().satisfies(job -> {
            assertThat(job.memory().peakBytes()).isBetween(120 * MIB, 150 * MIB);
            assertThat(job.memory().peakFinal()).isFalse();
        });
    }

    private void awaitSharedBytes(String id, long bytes) throws Exception {
        Shell.await("the file", () -> {
            Long shared = agent.records(id).get(0).memory().sharedBytes();
            return shared != null && shared >= bytes;
        });
    }

    private void finishUnread(String id, Process script) throws Exception {
        agent.whileStopped(() -> {
            finish(script);
            cgroups.remove(job(id));
            return id;
        });
    }

    private static String job(String id) {
        return "slurm/uid_" + USER + "/job_" + id;
    }
}
