package org.jobtally.server.metrics;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jobtally.model.CommandUse;

/**
 * The few commands of one job that have series of their own. A job starts with shells and set-up, so a later command
 * can take a place; it must be clearly larger, so that close ones do not trade places at every scrape.
 */
final class JobCommands {
    private static final double MARGIN = 1.5;
    private static final int MAX_RETIRED = 8;

    private final int places;
    private final Set<String> named = new LinkedHashSet<>();
    private final Map<String, CommandFigures> published = new HashMap<>();
    /** The last values of commands that lost their place, in case one returns. */
    private final Map<String, CommandFigures> retired = new LinkedHashMap<>();

    JobCommands(int places) {
        this.places = places;
    }

    Map<String, CommandFigures> published() {
        return published;
    }

    /** The labels by their share of the job's waste and CPU time, largest first. */
    static List<String> ranked(Map<String, Double> weights) {
        List<String> labels = new ArrayList<>(weights.keySet());
        labels.sort(Comparator.comparingDouble((String label) -> -weights.getOrDefault(label, 0.0))
                .thenComparing(Comparator.naturalOrder()));
        return labels;
    }

    static Map<String, Double> weights(Map<String, CommandFigures> commands) {
        double cpu = Double.MIN_NORMAL;
        double waste = Double.MIN_NORMAL;
        for (CommandFigures figures : commands.values()) {
            cpu += figures.cpuSeconds();
            waste += figures.wastedByteSeconds();
        }
        Map<String, Double> weights = new HashMap<>();
        for (Map.Entry<String, CommandFigures> command : commands.entrySet()) {
            CommandFigures figures = command.getValue();
            weights.put(command.getKey(), figures.cpuSeconds() / cpu + figures.wastedByteSeconds() / waste);
        }
        weights.remove(CommandUse.OTHER);
        return weights;
    }

    void update(Map<String, CommandFigures> commands, Map<String, Double> weights, List<String> leaders) {
        // A running process can change its name, and take its figures along.
        named.stream().filter(label -> !commands.containsKey(label)).toList().forEach(this::retire);
        for (String label : leaders.subList(0, Math.min(places, leaders.size()))) {
            if (!named.contains(label) && (named.size() < places || displace(label, weights))) {
                named.add(label);
            }
        }
        CommandFigures other = null;
        for (Map.Entry<String, CommandFigures> command : commands.entrySet()) {
            if (named.contains(command.getKey())) {
                publish(command.getKey(), command.getValue());
            } else {
                other = other == null ? command.getValue() : other.plus(command.getValue());
            }
        }
        if (other != null) {
            publish(CommandUse.OTHER, other);
        }
    }

    private void publish(String label, CommandFigures figures) {
        published.put(label, figures.notBelow(published.get(label)).notBelow(retired.remove(label)));
    }

    private boolean displace(String label, Map<String, Double> weights) {
        String weakest = Collections.min(named, Comparator.comparingDouble(held -> weights.getOrDefault(held, 0.0)));
        if (weights.getOrDefault(label, 0.0) <= MARGIN * weights.getOrDefault(weakest, 0.0)) {
            return false;
        }
        retire(weakest);
        return true;
    }

    private void retire(String label) {
        named.remove(label);
        retired.put(label, Objects.requireNonNull(published.remove(label)));
        if (retired.size() > MAX_RETIRED) {
            retired.remove(retired.keySet().iterator().next());
        }
    }
}
