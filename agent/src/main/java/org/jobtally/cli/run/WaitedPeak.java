package org.jobtally.cli.run;

import static org.jobtally.model.Known.larger;

import java.util.Objects;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.PeakSource;
import org.jobtally.support.RecordShape;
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
        memory = RecordShape.with(MemoryUse.class, memory, "peakBytes", larger(bytes, memory.peakBytes()));
        memory =
                RecordShape.with(MemoryUse.class, memory, "peakAtLeastBytes", larger(bytes, memory.peakAtLeastBytes()));
        PeakSource source = Objects.requireNonNullElse(memory.peakSource(), PeakSource.SAMPLES);
        return record.with("memory", RecordShape.with(MemoryUse.class, memory, "peakSource", source));
    }

    private static long ownPeakBytes() {
        String peak = ProcessTree.status(ProcessHandle.current().pid(), "VmHWM");
        return peak == null
                ? Long.MAX_VALUE
                : Long.parseLong(peak.replace("kB", "").strip()) * Sizes.KIB;
    }
}
