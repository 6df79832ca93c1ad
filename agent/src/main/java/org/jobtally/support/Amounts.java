package org.jobtally.support;

/** Counts, shares and memory held over time, as people read them. */
public final class Amounts {
    public static final double BYTE_SECONDS_PER_GIB_HOUR = 3600.0 * Sizes.GIB;

    private Amounts() {}

    /** {@code 50,001}. */
    public static String count(long count) {
        StringBuilder digits = new StringBuilder(Long.toString(count));
        for (int at = digits.length() - 3; at > (count < 0 ? 1 : 0); at -= 3) {
            digits.insert(at, ',');
        }
        return digits.toString();
    }

    /** {@code 1 job}, {@code 1,200 processes}. */
    public static String count(long count, String noun) {
        return count(count) + " " + noun + (count == 1 ? "" : noun.endsWith("s") ? "es" : "s");
    }

    /** {@code 84%}; a share that is above nothing never reads as nothing. */
    public static String percent(double fraction) {
        return fraction > 0 && fraction < 0.005 ? "<1%" : Math.round(fraction * 100) + "%";
    }

    /** {@code 0.02}, {@code 6.9}, {@code 1,280}. */
    public static String decimal(double value) {
        if (value >= 100) {
            return count(Math.round(value));
        }
        if (value <= 0 || value >= 0.095) {
            return Sizes.tenths(value);
        }
        return value < 0.005 ? "<0.01" : "0.0" + Math.round(value * 100);
    }

    /** {@code 6.9 GiB-hours}, or a smaller unit for less than one. */
    public static String byteSeconds(double byteSeconds) {
        double gibHours = byteSeconds / BYTE_SECONDS_PER_GIB_HOUR;
        if (gibHours >= 1) {
            return decimal(gibHours) + " GiB-hours";
        }
        return gibHours * 60 >= 2 ? decimal(gibHours * 60) + " GiB-minutes" : decimal(gibHours * 3600) + " GiB-seconds";
    }
}
