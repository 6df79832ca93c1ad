package org.jobtally.sensor.memory;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.CgroupEvent;

/**
 * The trigger of cgroup v1: the kernel signals when usage leaves a band, or reclaim begins. It costs nothing while it
 * waits.
 *
 * <p>Where an old high-water mark stands above the band, it says nothing of how far usage went before the reading that
 * follows a signal. More thresholds, further up, then do.
 */
final class ThresholdTrigger implements Trigger {
    /** Distances above the usage, in half-widths of the band. */
    private static final int[] FURTHER_UP = {2, 8, 32};
    /** Reclaim signals for every 512 pages scanned. After more, the reading came too late to vouch for the cache. */
    private static final long MAX_PROMPT_SIGNALS = 64;

    private final long lowBytes;
    private final long highBytes;
    private final CgroupEvent reclaim;
    /** By usage: the band's edges, then those further up. */
    private final TreeMap<Long, CgroupEvent> thresholds = new TreeMap<>();

    /** Blocks for each threshold. */
    ThresholdTrigger(Path memory, MemoryReading now, long halfWidthBytes) throws IOException {
        lowBytes = now.usageBytes() - halfWidthBytes;
        highBytes = now.usageBytes() + halfWidthBytes;
        reclaim = CgroupEvent.reclaim(memory);
        try {
            add(memory, highBytes);
            if (lowBytes > 0) {
                add(memory, lowBytes);
            }
            for (int distance : FURTHER_UP) {
                long bytes = now.usageBytes() + distance * halfWidthBytes;
                if (now.highWaterBytes() != null && bytes + halfWidthBytes < now.highWaterBytes()) {
                    add(memory, bytes);
                }
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    void listen(KernelLoop loop, Runnable fired) {
        firing().forEach(event -> event.listen(loop, fired));
    }

    @Override
    public boolean covers(MemoryReading now) {
        return now.usageBytes() > lowBytes
                && now.usageBytes() < highBytes
                && firing().allMatch(event -> event.signals() == 0);
    }

    @Override
    public Interval interval(MemoryReading now) {
        Long ceilingBytes = thresholds.tailMap(highBytes).entrySet().stream()
                .filter(threshold -> threshold.getValue().signals() == 0)
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null);
        // Usage that fell out of the band and is back in it may have been anywhere.
        CgroupEvent low = thresholds.get(lowBytes);
        if (low != null && low.signals() > 0 && now.usageBytes() > lowBytes + (highBytes - lowBytes) / 4) {
            return new Interval(ceilingBytes, Interval.Cache.MAYBE_REPLACED);
        }
        boolean prompt = reclaim.signals() <= MAX_PROMPT_SIGNALS;
        return new Interval(ceilingBytes, prompt ? Interval.Cache.KEPT : Interval.Cache.MAYBE_RECLAIMED);
    }

    @Override
    public void close() {
        reclaim.close();
        thresholds.values().forEach(CgroupEvent::close);
    }

    private void add(Path memory, long usageBytes) throws IOException {
        thresholds.put(usageBytes, CgroupEvent.crossing(memory, usageBytes));
    }

    private Stream<CgroupEvent> firing() {
        return Stream.concat(Stream.of(reclaim), thresholds.headMap(highBytes, true).values().stream());
    }
}
