package org.jobtally.model;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One command's processes in one job on one node.
 *
 * @param peaks how many processes peaked in each power-of-two band; empty bands are left out
 */
public record CommandUse(String command, Usage usage, List<Script> scripts, List<PeakBand> peaks) {
    /** The command that stands for all those past a bound. */
    public static final String OTHER = "other";

    public static final Comparator<CommandUse> BY_WASTE = Comparator.comparingDouble(
                    (CommandUse use) -> -Objects.requireNonNullElse(use.wastedByteSeconds(), 0.0))
            .thenComparingDouble(use -> -use.cpuSeconds())
            .thenComparing(CommandUse::command);

    /** The processes that ran one script, module or subcommand. */
    public record Script(String script, long processes, double cpuSeconds, long peakRssBytes) {}

    public record PeakBand(long upToBytes, long processes) {}

    public CommandUse {
        usage = usage.on(UsageLevel.COMMAND);
    }

    /** With its mean waste, which follows from the other figures. */
    public static Usage withWastedBytes(Usage usage) {
        Double wasted = usage.get(Figure.WASTED_BYTE_SECONDS);
        double seconds = usage.require(Figure.ACTIVE_SECONDS);
        return usage.with(
                Figure.WASTED_BYTES,
                wasted == null ? null : Long.valueOf(seconds > 0 ? Math.round(wasted / seconds) : 0));
    }

    public CommandUse withUsage(Usage changed) {
        return new CommandUse(command, changed, scripts, peaks);
    }

    /** The script or subcommand that took more than half of its CPU time, or that all its processes ran. */
    public @Nullable String script() {
        return scripts.stream()
                .filter(script -> script.processes() == processes() || 2 * script.cpuSeconds() > cpuSeconds())
                .map(Script::script)
                .findFirst()
                .orElse(null);
    }

    public long processes() {
        return usage.require(Figure.PROCESSES);
    }

    public long running() {
        return usage.require(Figure.RUNNING);
    }

    public long failed() {
        return usage.require(Figure.FAILED);
    }

    public boolean launcher() {
        return usage.require(Figure.LAUNCHER);
    }

    public double cpuSeconds() {
        return usage.require(Figure.CPU_SECONDS);
    }

    public double activeSeconds() {
        return usage.require(Figure.ACTIVE_SECONDS);
    }

    public long peakRssBytes() {
        return usage.require(Figure.PEAK_RSS_BYTES);
    }

    public long meanPeakRssBytes() {
        return usage.require(Figure.MEAN_PEAK_RSS_BYTES);
    }

    public @Nullable Long wastedBytes() {
        return usage.get(Figure.WASTED_BYTES);
    }

    public @Nullable Double wastedByteSeconds() {
        return usage.get(Figure.WASTED_BYTE_SECONDS);
    }
}
