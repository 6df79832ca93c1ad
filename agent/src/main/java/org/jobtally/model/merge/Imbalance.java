package org.jobtally.model.merge;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.model.NodeRecord;
import org.jobtally.support.Sizes;

/**
 * A node that did much less than another.
 *
 * @param most bytes needed, or CPU seconds; {@code least} likewise
 * @param idleNodes those that did next to nothing
 */
public record Imbalance(
        Resource resource, String mostNode, double most, String leastNode, double least, long idleNodes) {
    private static final double UNEVEN_RATIO = 2;
    private static final double IDLE_SHARE = 0.01;
    private static final double LEAST_GAP_BYTES = 64.0 * Sizes.MIB;
    private static final double LEAST_GAP_SECONDS = 1;

    public enum Resource {
        MEMORY,
        CPU
    }

    private record Load(String node, double total, int parts) {
        double each() {
            return total / parts;
        }
    }

    static List<Imbalance> of(List<NodeRecord> nodes) {
        Stream<Load> memory = nodes.stream()
                .flatMap(node -> Stream.ofNullable(node.memory().peakBytes())
                        .map(bytes -> new Load(node.node(), bytes.doubleValue(), 1)));
        Stream<Load> cpu = nodes.stream()
                .flatMap(node -> Stream.ofNullable(node.cpu().seconds())
                        .map(seconds -> new Load(
                                node.node(),
                                seconds,
                                Math.max(
                                        1, Objects.requireNonNullElse(node.cpu().allocated(), 1)))));
        return Stream.concat(find(Resource.MEMORY, memory, LEAST_GAP_BYTES), find(Resource.CPU, cpu, LEAST_GAP_SECONDS))
                .toList();
    }

    private static Stream<Imbalance> find(Resource resource, Stream<Load> loads, double leastGap) {
        List<Load> sorted = loads.sorted(Comparator.comparingDouble(Load::each)).toList();
        if (sorted.size() < 2) {
            return Stream.empty();
        }
        Load least = sorted.get(0);
        Load most = sorted.get(sorted.size() - 1);
        long idle = sorted.stream()
                .filter(load -> load.each() < IDLE_SHARE * most.each())
                .count();
        return most.each() >= UNEVEN_RATIO * least.each() && most.total() - least.total() >= leastGap
                ? Stream.of(new Imbalance(resource, most.node(), most.total(), least.node(), least.total(), idle))
                : Stream.empty();
    }
}
