package org.jobtally.sensor.gpu;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.GpuUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/** A job's GPU figures at one moment. They are taken on the loop, and put into its record elsewhere. */
public final class GpuFigures {
    /** A command that only sleeps still takes the idle time in which it ran alone. */
    private static final double LEAST_CPUS = 1e-3;

    private final int allocated;
    private final List<GpuUse> gpus;
    private final double untilSeconds;
    private final BusySeries series = new BusySeries();
    private final Map<String, Usage> commands = new HashMap<>();
    private final Map<String, Double> holdingSeconds = new HashMap<>();
    private final Set<String> busyUnknown = new HashSet<>();
    private double unheldSeconds;

    GpuFigures(
            int allocated,
            List<GpuUse> gpus,
            List<GpuTally> tallies,
            @Nullable NodeRecord earlier,
            double untilSeconds) {
        this.allocated = allocated;
        this.gpus = List.copyOf(gpus);
        this.untilSeconds = untilSeconds;
        if (earlier != null && !tallies.isEmpty()) {
            addEarlier(earlier);
        }
        for (GpuTally tally : tallies) {
            series.add(tally.series, tally.untilSeconds);
            unheldSeconds += tally.unheldSeconds;
            tally.commands.forEach((command, part) -> {
                add(command, figures(part.busySeconds, part.idleSeconds, part.peakBytes));
                holdingSeconds.merge(command, part.holdingSeconds, Math::max);
                if (part.busyUnknown) {
                    busyUnknown.add(command);
                }
            });
        }
    }

    /** Call it once. */
    public NodeRecord addTo(NodeRecord record) {
        if (gpus.isEmpty()) {
            return record;
        }
        Usage total = Usage.acrossNodes(gpus.stream().map(GpuUse::usage).toList());
        if (gpus.size() < allocated) {
            total = figures(null, null, total.get(Figure.GPU_PEAK_MEMORY_BYTES));
        }
        total = total.with(Figure.GPUS_ALLOCATED, allocated == 0 ? null : Integer.valueOf(allocated));
        Timeline timeline = record.timeline();
        return record.withUsage(withoutGpus(record.usage()).with(total))
                .withGpus(gpus)
                .withCommands(withGpus(record.commands(), total))
                .withTimeline(
                        timeline == null || total.get(Figure.GPU_BUSY_SECONDS) == null
                                ? timeline
                                : timeline.withBusyGpus(series.means(timeline, untilSeconds)));
    }

    private List<CommandUse> withGpus(List<CommandUse> uses, Usage total) {
        // The ledger keeps only so many commands apart.
        Set<String> names = uses.stream().map(CommandUse::command).collect(Collectors.toSet());
        Map.copyOf(commands).forEach((command, usage) -> {
            if (!names.contains(command)) {
                add(CommandUse.OTHER, usage);
            }
        });
        chargeUnheld(uses, false);
        chargeUnheld(uses, true);
        return uses.stream()
                .map(use -> {
                    Usage own = commands.getOrDefault(use.command(), Usage.UNKNOWN);
                    boolean busyKnown =
                            total.get(Figure.GPU_BUSY_SECONDS) != null && !busyUnknown.contains(use.command());
                    own = busyKnown ? own : own.with(Figure.GPU_BUSY_SECONDS, null);
                    own = total.get(Figure.GPU_IDLE_SECONDS) != null ? own : own.with(Figure.GPU_IDLE_SECONDS, null);
                    return use.withUsage(use.usage().with(own));
                })
                .toList();
    }

    /** GPUs that no command held waited for those that ran: each is charged by its CPU time, but for no longer than it ran. */
    private void chargeUnheld(List<CommandUse> uses, boolean launchers) {
        List<CommandUse> busiestFirst = uses.stream()
                .filter(use -> use.launcher() == launchers && unheldRunSeconds(use) > 0)
                .sorted(Comparator.comparingDouble(use -> -cpus(use)))
                .toList();
        double weights = busiestFirst.stream()
                .mapToDouble(use -> cpus(use) * unheldRunSeconds(use))
                .sum();
        for (CommandUse use : busiestFirst) {
            double weight = cpus(use) * unheldRunSeconds(use);
            double seconds =
                    Math.min(unheldRunSeconds(use) * gpus.size(), unheldSeconds * weight / Math.max(weight, weights));
            if (seconds > 0) {
                add(use.command(), figures(0.0, seconds, null));
            }
            unheldSeconds -= seconds;
            weights -= weight;
        }
    }

    private double unheldRunSeconds(CommandUse use) {
        return use.activeSeconds() - holdingSeconds.getOrDefault(use.command(), 0.0);
    }

    private static double cpus(CommandUse use) {
        return Math.max(LEAST_CPUS, use.cpuSeconds() / use.activeSeconds());
    }

    private void addEarlier(NodeRecord earlier) {
        for (CommandUse use : earlier.commands()) {
            Usage usage = use.usage();
            add(
                    use.command(),
                    figures(
                            usage.get(Figure.GPU_BUSY_SECONDS),
                            usage.get(Figure.GPU_IDLE_SECONDS),
                            usage.get(Figure.GPU_PEAK_MEMORY_BYTES)));
        }
        Timeline timeline = earlier.timeline();
        if (timeline != null && timeline.busyGpus() != null) {
            for (int bucket = 0; bucket < timeline.busyGpus().size(); bucket++) {
                double from = bucket * timeline.bucketSeconds();
                series.add(
                        from,
                        Math.min(earlier.elapsedSeconds(), from + timeline.bucketSeconds()),
                        timeline.busyGpus().get(bucket));
            }
        }
    }

    private void add(String command, Usage usage) {
        commands.merge(command, usage, Usage::followedBy);
    }

    private static Usage figures(@Nullable Double busySeconds, @Nullable Double idleSeconds, @Nullable Long peakBytes) {
        return Usage.UNKNOWN
                .with(Figure.GPU_BUSY_SECONDS, busySeconds)
                .with(Figure.GPU_IDLE_SECONDS, idleSeconds)
                .with(Figure.GPU_PEAK_MEMORY_BYTES, peakBytes);
    }

    /** A resumed job's record starts from its earlier figures, which must not stand in for unknown ones. */
    private static Usage withoutGpus(Usage usage) {
        Usage rest = usage;
        for (Figure<?> figure : Figure.ALL) {
            rest = figure.path().startsWith("gpu.") ? rest.with(figure, null) : rest;
        }
        return rest;
    }
}
