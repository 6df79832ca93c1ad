package org.jobtally.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jobtally.cli.client.AgentRefusal;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.store.Viewer;
import org.jobtally.store.archive.ArchiveSource;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.Found;
import org.jobtally.testing.Agent;
import org.jobtally.testing.Checkout;
import org.jobtally.testing.HandMadeJobs;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;
import org.jspecify.annotations.Nullable;

/** A real agent with an archive, real jobs in Slurm's layout, and the means to hurt it. */
final class FaultNode implements AutoCloseable {
    /** Set by bench/faults. */
    static final boolean FULL_SIZE = Boolean.getBoolean("faults.full");

    static final int USER = 61_201;
    static final int OTHER_USER = 61_202;
    /** The processes of an ordinary job. */
    static final int PROCESSES = 51;

    final Path directory;
    final Path state;
    final Path archive;
    final Path workload;
    final HandMadeJobs jobs;
    final Agent agent;

    private final AtomicInteger lastId = new AtomicInteger();

    record Job(String id, int uid, HandMadeJobs.Job running) {}

    /** Starts the agent behind {@code prefix}, which may be empty. {@code directory} must be one that users can enter. */
    FaultNode(Path directory, List<?> prefix) throws Exception {
        Needs.programs("curl");
        this.directory = directory;
        state = directory.resolve("disk/state");
        archive = directory.resolve("shared/archive");
        Files.createDirectories(archive.getParent());
        workload = program("workload");
        jobs = new HandMadeJobs("cpuset");
        try {
            agent = Agent.through(
                    prefix,
                    "store.checkpoint_interval = '1s'",
                    "--state-dir",
                    state,
                    "--archive-dir",
                    archive,
                    "--cgroup-root",
                    jobs.root());
        } catch (Exception | AssertionError e) {
            jobs.close();
            throw e;
        }
    }

    /** The prefix of an agent whose faults are set by {@link #inject}. */
    static List<String> injectable(Path directory) {
        Path library = directory.resolve("faults.so");
        Shell.run("cc", "-shared", "-fPIC", "-o", library, Checkout.LAB.resolve("faults.c"))
                .ok();
        return List.of("env", "LD_PRELOAD=" + library, "FAULTS=" + directory);
    }

    /** Sets a fault of faults.c, or with null ends it. */
    void inject(String fault, @Nullable Object value) throws IOException {
        if (value == null) {
            Files.deleteIfExists(directory.resolve(fault));
        } else {
            // Readable by all, since the agent opens files of the archive as their owner.
            DiskFiles.replace(
                    directory.resolve(fault),
                    DiskFiles.mode("rw-r--r--"),
                    out -> DiskFiles.writeAll(out, StandardCharsets.UTF_8.encode(value.toString())));
        }
    }

    /** A program of the lab, where users can run it. */
    Path program(String name) throws IOException {
        return Files.copy(Checkout.program(name), directory.resolve(name));
    }

    Path pipe(String name) {
        Shell.run("mkfifo", "-m", "666", directory.resolve(name)).ok();
        return directory.resolve(name);
    }

    Path cgroup(String hierarchy, int uid, String jobId) {
        return jobs.root().resolve(hierarchy + "/slurm/uid_" + uid + "/job_" + jobId);
    }

    Job submit(int uid, String script, String... privileges) throws IOException {
        int id = lastId.incrementAndGet();
        return new Job(Integer.toString(id), uid, jobs.start(id, uid, 1L << 30, script, privileges));
    }

    /** Starts a job and waits until the agent follows it. */
    Job start(int uid, String script, String... privileges) throws Exception {
        Job job = submit(uid, script, privileges);
        awaitProcesses(job, 1);
        return job;
    }

    /** A job that runs its {@link #PROCESSES} when it is told to finish. An exec would add a row. */
    String ordinaryScript() {
        return "read; " + workload + " storm " + (PROCESSES - 2) + "; true";
    }

    /** Runs an ordinary job to the end of its epilog, which must print the summary. */
    Job runOrdinary() throws Exception {
        Job job = start(USER, ordinaryScript());
        finish(job);
        return job;
    }

    void finish(Job job) throws Exception {
        job.running().finish();
        assertThat(epilog(job)).as("the summary; the log: %s", agent.log()).containsIgnoringCase("job " + job.id());
    }

    /** What the shipped epilog prints. It must succeed whatever is wrong. */
    String epilog(Job job) {
        return Shell.run(
                        "env",
                        "JOBTALLY_SOCKET=" + agent.socket(),
                        "JOBTALLY_DEADLINE=60",
                        "SLURM_JOB_ID=" + job.id(),
                        "SLURM_JOB_UID=" + job.uid(),
                        "SLURM_JOB_EXIT_CODE=0",
                        Checkout.ROOT.resolve("deploy/slurm/epilog"))
                .ok()
                .out();
    }

    /** Exited and running, as the agent has them now; 0 if it does not know the job. */
    long processes(Job job) throws IOException {
        try {
            return report(job).path("processes").asLong();
        } catch (AgentRefusal unknown) {
            return 0;
        }
    }

    JsonNode report(Job job) throws IOException {
        return agent.json("/v1/jobs/" + job.id());
    }

    void awaitProcesses(Job job, long count) throws Exception {
        Shell.await(count + " processes of job " + job.id(), () -> processes(job) >= count);
    }

    void awaitMetric(String name, Predicate<Double> wanted) throws Exception {
        Shell.await(name, () -> wanted.test(agent.scrape().value("jobtally_" + name)));
    }

    void signal(String signal) {
        Shell.run("sh", "-c", "kill -" + signal + " " + agent.pid()).ok();
    }

    /** Waits for the job's one record in the archive, which shows that the store has it too. */
    NodeRecord archived(Job job) throws Exception {
        ArchiveSource source = new ArchiveSource(archive);
        // Not as an admin, who could meet another user's directory while it is being made.
        Viewer owner = new Viewer(job.uid(), false);
        Shell.await(
                "job " + job.id() + " in the archive",
                () -> Files.exists(archive)
                        && !Found.in(source, job.id(), owner).records.isEmpty());
        return Found.in(source, job.id(), owner).only();
    }

    List<ProcessRow> rows(NodeRecord record) throws IOException {
        return Found.rows(new ArchiveSource(archive), record);
    }

    void assertUnharmed(Job ordinary) throws Exception {
        NodeRecord record = archived(ordinary);
        assertThat(record.incompleteReasons()).isEmpty();
        assertThat(record.processes()).isEqualTo(PROCESSES);
        assertThat(rows(record)).hasSize(PROCESSES);
    }

    /** A figure for bench/faults to show. */
    static void print(String format, Object... figures) {
        System.out.println("figure: " + String.format(Locale.ROOT, format, figures));
    }

    @Override
    public void close() throws Exception {
        inject("hang", null);
        try (jobs) {
            agent.close();
        }
    }
}
