package org.jobtally.server.metrics;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jobtally.model.CommandUse;

/** One job's series by command. The first few commands get their own; the rest are {@code other}. */
final class JobCommands {
    private final int maxNames;
    private final Set<String> named = new HashSet<>();
    /** Also of a name that has gone, in case it returns. */
    private final Map<String, CommandFigures> last = new HashMap<>();

    private Map<String, CommandFigures> published = Map.of();

    JobCommands(int maxNames) {
        this.maxNames = maxNames;
    }

    Map<String, CommandFigures> published() {
        return published;
    }

    void update(Map<String, CommandFigures> commands) {
        Map<String, CommandFigures> series = new HashMap<>();
        commands.forEach((label, figures) -> {
            if (named.size() < maxNames && !label.equals(CommandUse.OTHER)) {
                named.add(label);
            }
            series.merge(named.contains(label) ? label : CommandUse.OTHER, figures, CommandFigures::plus);
        });
        series.replaceAll((label, figures) -> figures.notBelow(last.get(label)));
        last.putAll(series);
        published = series;
    }
}
