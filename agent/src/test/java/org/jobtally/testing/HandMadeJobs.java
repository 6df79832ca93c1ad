package org.jobtally.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.CgroupMounts;

/**
 * Jobs in Slurm's v1 layout with no Slurm, beneath this process's own cgroups. Give {@link #root} to an agent as its
 * {@code --cgroup-root}. Closing ends every job and removes every directory.
 */
public final class HandMadeJobs implements AutoCloseable {
    private static final List<String> CONTROLLERS = List.of("memory", "cpuacct");

    private final Path root;
    private final Map<String, Path> tops = new LinkedHashMap<>();
    private final List<Job> jobs = new ArrayList<>();

    /** A running job. */
    public final class Job {
        private final String directory;
        private final Process shell;

        private Job(String directory, Process shell) {
            this.directory = directory;
            this.shell = shell;
        }

        /** Lets the script past one {@code read}. */
        public void sendLine() throws IOException {
            shell.getOutputStream().write('\n');
            shell.getOutputStream().flush();
        }

        /** Closes the script's input, waits for its end and removes the job's cgroups, as Slurm would. */
        public void finish() throws Exception {
            finishLeaving();
        }

        /** As {@link #finish}, but the job's directories in these hierarchies stay. */
        public void finishLeaving(String... hierarchies) throws Exception {
            shell.getOutputStream().close();
            assertThat(shell.waitFor(Shell.TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                    .as("the job ended")
                    .isTrue();
            for (Map.Entry<String, Path> top : tops.entrySet()) {
                if (!List.of(hierarchies).contains(top.getKey())) {
                    remove(top.getValue().resolve(directory));
                }
            }
        }
    }

    /** With the memory and cpuacct hierarchies, and any others that are named. */
    public HandMadeJobs(String... moreControllers) throws IOException {
        Needs.root();
        Needs.programs("setpriv");
        Cgroup own = CgroupMounts.under(CgroupMounts.DEFAULT_ROOT)
                .cgroupOf(ProcessHandle.current().pid());
        Needs.that(own != null && Files.isDirectory(CgroupMounts.DEFAULT_ROOT.resolve("memory")), "cgroup v1");
        root = Files.createTempDirectory("jt-jobs");
        for (String controller :
                Stream.concat(CONTROLLERS.stream(), Stream.of(moreControllers)).toList()) {
            Path top = Files.createDirectory(own.directory(controller).resolve(root.getFileName()));
            tops.put(controller, top);
            if (controller.equals("cpuset")) {
                for (String file : List.of("cpuset.cpus", "cpuset.mems")) {
                    Files.write(top.resolve(file), Files.readAllLines(top.resolveSibling(file)));
                }
                Files.writeString(top.resolve("cgroup.clone_children"), "1");
            }
            Files.createSymbolicLink(root.resolve(controller), top);
        }
    }

    public Path root() {
        return root;
    }

    /** Starts a bash script as a user. Its {@code read} waits for {@link Job#finish}; its output is dropped. */
    public Job start(int jobId, int uid, long requestedBytes, String script, String... setprivOptions)
            throws IOException {
        String directory = "slurm/uid_" + uid + "/job_" + jobId;
        StringBuilder enter = new StringBuilder();
        for (Path top : tops.values()) {
            Path task = Files.createDirectories(top.resolve(directory + "/step_batch/task_0"));
            enter.append("echo $$ >").append(task.resolve("cgroup.procs")).append(" && ");
        }
        for (String limit : List.of("memory.limit_in_bytes", "memory.soft_limit_in_bytes")) {
            Files.writeString(tops.get("memory").resolve(directory).resolve(limit), Long.toString(requestedBytes));
        }
        String become = "exec setpriv --reuid " + uid + " --regid " + uid + " --clear-groups "
                + String.join(" ", setprivOptions) + " bash -c \"$0\"";
        Process shell = new ProcessBuilder("sh", "-c", enter + become, script)
                .directory(Path.of("/").toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        Job job = new Job(directory, shell);
        jobs.add(job);
        return job;
    }

    @Override
    public void close() throws Exception {
        for (Job job : jobs) {
            job.shell.descendants().forEach(ProcessHandle::destroyForcibly);
            job.shell.destroyForcibly().waitFor();
        }
        for (Path top : tops.values()) {
            remove(top);
        }
        Shell.run("rm", "-r", root).ok();
    }

    private static void remove(Path cgroup) throws Exception {
        Shell.await("the removal of " + cgroup, () -> {
            Shell.run("find", cgroup, "-depth", "-type", "d", "-delete");
            return !Files.exists(cgroup);
        });
    }
}
