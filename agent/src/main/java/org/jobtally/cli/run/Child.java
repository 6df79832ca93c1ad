package org.jobtally.cli.run;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jobtally.support.Sizes;

/**
 * The command's process. It starts as a shell that stops itself, so that it can be put in a cgroup and a job before
 * anything of the command runs. Released, it becomes the command by exec alone: the job has no process of ours.
 */
final class Child implements AutoCloseable {
    private static final int ANY_CHILD = -1;
    private static final int ALSO_STOPPED = 2;
    private static final int STOPPED_STATUS = 0x7f;
    // struct rusage, as longs
    private static final int USAGE_LONGS = 18;
    private static final int USER_TIME = 0;
    private static final int SYSTEM_TIME = 2;
    private static final int MAX_RSS_KIB = 4;

    private final int pid;
    private boolean released;
    private volatile boolean ended;

    private Child(int pid) {
        this.pid = pid;
    }

    static Child startStopped(List<RawText> command, Inheritance given, Invoker invoker) throws IOException {
        // A shell drops, adds and reorders variables, and any user can read arguments. So each variable crosses the
        // shell as the value of another, and `env -S` unpacks them.
        List<RawText> packed = new ArrayList<>();
        StringBuilder unpack = new StringBuilder("-i --");
        for (RawText entry : invoker.environment(given.environment())) {
            unpack.append(" ${E").append(packed.size()).append('}');
            packed.add(new RawText("E" + packed.size() + "=" + entry.latin1()));
        }
        List<RawText> arguments = new ArrayList<>();
        for (String word : List.of(
                "/bin/sh",
                "-c",
                "kill -s STOP $$; exec \"$@\"",
                "jobtally",
                Spawn.systemProgram("env"),
                "-S",
                unpack.toString())) {
            arguments.add(RawText.of(word));
        }
        arguments.addAll(invoker.commandPrefix());
        if (command.get(0).latin1().contains("=")) {
            // env would take this name for a variable.
            arguments.addAll(List.of(RawText.of(Spawn.systemProgram("nice")), RawText.of("-n0"), RawText.of("--")));
        }
        arguments.addAll(command);

        Map<Integer, Integer> descriptors = new HashMap<>();
        given.descriptors().forEach(fd -> descriptors.put(fd, fd));
        Child child = new Child(Spawn.start(arguments, packed, descriptors, false));
        int[] status = new int[1];
        waitFor(child.pid, ALSO_STOPPED, status, new long[USAGE_LONGS]);
        if ((status[0] & 0xff) != STOPPED_STATUS) {
            throw new IOException("the command was ended before it began");
        }
        return child;
    }

    int pid() {
        return pid;
    }

    void release() {
        released = true;
        signal(Posix.SIGCONT);
    }

    void signal(int signal) {
        if (!ended) {
            Posix.C.kill(pid, signal);
        }
    }

    boolean ended() {
        return ended;
    }

    /** Waits for the command, and on the way for any orphans of it that this process has adopted. */
    Ending awaitEnd() throws IOException {
        int[] status = new int[1];
        long[] usage = new long[USAGE_LONGS];
        long cpuNanos = 0;
        long largestRssBytes = 0;
        while (!ended) {
            ended = waitFor(ANY_CHILD, 0, status, usage) == pid;
            cpuNanos += nanos(usage, USER_TIME) + nanos(usage, SYSTEM_TIME);
            largestRssBytes = Math.max(largestRssBytes, usage[MAX_RSS_KIB] * Sizes.KIB);
        }
        return new Ending(status[0], cpuNanos, largestRssBytes);
    }

    /** Ends a process that was never released. */
    @Override
    public void close() {
        if (!released) {
            signal(Posix.SIGKILL);
        }
    }

    private static long nanos(long[] usage, int timeval) {
        return TimeUnit.SECONDS.toNanos(usage[timeval]) + TimeUnit.MICROSECONDS.toNanos(usage[timeval + 1]);
    }

    private static int waitFor(int pid, int options, int[] status, long[] usage) throws IOException {
        while (true) {
            int found = Posix.C.wait4(pid, status, options, usage);
            if (found > 0) {
                return found;
            }
            if (Posix.errno() != Posix.EINTR) {
                throw Posix.failure("cannot wait for the command");
            }
        }
    }
}
