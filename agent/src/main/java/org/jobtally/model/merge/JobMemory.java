package org.jobtally.model.merge;

import java.util.List;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.PeakSource;
import org.jspecify.annotations.Nullable;

/** {@link MemoryUse} summed over nodes, with the peak of the fullest. */
public record JobMemory(
        @Nullable Long requestedBytes,
        @Nullable Long peakBytes,
        @Nullable Long peakAtLeastBytes,
        @Nullable Long maxNodePeakBytes,
        @Nullable PeakSource peakSource,
        boolean peakFinal,
        @Nullable Long cgroupPeakBytes,
        @Nullable Long cacheBytes,
        @Nullable Long sharedBytes,
        @Nullable Double wastedByteSeconds,
        @Nullable Double idleByteSeconds) {

    static JobMemory of(List<NodeRecord> nodes) {
        MemoryUse sum = Totals.ACROSS_NODES.memory(nodes);
        return new JobMemory(
                sum.requestedBytes(),
                sum.peakBytes(),
                sum.peakAtLeastBytes(),
                Totals.max(nodes, node -> node.memory().peakBytes()),
                sum.peakSource(),
                sum.peakFinal(),
                sum.cgroupPeakBytes(),
                sum.cacheBytes(),
                sum.sharedBytes(),
                sum.wastedByteSeconds(),
                sum.idleByteSeconds());
    }
}
