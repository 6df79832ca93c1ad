package org.jobtally.server.metrics;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Some series as text. One that has the place, labels and value that it had before keeps its bytes. */
final class Lines {
    /** @param labels as {@link #labels} gives them */
    @SuppressWarnings("ArrayRecordComponent") // The bytes are copied out, never compared.
    record Line(Family family, String labels, double value, byte[] text) {}

    private final List<Line> before;
    private final List<Line> lines;

    Lines(List<Line> before) {
        this.before = before;
        lines = new ArrayList<>(before.size());
    }

    /** Takes names and values in turn, the names in alphabetical order. */
    static String labels(String... pairs) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < pairs.length; i += 2) {
            text.append(i == 0 ? '{' : ',').append(pairs[i]).append("=\"");
            text.append(pairs[i + 1].replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n"));
            text.append(i + 2 == pairs.length ? "\"}" : "\"");
        }
        return text.toString();
    }

    /** A value that is not known has no series. */
    void add(Family family, String labels, @Nullable Number number) {
        double value = number == null ? Double.NaN : number.doubleValue();
        if (!Double.isFinite(value)) {
            return;
        }
        Line old = lines.size() < before.size() ? before.get(lines.size()) : null;
        if (old != null && old.value == value && old.family.equals(family) && old.labels.equals(labels)) {
            lines.add(old);
        } else {
            String text = family.name + labels + " " + (family.isInfo() ? "1" : Double.toString(value)) + "\n";
            lines.add(new Line(family, labels, value, text.getBytes(StandardCharsets.UTF_8)));
        }
    }

    List<Line> list() {
        return lines;
    }
}
