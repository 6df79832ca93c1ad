package org.jobtally.model.merge;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Usage;

/** Merges the uses of commands. */
final class Commands {
    private static final int MAX_SCRIPTS = 16;

    private Commands() {}

    static List<CommandUse> merge(List<NodeRecord> records, Totals totals) {
        Map<String, List<CommandUse>> byName = new HashMap<>();
        for (NodeRecord record : records) {
            for (CommandUse use : record.commands()) {
                byName.computeIfAbsent(use.command(), unused -> new ArrayList<>())
                        .add(use);
            }
        }
        return byName.values().stream()
                .map(uses -> uses.size() == 1 ? uses.get(0) : sum(uses.get(0).command(), uses, totals))
                .sorted(CommandUse.BY_WASTE)
                .toList();
    }

    /** At most that many commands, of which one then stands for all the least wasteful. */
    static List<CommandUse> atMost(int most, List<CommandUse> commands) {
        if (commands.size() <= most) {
            return commands;
        }
        List<CommandUse> kept = new ArrayList<>();
        List<CommandUse> rest = new ArrayList<>();
        for (CommandUse use : commands) {
            (kept.size() < most - 1 && !use.command().equals(CommandUse.OTHER) ? kept : rest).add(use);
        }
        kept.add(sum(CommandUse.OTHER, rest, Totals.ACROSS_NODES));
        kept.sort(CommandUse.BY_WASTE);
        return List.copyOf(kept);
    }

    static List<CommandUse> withoutWaste(List<CommandUse> commands) {
        return commands.stream()
                .map(use -> use.wastedByteSeconds() == null
                        ? use
                        : use.withUsage(
                                use.usage().with(Figure.WASTED_BYTES, 0L).with(Figure.WASTED_BYTE_SECONDS, 0.0)))
                .sorted(CommandUse.BY_WASTE)
                .toList();
    }

    private static CommandUse sum(String command, List<CommandUse> uses, Totals totals) {
        long processes = uses.stream().mapToLong(CommandUse::processes).sum();
        double peakSumBytes = uses.stream()
                .mapToDouble(use -> (double) use.meanPeakRssBytes() * use.processes())
                .sum();
        Usage usage = totals.usage(uses, CommandUse::usage)
                .with(Figure.MEAN_PEAK_RSS_BYTES, Math.round(peakSumBytes / Math.max(1, processes)));
        return new CommandUse(
                command,
                CommandUse.withWastedBytes(usage),
                command.equals(CommandUse.OTHER) ? List.of() : scripts(uses),
                peaks(uses));
    }

    private static List<CommandUse.Script> scripts(List<CommandUse> uses) {
        Map<String, CommandUse.Script> byName = new TreeMap<>();
        for (CommandUse use : uses) {
            for (CommandUse.Script script : use.scripts()) {
                byName.merge(
                        script.script(),
                        script,
                        (a, b) -> new CommandUse.Script(
                                a.script(),
                                a.processes() + b.processes(),
                                a.cpuSeconds() + b.cpuSeconds(),
                                Math.max(a.peakRssBytes(), b.peakRssBytes())));
            }
        }
        return byName.values().stream()
                .sorted(Comparator.comparingDouble(script -> -script.cpuSeconds()))
                .limit(MAX_SCRIPTS)
                .toList();
    }

    private static List<CommandUse.PeakBand> peaks(List<CommandUse> uses) {
        Map<Long, Long> bands = new TreeMap<>();
        for (CommandUse use : uses) {
            use.peaks().forEach(band -> bands.merge(band.upToBytes(), band.processes(), Long::sum));
        }
        return bands.entrySet().stream()
                .map(band -> new CommandUse.PeakBand(band.getKey(), band.getValue()))
                .toList();
    }
}
