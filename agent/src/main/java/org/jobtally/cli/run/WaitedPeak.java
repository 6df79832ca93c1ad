package org.jobtally.cli.run;

import java.util.Objects;
import org.jobtally.model.Figure;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.PeakSource;
import org.jobtally.support.Sizes;

/**
 * Raises a peak that no cgroup vouches for to the largest process that {@code wait4} knows of. That figure has what
 * samples miss, and what a process held before an exec, which its exit record forgets.
 */
final class WaitedPeak {
    private WaitedPeak() {}

    static NodeRecord raise(NodeRecord record, Ending ending) {
        MemoryUse memory = record.memory();
        long bytes = ending.largestRssBytes();
        // A child's ru_maxrss starts at its parent's size, so it says something only above ours.
        if (memory.peakSource() == PeakSource.CGROUP || bytes <= ownPeakBytes()) {
            return record;
        }
        PeakSource source = Objects.requireNonNullElse(memory.peakSource(), PeakSource.SAMPLES);
        return record.withUsage(record.usage()
                .atLeast(Figure.PEAK_BYTES, bytes)
                .atLeast(Figure.PEAK_AT_LEAST_BYTES, bytes)
                .with(Figure.PEAK_SOURCE, source));
    }

    private static long ownPeakBytes() {
        String peak = ProcessTree.status(ProcessHandle.current().pid(), "VmHWM");
        return peak == null
                ? Long.MAX_VALUE
                : Long.parseLong(peak.replace("kB", "").strip()) * Sizes.KIB;
    }
}
