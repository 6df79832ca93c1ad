package org.jobtally.support;

import java.util.BitSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The kernel's notation for a set of CPUs: {@code 0-3,8}. */
public final class CpuList {
    private static final int MAX_CPU = 65_535;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,5})(?:-(\\d{1,5}))?");

    private CpuList() {}

    /** An empty text is an empty set, as in a cpuset that has no CPUs yet. */
    public static BitSet parse(String text) {
        BitSet cpus = new BitSet();
        if (text.isBlank()) {
            return cpus;
        }
        for (String part : text.strip().split(",", -1)) {
            Matcher range = RANGE.matcher(part);
            int first = range.matches() ? Integer.parseInt(range.group(1)) : -1;
            int last = first < 0 || range.group(2) == null ? first : Integer.parseInt(range.group(2));
            if (first < 0 || last < first || last > MAX_CPU) {
                throw new IllegalArgumentException("'" + SafeText.forTerminal(text) + "' is not a CPU list");
            }
            cpus.set(first, last + 1);
        }
        return cpus;
    }

    public static String format(BitSet cpus) {
        StringBuilder text = new StringBuilder();
        int first = cpus.nextSetBit(0);
        while (first >= 0) {
            int last = cpus.nextClearBit(first) - 1;
            text.append(text.isEmpty() ? "" : ",").append(first).append(last > first ? "-" + last : "");
            first = cpus.nextSetBit(last + 1);
        }
        return text.toString();
    }
}
