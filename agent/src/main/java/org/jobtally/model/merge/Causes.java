package org.jobtally.model.merge;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.ProcessExit;
import org.jobtally.model.advice.FailedPrograms;
import org.jspecify.annotations.Nullable;

/** Finds the program to name when a job went wrong. */
final class Causes {
    private static final int MAX_FAILURES = 16;

    /** A failure passes up through launchers and shells within this time, and a signal reaches all processes. */
    private static final double TOGETHER_SECONDS = 2;

    /** Slurm's wait between SIGTERM and SIGKILL, and the epilogs, can follow a job's last program. */
    private static final double ENDING_SECONDS = 60;

    private Causes() {}

    /** Of all the records, on the clock of the first. */
    static List<ProcessExit> exits(List<NodeRecord> records) {
        Instant start = Merge.startOf(records);
        return records.stream()
                .flatMap(record ->
                        record.exits().stream().map(exit -> exit.later(Merge.secondsBetween(start, record.start()))))
                .toList();
    }

    /** The weightiest first. Launchers are left out where they may only have passed on another's end. */
    static List<ProcessExit> failures(List<NodeRecord> nodes) {
        List<ProcessExit> failed =
                exits(nodes).stream().filter(ProcessExit::failed).toList();
        boolean passedOn = nodes.stream().anyMatch(NodeRecord::hadMemoryKill)
                || !failed.stream().allMatch(ProcessExit::launcher);
        return failed.stream()
                .filter(exit -> !(passedOn && exit.launcher()))
                .sorted(FailedPrograms.BY_WEIGHT.reversed())
                .limit(MAX_FAILURES)
                .toList();
    }

    /** The one that was killed for memory, ran when the job was stopped, or failed; null if there is none. */
    static @Nullable ProcessExit program(List<NodeRecord> nodes, Lifetime lifetime) {
        List<ProcessExit> exits = exits(nodes);
        Outcome outcome = lifetime.outcome();
        int status = Objects.requireNonNullElse(lifetime.exitCode(), 0);
        if (outcome == Outcome.OUT_OF_MEMORY || nodes.stream().anyMatch(NodeRecord::hadMemoryKill)) {
            return exits.stream()
                    .filter(exit -> Objects.equals(exit.signal(), ProcessExit.SIGKILL))
                    .max(Comparator.comparingLong(ProcessExit::peakRssBytes))
                    .orElse(null);
        }
        if (outcome == null || outcome == Outcome.COMPLETED) {
            return lifetime.end() == null ? null : FailedPrograms.main(nodes);
        }
        if (outcome == Outcome.TIMEOUT
                || outcome == Outcome.CANCELLED
                || (outcome == Outcome.KILLED && (status == 0 || ProcessExit.isStop(status)))) {
            List<ProcessExit> stopped = exits.stream()
                    .filter(exit -> !exit.launcher() && (exit.status() == 0 || ProcessExit.isStop(exit.status())))
                    .toList();
            return last(stopped, lifetime)
                    .max(Comparator.comparingDouble(ProcessExit::cpuSeconds))
                    .orElse(null);
        }
        List<ProcessExit> ended =
                exits.stream().filter(exit -> exit.status() != 0).toList();
        return Stream.concat(
                        last(ended, lifetime).filter(exit -> exit.failed() || exit.status() == status),
                        Stream.ofNullable(FailedPrograms.main(nodes)))
                .max(Comparator.comparing((ProcessExit exit) -> !exit.launcher())
                        .thenComparing(exit -> exit.status() == status)
                        .thenComparing(ProcessExit::failed)
                        // The innermost launcher ends first.
                        .thenComparingDouble(exit -> exit.launcher() ? -exit.endSeconds() : exit.endSeconds()))
                .orElse(null);
    }

    private static Stream<ProcessExit> last(List<ProcessExit> exits, Lifetime lifetime) {
        double endSeconds = exits.stream()
                .mapToDouble(ProcessExit::endSeconds)
                .reduce(lifetime.elapsedSeconds() - ENDING_SECONDS, Math::max);
        return exits.stream().filter(exit -> exit.endSeconds() >= endSeconds - TOGETHER_SECONDS);
    }
}
