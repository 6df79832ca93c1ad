package org.jobtally.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.faults.FaultNode.OTHER_USER;
import static org.jobtally.faults.FaultNode.USER;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jobtally.faults.FaultNode.Job;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.junit.jupiter.api.Test;

class StuckProcessIT extends FaultCase {
    private static final int TIMED_OUT = 124;

    @Test
    void anotherJobIsCheckpointedScrapedAndReportedWhileOneIsStuckInTheKernel() throws Exception {
        Needs.programs("python3");
        Needs.that(Files.exists(Path.of("/dev/fuse")), "FUSE");
        Path mount = Files.createDirectory(directory.resolve("mount"));
        try (FaultNode node = node()) {
            // Under an interpreter's name, the agent wants their arguments.
            Path python = Files.move(node.program("stuck"), directory.resolve("python3"));
            Path pids = node.pipe("pids");
            Job stuck = node.start(
                    OTHER_USER,
                    "read; for i in 1 2 3; do " + python + " " + mount + "/$i & done; echo $(jobs -p) >" + pids
                            + "; wait; read");
            Process server = new ProcessBuilder(
                            Checkout.LAB.resolve("hung-mount").toString(), mount.toString())
                    .redirectErrorStream(true)
                    .start();
            try (BufferedReader says = server.inputReader()) {
                assertThat(says.readLine()).isEqualTo("mounted");
                node.signal("STOP");
                try {
                    stuck.running().sendLine();
                    for (String pid : Files.readAllLines(pids).get(0).split(" ", -1)) {
                        awaitStuck("/proc/" + pid, server);
                    }
                } finally {
                    node.signal("CONT");
                }
                Shell.await(
                        "the stuck job's report to say so",
                        () -> node.report(stuck)
                                .path("incomplete_reasons")
                                .toString()
                                .contains("could not be read"));

                long startNanos = System.nanoTime();
                Path script = Files.writeString(directory.resolve("ordinary.sh"), node.ordinaryScript());
                Job other = node.start(USER, "exec bash " + script);
                Shell.await("its script", () -> node.report(other).toString().contains("ordinary.sh"));
                Shell.await("its checkpoint", () -> hasCheckpoint(node, other));
                Shell.await("its series", () -> node.agent.scrape().text().contains("jobid=\"" + other.id() + "\""));
                node.finish(other);
                node.assertUnharmed(other);
                assertThat(server.isAlive()).as("the processes are still stuck").isTrue();
                FaultNode.print(
                        "beside a stuck process, a job went from start to archive in %.1f s",
                        (System.nanoTime() - startNanos) / 1e9);
            } finally {
                server.getOutputStream().close();
                server.waitFor();
            }

            node.awaitProcesses(stuck, 4);
            node.finish(stuck);
            assertThat(node.archived(stuck).incompleteReasons()).isEmpty();
        }
    }

    /** The files that the kernel loop may read must still answer. */
    private static void awaitStuck(String process, Process server) throws Exception {
        Shell.await("a read of cmdline that hangs", () -> {
            assertThat(server.isAlive()).isTrue();
            return Shell.run("timeout", "0.5", "cat", process + "/cmdline").status() == TIMED_OUT;
        });
        Shell.run("timeout", "20", "cat", process + "/status", process + "/comm")
                .ok();
    }

    private static boolean hasCheckpoint(FaultNode node, Job job) throws IOException {
        try (Stream<Path> files = Files.list(node.state.resolve("running"))) {
            return files.filter(file -> file.toString().endsWith(".checkpoint"))
                    .anyMatch(file -> Shell.run("grep", "-q", "\"job_id\":\"" + job.id() + "\"", file)
                                    .status()
                            == 0);
        }
    }
}
