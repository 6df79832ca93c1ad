package org.jobtally.server.metrics;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jobtally.model.CommandUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jspecify.annotations.Nullable;

/**
 * What the series say of one command label.
 *
 * @param wastedBytes null where the job's waste is unknown, or not its owner's doing
 */
record CommandFigures(
        long exits,
        double cpuSeconds,
        double activeSeconds,
        long peakRssBytes,
        @Nullable Long wastedBytes,
        double wastedByteSeconds) {

    /** Less is a script's set-up, which would take every label before the real work starts. */
    private static final double BRIEF_SECONDS = 1;

    /**
     * A record's commands by label, in its order; names that clean to one label merge. Brief ones come last, and not
     * before the job's end, so that nothing is counted as {@code other} and later under its own name too.
     */
    static Map<String, CommandFigures> byLabel(NodeRecord record) {
        Map<String, CommandFigures> figures = new LinkedHashMap<>();
        boolean blameless = record.details().wholeNode();
        for (CommandUse use : record.commands()) {
            String label = LabelText.of(use.command());
            figures.merge(
                    label.isEmpty() ? CommandUse.OTHER : label,
                    new CommandFigures(
                            use.processes() - use.running(),
                            use.cpuSeconds(),
                            use.activeSeconds(),
                            use.peakRssBytes(),
                            blameless ? null : use.wastedBytes(),
                            blameless ? 0 : Objects.requireNonNullElse(use.wastedByteSeconds(), 0.0)),
                    CommandFigures::plus);
        }
        Map<String, CommandFigures> brief = new LinkedHashMap<>(figures);
        brief.values().removeIf(command -> !command.isBrief());
        figures.keySet().removeAll(brief.keySet());
        if (record.state() == State.ENDED) {
            figures.putAll(brief);
        }
        return figures;
    }

    boolean isBrief() {
        return Math.max(cpuSeconds, activeSeconds) < BRIEF_SECONDS;
    }

    /** Wasted bytes are means over each command's own time, so they are averaged by that time, never added. */
    CommandFigures plus(CommandFigures more) {
        double byteSeconds = wastedByteSeconds + more.wastedByteSeconds;
        double seconds = wastingSeconds() + more.wastingSeconds();
        Long mean = seconds > 0 ? Long.valueOf(Math.round(byteSeconds / seconds)) : wastedBytes;
        return new CommandFigures(
                exits + more.exits,
                cpuSeconds + more.cpuSeconds,
                Math.max(activeSeconds, more.activeSeconds),
                Math.max(peakRssBytes, more.peakRssBytes),
                mean,
                byteSeconds);
    }

    /** These figures, with no counter below its last published value. */
    CommandFigures notBelow(@Nullable CommandFigures published) {
        return published == null
                ? this
                : new CommandFigures(
                        Math.max(exits, published.exits),
                        Math.max(cpuSeconds, published.cpuSeconds),
                        activeSeconds,
                        peakRssBytes,
                        wastedBytes,
                        wastedByteSeconds);
    }

    private double wastingSeconds() {
        return wastedBytes == null || wastedBytes == 0 ? 0 : wastedByteSeconds / wastedBytes;
    }
}
