package org.jobtally.model.history;

/** The memory or the time of a group's runs, and the rule that sizes the next. */
final class Spread {
    /** Advice from one run kills up to 29% of the later ones, whatever the rule. */
    static final int LEAST_RUNS = 3;

    /** The next run tops the largest by about spread / runs, if it does; the rest is for long tails. */
    private static final double SPREADS = 6;
    /** A few runs can be alike by chance. */
    private static final double LEAST_SPREAD_SHARE = 0.05;
    /** A request that no run has used beyond this share is not raised for the margin's sake. */
    private static final double SAFE_SHARE = 0.8;

    private static final double RAISE = 2;

    int runs;
    double least;
    double most;

    private double mostOfAny;
    private double mostAtKill;

    void add(double whole) {
        least = runs++ == 0 ? whole : Math.min(least, whole);
        most = Math.max(most, whole);
        atLeast(whole);
    }

    void atLeast(double bound) {
        mostOfAny = Math.max(mostOfAny, bound);
    }

    void killedAt(double limit) {
        mostAtKill = Math.max(mostAtKill, limit);
    }

    /** Whether a run was killed at a limit that no whole run has passed, so that its need is still unknown. */
    boolean hasOpenKill() {
        return mostAtKill > 0 && mostAtKill >= most;
    }

    /**
     * What to ask for, given {@code factor} times the largest and {@code slack} on top.
     *
     * @param asked 0 if it is unknown; it is returned where the runs give no cause to change it
     */
    double size(double asked, double factor, double slack) {
        double afterKill = hasOpenKill() ? RAISE * mostAtKill : 0;
        if (runs < LEAST_RUNS) {
            boolean outgrown = asked > 0 && mostOfAny > asked;
            return Math.max(afterKill, outgrown ? factor * mostOfAny / SAFE_SHARE + slack : asked);
        }
        double spread = Math.max(mostOfAny - least, LEAST_SPREAD_SHARE * mostOfAny);
        double size = factor * mostOfAny + slack + SPREADS * spread / runs;
        return Math.max(afterKill, mostOfAny <= SAFE_SHARE * asked ? Math.min(asked, size) : size);
    }
}
