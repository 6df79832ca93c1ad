package org.jobtally.model.advice;

import java.util.List;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.Timeline;
import org.jobtally.model.advice.Reason.Kind;
import org.jobtally.support.Sizes;

/** Finds memory that rises all through a run, as a leak does. */
final class Growth {
    /** The run is cut into so many parts. The first holds the start, in which every job grows. */
    private static final int PARTS = 8;
    /** The end of a run, in which its memory is freed. */
    private static final double LAST_SHARE = 0.05;
    /** Each part must rise by this share of the mean rise. */
    private static final double STEADY_SHARE = 1 / 3.0;

    private static final double LEAST_SECONDS = 2;
    private static final long LEAST_BYTES = 64 * Sizes.MIB;
    private static final double LEAST_SHARE = 0.1;

    private Growth() {}

    /** For the first node that shows it. */
    static List<Reason> notes(List<NodeRecord> nodes) {
        return nodes.stream()
                .map(Growth::notesOf)
                .filter(notes -> !notes.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    private static List<Reason> notesOf(NodeRecord node) {
        Timeline timeline = node.timeline();
        int width = timeline == null ? 0 : (int) (timeline.usedBytes().size() * (1 - LAST_SHARE)) / PARTS;
        if (timeline == null || width == 0 || node.elapsedSeconds() < LEAST_SECONDS) {
            return List.of();
        }
        List<Long> used = timeline.usedBytes();
        double[] means = new double[PARTS];
        for (int bucket = 0; bucket < PARTS * width; bucket++) {
            means[bucket / width] += (double) used.get(bucket) / width;
        }
        double rise = means[PARTS - 1] - means[1];
        double risePerPart = rise / (PARTS - 2);
        boolean steady = rise >= Math.max(LEAST_BYTES, LEAST_SHARE * means[PARTS - 1]);
        for (int part = 2; part < PARTS; part++) {
            steady &= means[part] - means[part - 1] >= STEADY_SHARE * risePerPart;
        }
        if (!steady) {
            return List.of();
        }
        double perSecond = risePerPart / (width * timeline.bucketSeconds());
        Reason grew = Kind.GROWTH.of(perSecond * node.elapsedSeconds());
        double leftBytes = (double) (MemoryKills.limitBytes(node) - used.get(used.size() - 1));
        return node.state() == State.RUNNING && leftBytes > 0
                ? List.of(grew, Kind.REACHES_LIMIT.of(leftBytes / perSecond))
                : List.of(grew);
    }
}
