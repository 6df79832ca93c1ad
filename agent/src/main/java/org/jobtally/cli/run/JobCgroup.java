package org.jobtally.cli.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The cgroup that a run's command gets to itself, for its counters. It limits nothing, and is removed afterwards. */
final class JobCgroup implements AutoCloseable {
    private static final String PREFIX = "jobtally-run-";
    private static final Pattern OWN_NAME = Pattern.compile(PREFIX + "(\\d{1,9})-(\\d+)");
    /** Processes that outlive the command may fork while they are moved out, and dying ones take a moment to go. */
    private static final int REMOVAL_TRIES = 100;

    private static final long REMOVAL_PAUSE_MILLIS = 10;

    private final Cgroup origin;
    private final Cgroup cgroup;

    private JobCgroup(Cgroup origin, Cgroup cgroup) {
        this.origin = origin;
        this.cgroup = cgroup;
    }

    /** Makes the cgroup and moves the process in. Null if that is not possible here, as for most users but root. */
    static @Nullable JobCgroup around(int pid) {
        CgroupMounts mounts = CgroupMounts.under(CgroupMounts.DEFAULT_ROOT);
        Cgroup origin = mounts.cgroupOf(pid);
        if (origin == null) {
            return null;
        }
        String name = PREFIX + ProcessHandle.current().pid() + "-" + pidNamespace();
        if (origin.isV2()) {
            Path own = origin.directories().get(0);
            Path parent =
                    UnifiedPlacement.parentFor(own, mounts.root().directories().get(0));
            for (Path candidate : new LinkedHashSet<>(List.of(parent, own))) {
                Path directory = candidate.resolve(name);
                if (enter(directory, own, pid)) {
                    return new JobCgroup(origin, Cgroup.v2(directory));
                }
            }
            return null;
        }
        Map<String, Path> entered = new HashMap<>();
        for (String controller : List.of("memory", "cpuacct")) {
            Path own = origin.directory(controller);
            if (own != null && (entered.containsValue(own.resolve(name)) || enter(own.resolve(name), own, pid))) {
                entered.put(controller, own.resolve(name));
            }
        }
        return entered.isEmpty() ? null : new JobCgroup(origin, Cgroup.v1(entered));
    }

    Cgroup cgroup() {
        return cgroup;
    }

    /** Processes that are still alive go back to where the command would have run without us. */
    @Override
    public void close() {
        for (String controller : List.of("memory", "cpuacct")) {
            Path directory = cgroup.directory(controller);
            Path home = origin.directory(controller);
            if (directory != null && home != null) {
                remove(directory, home);
            }
        }
    }

    private static boolean enter(Path directory, Path own, int pid) {
        removeAbandoned(directory);
        try {
            Files.createDirectory(directory);
        } catch (IOException refused) {
            return false;
        }
        try {
            if (!directory.startsWith(own)) {
                UnifiedPlacement.carryLimits(own, directory);
            }
            move(pid, directory);
            return true;
        } catch (IOException refused) {
            remove(directory, own);
            return false;
        }
    }

    /** Clears up after runs that were killed. A cgroup that still has processes refuses. */
    private static void removeAbandoned(Path ours) {
        Path parent = Objects.requireNonNull(ours.getParent());
        for (String name : Cgroup.v2(parent).children()) {
            Matcher owner = OWN_NAME.matcher(name);
            if (owner.matches()
                    && owner.group(2).equals(pidNamespace())
                    && (ours.endsWith(name) || !Files.exists(Path.of("/proc", owner.group(1))))) {
                var unused = parent.resolve(name).toFile().delete();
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

    private static void remove(Path directory, Path home) {
        for (int tries = 1; Files.exists(directory); tries++) {
            try {
                removeTree(directory, home);
            } catch (IOException e) {
                if (tries == REMOVAL_TRIES) {
                    Log.warn("cannot remove the job's cgroup: " + e.getMessage());
                    return;
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(REMOVAL_PAUSE_MILLIS));
            }
        }
    }

    private static void removeTree(Path directory, Path home) throws IOException {
        Cgroup here = Cgroup.v2(directory);
        for (String child : here.children()) {
            removeTree(directory.resolve(child), home);
        }
        for (int pid : here.ownPids()) {
            try {
                move(pid, home);
            } catch (IOException gone) {
                // If it is not gone, the removal below fails and says so.
            }
        }
        Files.deleteIfExists(directory);
    }

    private static void move(int pid, Path cgroup) throws IOException {
        Files.writeString(cgroup.resolve("cgroup.procs"), Integer.toString(pid), StandardOpenOption.WRITE);
    }
}
