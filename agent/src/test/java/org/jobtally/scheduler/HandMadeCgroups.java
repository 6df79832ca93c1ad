package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.testing.Needs;
import org.jobtally.testing.Shell;

/** A cgroup v1 root beneath the test's own cgroups, in which the test plays the scheduler. */
final class HandMadeCgroups implements AutoCloseable {
    private final Path root;
    private final List<Path> tops = new ArrayList<>();
    private final List<Process> processes = new ArrayList<>();

    HandMadeCgroups(Path root) throws IOException {
        Needs.root();
        CgroupMounts mounts = CgroupMounts.under(CgroupMounts.DEFAULT_ROOT);
        Needs.that(mounts.v1Hierarchies().keySet().containsAll(List.of("memory", "cpuacct")), "cgroup v1");
        long self = ProcessHandle.current().pid();
        Cgroup own = Objects.requireNonNull(mounts.cgroupOf(self));
        this.root = Files.createDirectory(root);
        for (String controller : List.of("memory", "cpuacct")) {
            Path top = Objects.requireNonNull(own.directory(controller)).resolve("jobtally-test-" + self);
            tops.add(Files.createDirectory(top));
            Files.createSymbolicLink(root.resolve(controller), top);
        }
    }

    Path root() {
        return root;
    }

    Path memory(String path) {
        return tops.get(0).resolve(path);
    }

    void make(String path) throws IOException {
        for (Path top : tops) {
            Files.createDirectories(top.resolve(path));
        }
    }

    /** Starts a bash script in a new cgroup. Its {@code read} waits for {@link #finish}. */
    Process start(String path, long uid, String script, String... environment) throws IOException {
        return startAs("bash", path, uid, script, environment);
    }

    Process startStepDaemon(String path, String script) throws IOException {
        return startAs(StepProcesses.STEP_DAEMON, path, 0, script);
    }

    private Process startAs(String name, String path, long uid, String script, String... environment)
            throws IOException {
        make(path);
        List<String> command = new ArrayList<>(List.of("env"));
        command.addAll(List.of(environment));
        command.addAll(List.of("setpriv", "--reuid=" + uid, "--regid=" + uid, "--clear-groups", "bash", "-c"));
        command.add("printf " + name + " >/proc/$$/comm; echo; read -r; " + script);
        Process process = new ProcessBuilder(command).start();
        processes.add(process);
        assertThat(process.getInputStream().read()).isEqualTo('\n');
        move(process, path);
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
        return process;
    }

    void move(Process process, String path) throws IOException {
        for (Path top : tops) {
            Files.writeString(top.resolve(path).resolve("cgroup.procs"), Long.toString(process.pid()));
        }
    }

    static void finish(Process process) throws Exception {
        process.getOutputStream().close();
        assertThat(process.waitFor(1, TimeUnit.MINUTES)).isTrue();
    }

    /** Removes a cgroup and all beneath it. */
    void remove(String path) {
        for (Path top : tops) {
            Shell.run("find", top.resolve(path), "-depth", "-type", "d", "-exec", "rmdir", "{}", "+")
                    .ok();
        }
    }

    @Override
    public void close() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
        remove("");
    }
}
