package org.jobtally.sensor.gpu;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which of the processes that the driver lists are one job's. On the loop. */
final class GpuClients {
    /** A process that the job does not know may be just starting, or may have ended since the reading. */
    private static final long UNDECIDED_NANOS = 3_000_000_000L;

    private static final Pattern DEVICE_FILE = Pattern.compile("/dev/(?:nvidia|dri/renderD)(\\d{1,4})");
    /** Of a process's descriptors. A runtime opens its GPUs early. */
    private static final int MAX_DESCRIPTORS = 1024;

    private final Map<Integer, String> commands = new HashMap<>();
    private final Map<Integer, Long> undecidedSinceNanos = new HashMap<>();
    private final Set<Integer> foreign = new HashSet<>();

    /** Takes the pids of a reading, and says whether the job must be asked about any. */
    boolean listed(Set<Integer> pids, long nowNanos) {
        commands.keySet().retainAll(pids);
        undecidedSinceNanos.keySet().retainAll(pids);
        foreign.retainAll(pids);
        for (Integer pid : pids) {
            if (!commands.containsKey(pid) && !foreign.contains(pid)) {
                undecidedSinceNanos.putIfAbsent(pid, nowNanos);
            }
        }
        return !undecidedSinceNanos.isEmpty();
    }

    /** Takes the commands of the job's running processes, and gives the pids that have turned out to be its own. */
    List<Integer> decide(Map<Integer, String> running, long nowNanos) {
        List<Integer> own = new ArrayList<>();
        Map.copyOf(undecidedSinceNanos).forEach((pid, sinceNanos) -> {
            String command = running.get(pid);
            if (command != null) {
                commands.put(pid, command);
                own.add(pid);
            } else if (nowNanos - sinceNanos >= UNDECIDED_NANOS) {
                foreign.add(pid);
            }
        });
        undecidedSinceNanos.keySet().removeIf(pid -> commands.containsKey(pid) || foreign.contains(pid));
        return own;
    }

    /** Null unless the process is the job's. */
    @Nullable
    String commandOf(int pid) {
        return commands.get(pid);
    }

    boolean isForeign(int pid) {
        return foreign.contains(pid);
    }

    /** The minor numbers of the GPUs that these processes have open. It can hang. */
    static Set<Integer> openMinors(Path proc, List<Integer> pids) {
        Set<Integer> minors = new HashSet<>();
        for (Integer pid : pids) {
            try (Stream<Path> descriptors = Files.list(proc.resolve(pid + "/fd"))) {
                descriptors
                        .limit(MAX_DESCRIPTORS)
                        .map(GpuClients::target)
                        .map(DEVICE_FILE::matcher)
                        .filter(Matcher::matches)
                        .forEach(file -> minors.add(Integer.valueOf(file.group(1))));
            } catch (IOException | UncheckedIOException ended) {
                // It has none open any more.
            }
        }
        return minors;
    }

    private static String target(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString();
        } catch (IOException closed) {
            return "";
        }
    }
}
