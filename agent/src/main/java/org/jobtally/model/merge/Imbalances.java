package org.jobtally.model.merge;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jobtally.model.NodeRecord;
import org.jobtally.support.Amounts;
import org.jobtally.support.Durations;
import org.jobtally.support.Sizes;

/** Points out nodes that did much less than others. */
final class Imbalances {
    private static final double UNEVEN_RATIO = 2;
    private static final double IDLE_SHARE = 0.01;
    private static final long LEAST_GAP_BYTES = 64 * Sizes.MIB;
    private static final double LEAST_GAP_SECONDS = 1;

    private Imbalances() {}

    static List<String> of(List<NodeRecord> nodes) {
        List<String> found = new ArrayList<>();
        List<NodeRecord> byPeak = sorted(nodes, node -> node.memory().peakBytes() != null, Imbalances::peakBytes);
        if (byPeak.size() > 1) {
            NodeRecord least = byPeak.get(0);
            NodeRecord most = byPeak.get(byPeak.size() - 1);
            if (peakBytes(most) >= UNEVEN_RATIO * peakBytes(least)
                    && peakBytes(most) - peakBytes(least) >= LEAST_GAP_BYTES) {
                found.add("Memory is unbalanced: " + most.node() + " needed " + Sizes.format(peakBytes(most)) + " and "
                        + least.node() + " only " + Sizes.format(peakBytes(least)) + ".");
            }
        }
        List<NodeRecord> byCpu = sorted(nodes, node -> node.cpu().seconds() != null, Imbalances::secondsPerCpu);
        if (byCpu.size() > 1) {
            NodeRecord least = byCpu.get(0);
            NodeRecord most = byCpu.get(byCpu.size() - 1);
            if (secondsPerCpu(most) >= UNEVEN_RATIO * secondsPerCpu(least)
                    && cpuSeconds(most) - cpuSeconds(least) >= LEAST_GAP_SECONDS) {
                long idle = byCpu.stream()
                        .filter(node -> secondsPerCpu(node) < IDLE_SHARE * secondsPerCpu(most))
                        .count();
                found.add("Work is unbalanced: " + most.node() + " used " + Durations.format(cpuSeconds(most))
                        + " of CPU time and " + least.node()
                        + (idle == 0 ? " only " + Durations.format(cpuSeconds(least)) : " was idle")
                        + (idle > 1 ? ", like " + Amounts.count(idle - 1, "other node") : "") + ".");
            }
        }
        return List.copyOf(found);
    }

    private static List<NodeRecord> sorted(
            List<NodeRecord> nodes, Predicate<NodeRecord> known, ToDoubleFunction<NodeRecord> figure) {
        return nodes.stream()
                .filter(known)
                .sorted(Comparator.comparingDouble(figure))
                .toList();
    }

    private static long peakBytes(NodeRecord node) {
        return Objects.requireNonNull(node.memory().peakBytes());
    }

    private static double cpuSeconds(NodeRecord node) {
        return Objects.requireNonNull(node.cpu().seconds());
    }

    private static double secondsPerCpu(NodeRecord node) {
        return cpuSeconds(node)
                / Math.max(1, Objects.requireNonNullElse(node.cpu().allocated(), 1));
    }
}
