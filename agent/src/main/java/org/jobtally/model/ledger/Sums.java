package org.jobtally.model.ledger;

import java.util.Objects;
import org.jobtally.model.Activity;
import org.jobtally.model.Figure;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.Usage;

/** Running totals over some processes: those of a command, a script or a step. */
final class Sums {
    record Saved(
            String name,
            long processes,
            long failed,
            long cpuNanos,
            long peakRssBytes,
            double peakRssSumBytes,
            Activity activity) {}

    long processes;
    long running;
    long failed;
    long cpuNanos;
    long peakRssBytes;
    double peakRssSumBytes;

    private boolean hasActivity;
    private long readBytes;
    private long writeBytes;
    private long majorFaults;
    private long minorFaults;
    private long contextSwitches;

    void add(ProcessFigures process) {
        processes++;
        running += process.alive ? 1 : 0;
        failed += Exits.isFailure(process) ? 1 : 0;
        cpuNanos += process.cpuNanos();
        peakRssBytes = Math.max(peakRssBytes, process.peakRssBytes);
        peakRssSumBytes += (double) process.ownRssBytes();
        if (process.hasActivity) {
            hasActivity = true;
            readBytes += process.readBytes;
            writeBytes += process.writeBytes;
            majorFaults += process.majorFaults;
            minorFaults += process.minorFaults;
            contextSwitches += process.contextSwitches;
        }
    }

    /** For totals in which a process counts once, however many programs it ran. */
    void addOnce(ProcessFigures process) {
        add(process);
        processes -= process.replaced ? 1 : 0;
    }

    /** Only what a step shows. */
    void addStep(Sums other) {
        processes += other.processes;
        cpuNanos += other.cpuNanos;
        peakRssBytes = Math.max(peakRssBytes, other.peakRssBytes);
    }

    Usage usage() {
        return activity()
                .usage()
                .with(Figure.PROCESSES, processes)
                .with(Figure.RUNNING, running)
                .with(Figure.FAILED, failed)
                .with(Figure.CPU_SECONDS, cpuNanos / 1e9)
                .with(Figure.PEAK_RSS_BYTES, peakRssBytes)
                .with(Figure.MEAN_PEAK_RSS_BYTES, Math.round(peakRssSumBytes / (double) processes));
    }

    Activity activity() {
        return hasActivity
                ? new Activity(readBytes, writeBytes, majorFaults, minorFaults, contextSwitches)
                : Activity.UNKNOWN;
    }

    Saved save(String name) {
        return new Saved(name, processes, failed, cpuNanos, peakRssBytes, peakRssSumBytes, activity());
    }

    /** Running processes are only ever added to a copy, so neither a copy nor a saved form needs their count. */
    Sums copy() {
        return restore(save(""));
    }

    static Sums restore(Saved saved) {
        Sums sums = new Sums();
        sums.processes = saved.processes();
        sums.failed = saved.failed();
        sums.cpuNanos = saved.cpuNanos();
        sums.peakRssBytes = saved.peakRssBytes();
        sums.peakRssSumBytes = saved.peakRssSumBytes();
        Activity activity = saved.activity();
        sums.hasActivity = activity.readBytes() != null;
        sums.readBytes = Objects.requireNonNullElse(activity.readBytes(), 0L);
        sums.writeBytes = Objects.requireNonNullElse(activity.writeBytes(), 0L);
        sums.majorFaults = Objects.requireNonNullElse(activity.majorFaults(), 0L);
        sums.minorFaults = Objects.requireNonNullElse(activity.minorFaults(), 0L);
        sums.contextSwitches = Objects.requireNonNullElse(activity.contextSwitches(), 0L);
        return sums;
    }
}
