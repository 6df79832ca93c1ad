package org.jobtally.model.advice;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jobtally.model.CommandUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessExit;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** Tells a job whose main program failed from one in which a helper did. */
public final class FailedPrograms {
    /** A launcher only passes on the failure of a program, where there is one. */
    public static final Comparator<ProcessExit> BY_WEIGHT = Comparator.comparing((ProcessExit exit) -> !exit.launcher())
            .thenComparingDouble(exit -> exit.elapsedSeconds() + exit.cpuSeconds());

    private static final double MAIN_SHARE = 0.25;

    // A job below all three has done no work that would show that it is healthy.
    private static final double WORK_SECONDS = 10;
    private static final double WORK_CPU_SECONDS = 1;
    private static final long WORK_BYTES = 64 * Sizes.MIB;

    private FailedPrograms() {}

    /** The weightiest failure that had a large part of the job's time, CPU time or memory, or left it nothing to do. */
    public static @Nullable ProcessExit main(List<NodeRecord> nodes) {
        double seconds =
                nodes.stream().mapToDouble(NodeRecord::elapsedSeconds).max().orElse(0);
        double cpuSeconds = nodes.stream()
                .mapToDouble(node -> Objects.requireNonNullElse(node.cpu().seconds(), 0.0))
                .max()
                .orElse(0);
        long largestBytes = nodes.stream()
                .flatMap(node -> node.commands().stream())
                .mapToLong(CommandUse::peakRssBytes)
                .max()
                .orElse(0);
        boolean worked = seconds >= WORK_SECONDS || cpuSeconds >= WORK_CPU_SECONDS || largestBytes >= WORK_BYTES;
        return all(nodes).stream()
                // An idle monitor lasts as long as its job, until the script kills it.
                .filter(exit -> (!ProcessExit.isStop(exit.status())
                                && (!worked || exit.elapsedSeconds() >= MAIN_SHARE * seconds))
                        || exit.cpuSeconds() >= Math.max(WORK_CPU_SECONDS, MAIN_SHARE * cpuSeconds)
                        || exit.peakRssBytes() >= Math.max(WORK_BYTES, largestBytes / 2))
                .findFirst()
                .orElse(null);
    }

    /** The weightiest first. */
    static List<ProcessExit> all(List<NodeRecord> nodes) {
        return nodes.stream()
                .flatMap(node -> node.exits().stream())
                .filter(ProcessExit::failed)
                .sorted(BY_WEIGHT.reversed())
                .toList();
    }
}
