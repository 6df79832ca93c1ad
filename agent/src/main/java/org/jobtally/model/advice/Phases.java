package org.jobtally.model.advice;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Timeline;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** Finds the job that holds memory for a long time because one short phase needs it. */
final class Phases {
    /** The peak phase is where the job uses more than this share of its peak. */
    private static final double HIGH_SHARE = 1 / 3.0;

    private static final double LEAST_REST_SECONDS = 2;
    private static final long LEAST_DROP_BYTES = 64 * Sizes.MIB;

    private Phases() {}

    /** Null unless splitting helps on every node. The phases given are those of the fullest. */
    static Advice.@Nullable Split split(List<NodeRecord> nodes) {
        Advice.Split fullest = null;
        long fullestBytes = -1;
        double freedByteSeconds = 0;
        for (NodeRecord node : nodes) {
            Advice.Split split = node.timeline() == null ? null : split(node, node.timeline());
            if (split == null) {
                return null;
            }
            freedByteSeconds += split.freedByteSeconds();
            if (MemoryAdvice.peakBytes(node) > fullestBytes) {
                fullestBytes = MemoryAdvice.peakBytes(node);
                fullest = split;
            }
        }
        return fullest == null
                ? null
                : new Advice.Split(
                        fullest.peakFromSeconds(),
                        fullest.peakUntilSeconds(),
                        fullest.restSeconds(),
                        fullest.restBytes(),
                        freedByteSeconds);
    }

    private static Advice.@Nullable Split split(NodeRecord node, Timeline timeline) {
        long peakBytes = MemoryAdvice.peakBytes(node);
        List<Long> used = timeline.usedBytes();
        int[] high = IntStream.range(0, used.size())
                .filter(bucket -> used.get(bucket) > HIGH_SHARE * peakBytes)
                .toArray();
        if (high.length == 0) {
            // The peak was too brief to show in the means, so there is no telling which part would need it.
            return null;
        }
        // The bucket on each side holds the edge of the phase.
        int from = Math.max(0, high[0] - 1);
        int until = Math.min(used.size(), high[high.length - 1] + 2);
        double fromSeconds = from * timeline.bucketSeconds();
        double untilSeconds = Math.min(node.elapsedSeconds(), until * timeline.bucketSeconds());
        double restSeconds = node.elapsedSeconds() - (untilSeconds - fromSeconds);
        long restBytes = Math.max(
                Math.max(highest(used, 0, from), highest(used, until, used.size())),
                largestProcessOutside(node, timeline, from, until));
        for (Timeline.Series series : timeline.commands()) {
            // These are processes' peaks. One that lives on after its own cannot be split.
            List<Long> peaks = series.rssBytes();
            restBytes = Math.max(restBytes, Math.max(highest(peaks, 0, from), highest(peaks, until, peaks.size())));
        }

        double singleRequestBytes = MemoryAdvice.MARGIN * peakBytes;
        if (MemoryAdvice.requestBytes(node) >= peakBytes) {
            singleRequestBytes = Math.min(singleRequestBytes, (double) MemoryAdvice.requestBytes(node));
        }
        double freedByteSeconds = (singleRequestBytes - MemoryAdvice.MARGIN * restBytes) * restSeconds;
        boolean worthIt = restSeconds >= LEAST_REST_SECONDS
                && peakBytes - restBytes >= LEAST_DROP_BYTES
                && freedByteSeconds > singleRequestBytes * node.elapsedSeconds() / 2;
        return worthIt ? new Advice.Split(fromSeconds, untilSeconds, restSeconds, restBytes, freedByteSeconds) : null;
    }

    /** A bucket's mean hides a spike, but a command that ran only outside the peak phase had its own peak there. */
    private static long largestProcessOutside(NodeRecord node, Timeline timeline, int from, int until) {
        Set<String> outside = new HashSet<>();
        for (Timeline.Series series : timeline.commands()) {
            if (highest(series.rssBytes(), from, until) == 0) {
                outside.add(series.command());
            }
        }
        return node.commands().stream()
                .filter(use -> outside.contains(use.command()))
                .mapToLong(CommandUse::peakRssBytes)
                .max()
                .orElse(0);
    }

    private static long highest(List<Long> values, int from, int until) {
        long highest = 0;
        for (int i = from; i < Math.min(until, values.size()); i++) {
            highest = Math.max(highest, values.get(i));
        }
        return highest;
    }
}
