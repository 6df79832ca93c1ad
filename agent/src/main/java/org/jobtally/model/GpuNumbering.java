package org.jobtally.model;

import java.util.List;

/**
 * How a scheduler counts a node's GPUs.
 *
 * @param minors the minor numbers of the device files that it hands out; empty for all of the node's
 * @param byBus whether it counts them in the order of the PCI bus, as the driver does, and not as they are listed
 */
public record GpuNumbering(List<Integer> minors, boolean byBus) {
    public static final GpuNumbering DRIVER = new GpuNumbering(List.of(), true);
    /** It may be by bus or by minor number. */
    public static final GpuNumbering UNKNOWN = new GpuNumbering(List.of(), false);

    /**
     * The driver's index of the scheduler's GPU; -1 if that cannot be told.
     *
     * @param minorsByBus each of the driver's GPUs, with -1 for one that does not answer
     */
    public int driverIndex(int index, List<Integer> minorsByBus) {
        if (minors.isEmpty()) {
            boolean certain = byBus || minorsByBus.stream().sorted().toList().equals(minorsByBus);
            return certain && index < minorsByBus.size() ? index : -1;
        }
        List<Integer> ordered = !byBus
                ? minors
                : minorsByBus.stream()
                        .filter(minor -> minor < 0 || minors.contains(minor))
                        .toList();
        if (ordered.size() != minors.size() || index >= ordered.size() || ordered.get(index) < 0) {
            return -1;
        }
        return minorsByBus.indexOf(ordered.get(index));
    }
}
