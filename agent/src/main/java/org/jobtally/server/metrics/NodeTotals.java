package org.jobtally.server.metrics;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jobtally.model.CommandUse;
import org.jobtally.store.Viewer;

/**
 * CPU time and waste per command over all of a node's jobs. A running job's waste can be revised down when its peak
 * rises; a total then stands still until the true sum has passed it, so it never falls and is exact in the long run.
 */
final class NodeTotals {
    /** A name that no job has used for this long gives way to a new one when the table is full. */
    private static final long STALE_NANOS = TimeUnit.HOURS.toNanos(1);

    /** Of one job's commands, so that a storm of names takes few of the node's. */
    private static final int MAX_NAMES_PER_JOB = 5;

    private final int maxNames;
    private final Total all = new Total();
    private final Total other = new Total();
    private final Map<String, Total> named = new HashMap<>();

    static final class Total {
        private double cpuSeconds;
        private double wastedByteSeconds;
        private double publishedCpuSeconds;
        private double publishedWastedByteSeconds;
        private int jobs;
        private long releasedNanos;

        double publishCpuSeconds() {
            publishedCpuSeconds = Math.max(publishedCpuSeconds, cpuSeconds);
            return publishedCpuSeconds;
        }

        double publishWastedByteSeconds() {
            publishedWastedByteSeconds = Math.max(publishedWastedByteSeconds, wastedByteSeconds);
            return publishedWastedByteSeconds;
        }
    }

    private static final class Part {
        double cpuSeconds;
        double wastedByteSeconds;
    }

    /** One job's part of the totals. */
    final class Account {
        private Map<Total, Part> parts = Map.of();
        private boolean baseline;

        /** @param resumed the job is older than this agent, whose predecessor published its figures so far */
        Account(boolean resumed) {
            baseline = resumed;
        }

        void update(Map<String, CommandFigures> commands, long nowNanos) {
            commands.entrySet().stream()
                    .filter(command -> !command.getValue().isBrief())
                    .limit(MAX_NAMES_PER_JOB)
                    .forEach(command -> admit(command.getKey(), nowNanos));
            Map<Total, Part> fresh = new HashMap<>();
            commands.forEach((label, figures) -> {
                Part part = fresh.computeIfAbsent(named.getOrDefault(label, other), unused -> new Part());
                part.cpuSeconds += figures.cpuSeconds();
                part.wastedByteSeconds += figures.wastedByteSeconds();
            });
            if (!baseline) {
                add(parts, -1);
                add(fresh, 1);
            }
            baseline = false;
            release(nowNanos);
            fresh.keySet().forEach(total -> total.jobs++);
            parts = fresh;
        }

        /** Leaves the job's figures in the totals for good. */
        void release(long nowNanos) {
            for (Total total : parts.keySet()) {
                total.jobs--;
                total.releasedNanos = nowNanos;
            }
            parts = Map.of();
        }
    }

    NodeTotals(int maxNames) {
        this.maxNames = maxNames;
    }

    /** The names come from everyone's jobs, so a user gets only their sum. */
    Map<String, Total> byLabel(Viewer viewer) {
        if (!viewer.seesAll()) {
            return Map.of(CommandUse.OTHER, all);
        }
        Map<String, Total> totals = new HashMap<>(named);
        totals.put(CommandUse.OTHER, other);
        return totals;
    }

    private void add(Map<Total, Part> parts, int sign) {
        parts.forEach((total, part) -> {
            total.cpuSeconds += sign * part.cpuSeconds;
            total.wastedByteSeconds += sign * part.wastedByteSeconds;
            all.cpuSeconds += sign * part.cpuSeconds;
            all.wastedByteSeconds += sign * part.wastedByteSeconds;
        });
    }

    private void admit(String label, long nowNanos) {
        if (named.containsKey(label) || label.equals(CommandUse.OTHER)) {
            return;
        }
        if (named.size() >= maxNames) {
            named.values().removeIf(total -> total.jobs == 0 && nowNanos - total.releasedNanos > STALE_NANOS);
        }
        if (named.size() < maxNames) {
            Total total = new Total();
            total.releasedNanos = nowNanos;
            named.put(label, total);
        }
    }
}
