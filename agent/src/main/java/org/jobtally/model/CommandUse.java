package org.jobtally.model;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One command's processes in one job on one node.
 *
 * @param processes exited and running
 * @param running those of them still alive
 * @param launcher a shell or launcher, charged with waste only while nothing else runs
 * @param activeSeconds the time in which any of its processes ran
 * @param peakRssBytes the largest single process
 * @param peaks how many processes peaked in each power-of-two band; empty bands are left out
 */
public record CommandUse(
        String command,
        long processes,
        long running,
        long failed,
        boolean launcher,
        double cpuSeconds,
        double activeSeconds,
        long peakRssBytes,
        long meanPeakRssBytes,
        @Nullable Long wastedBytes,
        @Nullable Double wastedByteSeconds,
        Activity activity,
        List<Script> scripts,
        List<PeakBand> peaks) {

    /** The command that stands for all those past a bound. */
    public static final String OTHER = "other";

    public static final Comparator<CommandUse> BY_WASTE = Comparator.comparingDouble(
                    (CommandUse use) -> -Objects.requireNonNullElse(use.wastedByteSeconds(), 0.0))
            .thenComparingDouble(use -> -use.cpuSeconds())
            .thenComparing(CommandUse::command);

    /** The processes of an interpreter that ran one script or module. */
    public record Script(String script, long processes, double cpuSeconds, long peakRssBytes) {}

    public record PeakBand(long upToBytes, long processes) {}
}
