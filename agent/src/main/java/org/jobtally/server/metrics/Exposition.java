package org.jobtally.server.metrics;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jobtally.server.metrics.Lines.Line;
import org.jobtally.store.Viewer;

/**
 * Writes a scrape, from text that is kept for as long as its series stands still. A client library builds and sorts
 * every series anew, which costs a quiet node more than all else that the agent does. Not thread-safe.
 */
final class Exposition {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private static final Comparator<Line> BY_LABELS =
            (one, other) -> one.labels().compareTo(other.labels());

    private record OfAgent(Family family, String labels, Health figure) {}

    final List<Health> health;

    private final SeriesTable table;
    private final JobFamilies jobs;
    private final List<OfAgent> ofAgent = new ArrayList<>();

    /** In the order of a scrape, and empty between scrapes. */
    private final Map<Family, List<Line>> byFamily = new LinkedHashMap<>();

    private List<Line> ofNode = List.of();

    Exposition(SeriesTable table, boolean userNames, List<Health> health) {
        this.table = table;
        this.health = List.copyOf(health);
        jobs = new JobFamilies(userNames);
        Map<String, Family> named = new HashMap<>();
        for (Health figure : this.health) {
            List<String> pairs = new ArrayList<>();
            new TreeMap<>(figure.labels()).forEach((name, value) -> pairs.addAll(List.of(name, value)));
            Family family = named.computeIfAbsent(figure.name(), name -> new Family(name, figure.help()));
            ofAgent.add(new OfAgent(family, Lines.labels(pairs.toArray(new String[0])), figure));
        }
        List<Family> families = new ArrayList<>(named.values());
        families.addAll(JobFamilies.all());
        families.sort(Comparator.comparing(family -> family.stem));
        families.forEach(family -> byFamily.put(family, new ArrayList<>()));
    }

    byte[] render(Viewer viewer) {
        Lines node = new Lines(ofNode);
        for (OfAgent series : ofAgent) {
            node.add(series.family, series.labels, series.figure.value().getAsDouble());
        }
        jobs.addNode(table, viewer, node);
        ofNode = node.list();
        try {
            int length = 0;
            for (JobSeries job : table.shown(viewer)) {
                length += file(jobs.linesOf(job));
            }
            return write(length + file(ofNode));
        } finally {
            byFamily.values().forEach(List::clear);
        }
    }

    /** Puts each line with its family, and returns the bytes that the scrape gains. */
    private int file(List<Line> lines) {
        int length = 0;
        for (Line line : lines) {
            List<Line> family = Objects.requireNonNull(byFamily.get(line.family()));
            length += line.text().length + (family.isEmpty() ? line.family().header.length : 0);
            family.add(line);
        }
        return length;
    }

    private byte[] write(int length) {
        byte[] text = new byte[length];
        int at = 0;
        for (Map.Entry<Family, List<Line>> family : byFamily.entrySet()) {
            List<Line> lines = family.getValue();
            if (!lines.isEmpty()) {
                lines.sort(BY_LABELS);
                at = put(family.getKey().header, text, at);
                for (Line line : lines) {
                    at = put(line.text(), text, at);
                }
            }
        }
        return text;
    }

    private static int put(byte[] part, byte[] text, int at) {
        System.arraycopy(part, 0, text, at, part.length);
        return at + part.length;
    }
}
