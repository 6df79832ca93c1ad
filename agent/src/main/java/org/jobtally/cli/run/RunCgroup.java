package org.jobtally.cli.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.kernel.cgroup.KernelFile;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * The cgroup that a run's command gets to itself, for its counters. It is always beneath the caller's, so the command
 * stays in the caller's systemd unit or scheduler's job, under every limit. It is removed afterwards.
 *
 * <p>On v2 a cgroup that has processes cannot give its children the memory controller. So the processes of a systemd
 * scope, such as a login session, wait in a child of it while any run lasts. Those of a service never do, since systemd
 * could then not start its {@code ExecStop}; there the job's cgroup has no memory figures.
 */
final class RunCgroup implements AutoCloseable {
    private static final String PREFIX = "jobtally-run-";
    private static final Pattern OWN_NAME = Pattern.compile(PREFIX + "(\\d{1,9})-(\\d+)");
    private static final String CALLERS = "jobtally-callers";
    private static final String COMMAND = "command";
    private static final String CONTROL = "cgroup.subtree_control";
    /** Scopes whose processes another program manages. */
    private static final Pattern MANAGED = Pattern.compile(
            ".*(slurm|condor|kubepods|/(init\\.|job[_.]|pbs|ocs\\d|lsf|docker|libpod|cri|lxc|machine)).*");
    /** Processes may fork while they are moved, dying ones take a moment to go, and other runs come and go. */
    private static final int TRIES = 100;

    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Cgroup cgroup;

    private RunCgroup(Cgroup cgroup) {
        this.cgroup = cgroup;
    }

    /** Makes the cgroup and moves the process in. Null if that is not possible here, as for most users but root. */
    static @Nullable RunCgroup around(int pid) {
        Cgroup origin = CgroupMounts.under(CgroupMounts.DEFAULT_ROOT).cgroupOf(pid);
        if (origin == null) {
            return null;
        }
        String name = PREFIX + ProcessHandle.current().pid() + "-" + pidNamespace();
        if (origin.isV2()) {
            Path own = origin.directories().get(0);
            Path job = own.endsWith(CALLERS) ? own.resolveSibling(name) : own.resolve(name);
            if (!enter(job, job.resolve(COMMAND), pid)) {
                return null;
            }
            enableMemory(job);
            return new RunCgroup(Cgroup.v2(job));
        }
        Map<String, Path> entered = new HashMap<>();
        for (String controller : List.of("memory", "cpuacct")) {
            Path own = origin.directory(controller);
            Path job = own == null ? null : own.resolve(name);
            if (job != null && (entered.containsValue(job) || enter(job, job, pid))) {
                entered.put(controller, job);
            }
        }
        return entered.isEmpty() ? null : new RunCgroup(Cgroup.v1(entered));
    }

    static boolean callersMayMove(Path cgroup) {
        return cgroup.toString().endsWith(".scope")
                && !MANAGED.matcher(cgroup.toString()).matches();
    }

    Cgroup cgroup() {
        return cgroup;
    }

    /** Processes that are still alive go back to where the command would have run without us. */
    @Override
    public void close() {
        for (Path job : cgroup.directories()) {
            Path parent = parent(job);
            Path callers = parent.resolve(CALLERS);
            for (int tries = 1; !remove(job, Files.exists(callers) ? callers : parent); tries++) {
                if (tries == TRIES) {
                    Log.warn("cannot remove the job's cgroup " + job);
                    return;
                }
                LockSupport.parkNanos(PAUSE_NANOS);
            }
            // The kernel refuses this write while another run's cgroup passes the controller on, so the last restores.
            for (int tries = 0; tries < TRIES && Files.exists(callers) && write(parent, CONTROL, "-memory"); tries++) {
                remove(callers, parent);
            }
        }
    }

    private static boolean enter(Path job, Path leaf, int pid) {
        removeAbandoned(job);
        boolean entered = leaf.toFile().mkdirs() && move(pid, leaf);
        if (!entered) {
            remove(job, parent(job));
        }
        return entered;
    }

    private static void enableMemory(Path job) {
        Path parent = parent(job);
        boolean mayMove = callersMayMove(parent)
                && KernelFile.read(parent, "cgroup.controllers").text().contains("memory");
        for (int tries = 0; tries < TRIES; tries++) {
            if ((write(parent, CONTROL, "+memory") && write(job, CONTROL, "+memory")) || !mayMove) {
                return;
            }
            var unused = parent.resolve(CALLERS).toFile().mkdir();
            moveAll(parent, parent.resolve(CALLERS));
        }
    }

    /** Clears up after runs that were killed. A cgroup that still has processes refuses. */
    private static void removeAbandoned(Path ours) {
        for (String name : Cgroup.v2(parent(ours)).children()) {
            Matcher owner = OWN_NAME.matcher(name);
            if (owner.matches()
                    && owner.group(2).equals(pidNamespace())
                    && (ours.endsWith(name) || !Files.exists(Path.of("/proc", owner.group(1))))) {
                remove(ours.resolveSibling(name), null);
            }
        }
    }

    /** Pids repeat between containers that share a cgroup. */
    private static String pidNamespace() {
        try {
            return String.valueOf(Files.getAttribute(Path.of("/proc/self/ns/pid"), "unix:ino"));
        } catch (IOException noNamespaces) {
            return "0";
        }
    }

    /** Whether the cgroup is gone. Its processes move to {@code home}, if there is one. */
    private static boolean remove(Path cgroup, @Nullable Path home) {
        for (String child : Cgroup.v2(cgroup).children()) {
            remove(cgroup.resolve(child), home);
        }
        if (home != null) {
            moveAll(cgroup, home);
        }
        return cgroup.toFile().delete() || !Files.exists(cgroup);
    }

    private static void moveAll(Path from, Path to) {
        for (int pid : Cgroup.v2(from).ownPids()) {
            move(pid, to);
        }
    }

    private static boolean move(int pid, Path cgroup) {
        return write(cgroup, "cgroup.procs", Integer.toString(pid));
    }

    private static boolean write(Path cgroup, String file, String text) {
        try {
            Files.writeString(cgroup.resolve(file), text, StandardOpenOption.WRITE);
            return true;
        } catch (IOException refused) {
            return false;
        }
    }

    private static Path parent(Path cgroup) {
        return Objects.requireNonNull(cgroup.getParent());
    }
}
