package org.jobtally.report;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jobtally.model.CommandUse;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.StepUse;
import org.jobtally.model.merge.Imbalance;
import org.jobtally.model.merge.JobReport;
import org.jobtally.store.WasteTable;
import org.jobtally.support.Amounts;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** The tables of one job. */
final class JobTables {
    private static final int MOST_SCRIPTS = 3;
    private static final int FEWEST_COMMANDS = 6;
    private static final double NOTABLE_SHARE = 0.02;
    private static final long NOTABLE_BYTES = 64 * Sizes.MIB;

    private JobTables() {}

    static void commands(JobReport job, Page page) {
        boolean blames = Verdict.blames(job);
        Double wasted = job.memory().wastedByteSeconds();
        List<CommandUse> commands = blames
                ? job.commands()
                : job.commands().stream()
                        .sorted(Comparator.comparingDouble(use -> -use.cpuSeconds()))
                        .toList();
        // However briefly it ran, the largest process may be what sets the peak.
        CommandUse largest = Collections.max(commands, Comparator.comparingLong(CommandUse::peakRssBytes));
        Table table = new Table().text("COMMAND").numbers("PROCS", "PEAK RSS", "CPU TIME");
        if (blames) {
            table.bars("SHARE OF WASTE");
        }
        List<CommandUse> rest = new ArrayList<>();
        for (int i = 0; i < commands.size(); i++) {
            CommandUse use = commands.get(i);
            boolean notable =
                    use.command().equals(largest.command()) || (i < page.mostRows() - 1 && isNotable(use, job));
            if (notable || i < FEWEST_COMMANDS || commands.size() == FEWEST_COMMANDS + 1) {
                command(table, use, wasted, notable ? MOST_SCRIPTS : 0);
            } else {
                rest.add(use);
            }
        }
        if (!rest.isEmpty()) {
            table.row(
                    "(" + Amounts.count(rest.size()) + " more)",
                    Table.count(rest.stream().mapToLong(CommandUse::processes).sum()),
                    Table.size(rest.stream()
                            .mapToLong(CommandUse::peakRssBytes)
                            .max()
                            .orElse(0)),
                    Table.time(rest.stream().mapToDouble(CommandUse::cpuSeconds).sum()),
                    Table.share(
                            rest.stream()
                                    .mapToDouble(use -> Objects.requireNonNullElse(use.wastedByteSeconds(), 0.0))
                                    .sum(),
                            wasted));
        }
        if (blames && isNotable(job.memory().idleByteSeconds(), wasted)) {
            table.row(WasteTable.IDLE, "", "", "", Table.share(job.memory().idleByteSeconds(), wasted));
        }
        page.table(table);
        page.say(
                Page.Tone.QUIET,
                "PEAK RSS: the most memory one process held." + (blames ? " Waste: requested but not in use." : ""));
    }

    private static boolean isNotable(CommandUse use, JobReport job) {
        return isNotable(use.wastedByteSeconds(), job.memory().wastedByteSeconds())
                || isNotable(use.cpuSeconds(), job.cpu().seconds())
                || use.peakRssBytes() >= NOTABLE_BYTES;
    }

    private static boolean isNotable(@Nullable Double part, @Nullable Double whole) {
        return Table.share(part, whole) instanceof Table.Bar bar && bar.share() >= NOTABLE_SHARE;
    }

    private static void command(Table table, CommandUse use, @Nullable Double wasted, int mostScripts) {
        List<CommandUse.Script> scripts = use.scripts();
        boolean oneScript = scripts.size() == 1 && scripts.get(0).processes() == use.processes();
        table.row(
                oneScript ? use.command() + " " + scripts.get(0).script() : use.command(),
                Table.count(use.processes()),
                Table.size(use.peakRssBytes()),
                Table.time(use.cpuSeconds()),
                Table.share(use.wastedByteSeconds(), wasted));
        if (!oneScript) {
            scripts.stream()
                    .sorted(Comparator.comparingDouble(script -> -script.cpuSeconds()))
                    .limit(mostScripts)
                    .forEach(script -> table.row(
                            "  " + use.command() + " " + script.script(),
                            Table.count(script.processes()),
                            Table.size(script.peakRssBytes()),
                            Table.time(script.cpuSeconds())));
        }
    }

    /** Of many nodes, the fullest and the emptiest. */
    static void nodes(JobReport job, Page page) {
        List<JobReport.Node> nodes = job.nodes();
        int hidden = Math.max(0, nodes.size() - page.mostRows());
        if (hidden > 0) {
            nodes = nodes.stream()
                    .sorted(Comparator.comparingLong(
                            node -> -Objects.requireNonNullElse(node.memory().peakBytes(), 0L)))
                    .toList();
        }
        Table table = new Table()
                .text("NODE")
                .numbers("PROCS", "CPU TIME", "REQUESTED", "NEEDED")
                .bars("OF REQUEST");
        int gapAt = page.mostRows() / 2;
        for (int i = 0; i < nodes.size(); i++) {
            JobReport.Node node = nodes.get(i);
            MemoryUse memory = node.memory();
            if (i < gapAt || i >= gapAt + hidden) {
                table.row(
                        node.node(),
                        Table.count(node.processes()),
                        Table.time(node.cpu().seconds()),
                        Table.size(memory.requestedBytes()),
                        Table.size(memory.peakBytes()),
                        Table.share(memory.peakBytes(), memory.requestedBytes()));
            } else if (i == gapAt) {
                table.row("(" + Amounts.count(hidden) + " more)");
            }
        }
        job.missingNodes().stream()
                .limit(page.mostRows())
                .forEach(node ->
                        table.row(node, Table.UNKNOWN, Table.UNKNOWN, Table.UNKNOWN, Table.UNKNOWN, "no record"));
        page.table(table);
        job.imbalances().forEach(imbalance -> page.say(Page.Tone.WARNING, words(imbalance)));
    }

    static String words(Imbalance gap) {
        return switch (gap.resource()) {
            case MEMORY ->
                "Memory is unbalanced: " + gap.mostNode() + " needed " + Sizes.format((long) gap.most()) + " and "
                        + gap.leastNode() + " only " + Sizes.format((long) gap.least()) + ".";
            case CPU ->
                "Work is unbalanced: " + gap.mostNode() + " used " + Table.time(gap.most())
                        + " of CPU time and " + gap.leastNode()
                        + (gap.idleNodes() == 0 ? " only " + Table.time(gap.least()) : " was idle")
                        + (gap.idleNodes() > 1 ? ", like " + Amounts.count(gap.idleNodes() - 1, "other node") : "")
                        + ".";
        };
    }

    static void steps(JobReport job, Page page) {
        Table table = new Table()
                .text("STEP")
                .numbers("PROCS", "ELAPSED", "CPU TIME", "NEEDED", "PEAK RSS")
                .text("");
        List<StepUse> steps = job.steps();
        // Where not all fit, those that were killed come first.
        Comparator<StepUse> order =
                Comparator.comparing(step -> steps.size() > page.mostRows() && !step.hadMemoryKill());
        for (StepUse step : steps.stream().sorted(order).limit(page.mostRows()).toList()) {
            Instant end = step.end() != null ? step.end() : job.sampledAt();
            table.row(
                    step.step(),
                    Table.count(step.processes()),
                    step.start() == null
                            ? Table.UNKNOWN
                            : Table.time(Math.max(
                                    0, Duration.between(step.start(), end).toMillis() / 1e3)),
                    Table.time(step.cpu().seconds()),
                    Table.size(step.memory().peakBytes()),
                    Table.size(step.memory().peakRssBytes()),
                    step.hadMemoryKill()
                            ? "out of memory"
                            : step.isFinal() ? "" : step.end() == null ? "running" : "not final");
        }
        if (steps.size() > page.mostRows()) {
            table.row("(" + Amounts.count(steps.size() - page.mostRows()) + " more)");
        }
        page.table(table);
    }
}
