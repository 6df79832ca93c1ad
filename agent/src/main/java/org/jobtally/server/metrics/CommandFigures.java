package org.jobtally.server.metrics;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jobtally.model.CommandUse;
import org.jobtally.model.NodeRecord;
import org.jspecify.annotations.Nullable;

/**
 * What the series say of one command label.
 *
 * @param wastedBytes null where the job's waste is unknown, or not its owner's doing
 */
record CommandFigures(
        long exits,
        double cpuSeconds,
        long peakRssBytes,
        @Nullable Long wastedBytes,
        double wastedByteSeconds) {

    /** A record's commands by label. Names that clean to one label merge. */
    static Map<String, CommandFigures> byLabel(NodeRecord record) {
        Map<String, CommandFigures> figures = new HashMap<>();
        boolean blameless = record.details().wholeNode();
        for (CommandUse use : record.commands()) {
            String label = LabelText.of(use.command());
            figures.merge(
                    label.isEmpty() ? CommandUse.OTHER : label,
                    new CommandFigures(
                            use.processes() - use.running(),
                            use.cpuSeconds(),
                            use.peakRssBytes(),
                            blameless ? null : use.wastedBytes(),
                            blameless ? 0 : Objects.requireNonNullElse(use.wastedByteSeconds(), 0.0)),
                    CommandFigures::plus);
        }
        return figures;
    }

    /** Wasted bytes are means over each command's own time, so they are averaged by that time, never added. */
    CommandFigures plus(CommandFigures more) {
        double byteSeconds = wastedByteSeconds + more.wastedByteSeconds;
        double seconds = wastingSeconds() + more.wastingSeconds();
        Long mean = seconds > 0 ? Long.valueOf(Math.round(byteSeconds / seconds)) : wastedBytes;
        return new CommandFigures(
                exits + more.exits,
                cpuSeconds + more.cpuSeconds,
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
                        peakRssBytes,
                        wastedBytes,
                        wastedByteSeconds);
    }

    private double wastingSeconds() {
        return wastedBytes == null || wastedBytes == 0 ? 0 : wastedByteSeconds / wastedBytes;
    }
}
