package org.jobtally.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * A real Slurm of two nodes, {@code n1} and {@code n2}, in the cluster {@code lab}. An agent runs outside it, with
 * {@code --node NODE --cgroup-root} {@link #cgroupRoot} {@code --socket} {@link #socket}.
 */
public final class SlurmLab implements AutoCloseable {
    public static final int USER = 61_001;
    public static final int OTHER_USER = 61_002;

    private static final Path SCRIPT = Checkout.LAB.resolve("slurm-lab");
    private static final AtomicInteger started = new AtomicInteger();

    private final Path directory;
    /** What the lab's script does not own: it wants to make its directory itself. */
    private final Path files;

    private int gpus;

    private SlurmLab() throws IOException {
        Needs.root();
        Needs.programs("slurmctld", "slurmd", "sbatch", "munged", "ip", "curl");
        Needs.that(Files.isDirectory(Path.of("/sys/fs/cgroup/memory")), "cgroup v1");
        directory = Path.of("/tmp/jt-lab-" + ProcessHandle.current().pid() + "-" + started.incrementAndGet());
        files = Files.createDirectory(Path.of(directory + "-files"));
        Files.setPosixFilePermissions(files, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    /** Starts Slurm with no hooks, and these further lines of slurm.conf. */
    public static SlurmLab start(String... settings) throws IOException {
        return new SlurmLab().up(List.of(settings));
    }

    /** Starts Slurm with the four shipped hooks, which call the agent at {@link #socket}. */
    public static SlurmLab startWithHooks(String... settings) throws IOException {
        return startWithGpus(0, settings);
    }

    /** The same with that many GPUs on {@code n1}, which Slurm numbers as their device files are. */
    public static SlurmLab startWithGpus(int gpus, String... settings) throws IOException {
        SlurmLab lab = new SlurmLab();
        lab.gpus = gpus;
        Shell.run("cp", "-r", Checkout.ROOT.resolve("deploy/slurm"), lab.hooks())
                .ok();
        lab.hookSettings();
        List<String> all = new ArrayList<>(List.of(
                "Prolog=" + lab.hooks().resolve("prolog"),
                "Epilog=" + lab.hooks().resolve("epilog"),
                "TaskProlog=" + lab.hooks().resolve("task-prolog"),
                "TaskEpilog=" + lab.hooks().resolve("task-epilog")));
        all.addAll(List.of(settings));
        return lab.up(all);
    }

    private SlurmLab up(List<String> settings) {
        Shell.Result result = script(List.of("up"), settings.toArray());
        if (result.status() != 0) {
            close();
        }
        result.ok();
        return this;
    }

    /** Replaces the hooks' settings by the lab's own and these lines of shell. */
    public void hookSettings(String... lines) throws IOException {
        Files.writeString(
                hooks().resolve("hooks.env"),
                // The deadline is long, since the machine may be loaded.
                "JOBTALLY_SOCKET=" + files + "/$SLURMD_NODENAME.sock\nJOBTALLY_DEADLINE=30\n"
                        + "JOBTALLY_GRES_STATE=" + files + "/$SLURMD_NODENAME-gres\n" + String.join("\n", lines)
                        + "\n");
    }

    /** The lab's copy of deploy/slurm. */
    public Path hooks() {
        return files.resolve("slurm");
    }

    /** A directory of root's that every user can read, removed with the lab. */
    public Path files() {
        return files;
    }

    public Path cgroupRoot(String node) {
        return directory.resolve(node).resolve("cgroup");
    }

    public Path socket(String node) {
        return files.resolve(node + ".sock");
    }

    /** The jobs' working directory, which they may write. */
    public Path work() {
        return directory.resolve("work");
    }

    /** The lab's {@code workload} program, where jobs can run it. */
    public synchronized Path workload() throws IOException {
        Path copy = files.resolve("workload");
        if (!Files.exists(copy)) {
            Files.copy(Checkout.program("workload"), copy, StandardCopyOption.COPY_ATTRIBUTES);
        }
        return copy;
    }

    /** A named pipe: a job that runs {@code : <GATE} waits there until the test writes to it. Use each once. */
    public Path gate(String name) {
        Path gate = work().resolve(name);
        Shell.run("mkfifo", "-m666", gate).ok();
        return gate;
    }

    /** Lets the job at a gate go on, once it has come. */
    public void open(Path gate) {
        Shell.run("sh", "-c", ": >\"$0\"", gate).ok();
    }

    public Shell.Result asRoot(Object... command) {
        return script(List.of("exec"), command);
    }

    public Shell.Result asUser(int uid, Object... command) {
        return script(List.of("user", Integer.toString(uid)), command);
    }

    /** Submits a bash script as {@link #USER}, and gives the job's id. */
    public String submit(String script, String... options) throws IOException {
        return submitAs(USER, script, options);
    }

    public String submitAs(int uid, String script, String... options) throws IOException {
        Path file = Files.createTempFile(files, "job", ".sh");
        Files.writeString(file, "#!/bin/bash\n" + script + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
        List<Object> command = new ArrayList<>(List.of("sbatch", "--parsable", "--output=slurm-%j.out"));
        command.addAll(List.of(options));
        command.add(file);
        return asUser(uid, command.toArray()).ok().out().strip();
    }

    /** Waits until a job, or every task of an array, has left the queue; by then its epilogs have run. */
    public void awaitEnd(String jobId) throws Exception {
        Shell.await("the end of job " + jobId, () -> {
            Thread.sleep(150);
            return asRoot("squeue", "--noheader", "--jobs", jobId).ok().out().isBlank();
        });
    }

    /** Submits a script and waits for its end. */
    public String run(String script, String... options) throws Exception {
        String jobId = submit(script, options);
        awaitEnd(jobId);
        return jobId;
    }

    /** What a job has written to stdout and stderr so far. */
    public String output(String jobId) throws IOException {
        Path file = work().resolve("slurm-" + jobId + ".out");
        return Files.exists(file) ? Files.readString(file) : "";
    }

    @Override
    public void close() {
        Shell.Result down = script(List.of("down"));
        Shell.run("rm", "-rf", files).ok();
        down.ok();
    }

    private Shell.Result script(List<String> verb, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(SCRIPT.toString()));
        command.addAll(verb);
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("LAB", directory.toString());
        builder.environment().put("LAB_GPUS", gpus == 0 ? "" : Integer.toString(gpus));
        return Shell.run(builder, Shell.TIMEOUT);
    }
}
