package org.jobtally.support.config;

import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jobtally.support.SafeText;

/** Finds the key that an unknown name was probably meant to be. */
final class NearestKey {
    private static final int MAX_COMPARED_CHARS = 100;

    private NearestKey() {}

    static String hint(String unknown, List<Key<?>> keys) {
        String name = SafeText.truncate(unknown, MAX_COMPARED_CHARS);
        return keys.stream()
                .map(Key::name)
                .min(Comparator.comparingInt(known -> distance(name, known)))
                .map(known -> "; the nearest is " + known + placement(name, known))
                .orElse("");
    }

    /** A right name in the wrong table is as near as one typo. */
    private static int distance(String name, String known) {
        return Math.min(edits(name, known), 1 + 2 * edits(lastPart(name), lastPart(known)));
    }

    private static String placement(String name, String known) {
        return name.contains(".") && lastPart(name).equals(known) ? ", which belongs above the first [table]" : "";
    }

    private static String lastPart(String name) {
        return name.substring(name.lastIndexOf('.') + 1);
    }

    /** The Levenshtein distance. */
    private static int edits(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int replaced = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, 1 + Math.min(row[j], row[j - 1]));
            }
        }
        return row[to.length()];
    }
}
