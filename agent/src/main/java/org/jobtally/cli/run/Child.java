package org.jobtally.cli.run;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jobtally.netlink.CFunction;
import org.jobtally.netlink.CFunction.Out;
import org.jobtally.server.runs.Ending;
import org.jobtally.support.Sizes;

/**
 * The command's process. It starts as a shell that waits for a line on a pipe, so that it can be put in a cgroup and a
 * job before anything of the command runs, and so that it exits if this process dies first. Released, it becomes the
 * command by exec alone: the job has no process of ours.
 */
final class Child implements AutoCloseable {
    private static final int ANY_CHILD = -1;
    // struct rusage, as longs
    private static final int USAGE_LONGS = 18;
    private static final int USER_TIME = 0;
    private static final int SYSTEM_TIME = 2;
    private static final int MAX_RSS_KIB = 4;

    private final int pid;
    private final int gate;
    private volatile boolean ended;

    private Child(int pid, int gate) {
        this.pid = pid;
        this.gate = gate;
    }

    static Child start(List<RawText> command, Inheritance given, Invoker invoker) throws IOException {
        // A shell drops, adds and reorders variables, and any user can read arguments. So each variable crosses the
        // shell as the value of another, and `env -S` unpacks them.
        List<RawText> packed = new ArrayList<>();
        StringBuilder unpack = new StringBuilder("-i --");
        for (RawText entry : invoker.environment(given.environment())) {
            unpack.append(" ${E").append(packed.size()).append('}');
            packed.add(new RawText("E" + packed.size() + "=" + entry.latin1()));
        }
        int free = 3;
        while (given.descriptors().contains(free)) {
            free++;
        }
        List<RawText> arguments = new ArrayList<>();
        // A plain sh names descriptors up to 9 only.
        String shell = free <= 9 ? "/bin/sh" : Spawn.systemProgram("bash");
        String script = "read -r _ <&" + free + " && exec \"$@\" " + free + "<&-";
        Stream.of(shell, "-c", script, "jobtally", Spawn.systemProgram("env"), "-S", unpack.toString())
                .forEach(word -> arguments.add(RawText.of(word)));
        arguments.addAll(invoker.commandPrefix());
        if (command.get(0).latin1().contains("=")) {
            // env would take this name for a variable.
            arguments.addAll(List.of(RawText.of(Spawn.systemProgram("nice")), RawText.of("-n0"), RawText.of("--")));
        }
        arguments.addAll(command);

        Map<Integer, Integer> descriptors = new HashMap<>();
        given.descriptors().forEach(fd -> descriptors.put(fd, fd));
        int[] gate = Posix.pipe();
        descriptors.put(free, gate[0]);
        try {
            return new Child(Spawn.start(arguments, packed, descriptors, false), gate[1]);
        } finally {
            Posix.CLOSE.call(gate[0]);
        }
    }

    int pid() {
        return pid;
    }

    void release() {
        Posix.WRITE.call(gate, new byte[] {'\n'}, 1);
    }

    void signal(int signal) {
        if (!ended) {
            Posix.KILL.call(pid, signal);
        }
    }

    boolean ended() {
        return ended;
    }

    /** Waits for the command, and on the way for any orphans of it that this process has adopted. */
    Ending awaitEnd(IntPredicate notOfTheJob) throws IOException {
        int[] status = new int[1];
        long[] usage = new long[USAGE_LONGS];
        long cpuNanos = 0;
        long largestRssBytes = 0;
        while (!ended) {
            int found = Posix.WAIT4.call(ANY_CHILD, new Out(status), 0, new Out(usage));
            if (found < 0) {
                if (CFunction.errno() == Posix.EINTR) {
                    continue;
                }
                throw Posix.failure("cannot wait for the command");
            }
            ended = found == pid;
            if (notOfTheJob.test(found)) {
                continue;
            }
            cpuNanos += nanos(usage, USER_TIME) + nanos(usage, SYSTEM_TIME);
            largestRssBytes = Math.max(largestRssBytes, usage[MAX_RSS_KIB] * Sizes.KIB);
        }
        return new Ending(status[0], cpuNanos, largestRssBytes);
    }

    /** Ends a process that was never released. */
    @Override
    public void close() {
        Posix.CLOSE.call(gate);
    }

    private static long nanos(long[] usage, int timeval) {
        return TimeUnit.SECONDS.toNanos(usage[timeval]) + TimeUnit.MICROSECONDS.toNanos(usage[timeval + 1]);
    }
}
