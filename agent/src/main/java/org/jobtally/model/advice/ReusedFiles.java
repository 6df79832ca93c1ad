package org.jobtally.model.advice;

import static org.jobtally.model.advice.MemoryKills.limitBytes;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jobtally.model.Figure;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.advice.Reason.Kind;
import org.jobtally.support.Sizes;

/** The room that a job needs beside its peak, for the file data that it comes back to. */
public final class ReusedFiles {
    /** Every job reads a few libraries and scripts twice, which the margin holds. */
    private static final long NOTABLE_BYTES = 32 * Sizes.MIB;
    /** A need of more than twice the request and this much is the owner's to choose. */
    private static final long FAR_BYTES = 2 * Sizes.GIB;

    /** Advice from history adds this much to every need. */
    private static final long UNKNOWN_NOTABLE_BYTES = 100 * Sizes.MIB;

    private ReusedFiles() {}

    /** 0 where it is unknown or too little to mention. */
    public static long bytes(MemoryUse memory) {
        long bytes = Objects.requireNonNullElse(memory.reusedFileBytes(), 0L);
        return bytes < NOTABLE_BYTES ? 0 : bytes;
    }

    public static long bytes(NodeRecord node) {
        return bytes(node.memory());
    }

    /** Whether its record, as those of 0.1.0, has more cache than a margin holds and does not say if that was reused. */
    static boolean isUnknown(NodeRecord node) {
        double marginBytes = (MemoryAdvice.MARGIN - 1) * MemoryAdvice.peakBytes(node);
        return node.memory().reusedFileBytes() == null
                && Objects.requireNonNullElse(node.memory().cacheBytes(), 0L)
                        > Math.max((double) UNKNOWN_NOTABLE_BYTES, marginBytes);
    }

    static boolean isFarAboveRequest(NodeRecord node) {
        long requestBytes = MemoryAdvice.requestBytes(node);
        return requestBytes > 0 && bytes(node) > 2 * requestBytes + FAR_BYTES;
    }

    /** Whether a limit, the job's or a step's, made it read its files from storage again and again. */
    public static boolean isStarved(NodeRecord node) {
        return node.memory().starved()
                || node.steps().stream().anyMatch(step -> step.memory().starved());
    }

    /** What advice adds to a peak. */
    static long roomBytes(NodeRecord node) {
        return isFarAboveRequest(node) ? 0 : bytes(node);
    }

    static void addNotes(List<NodeRecord> nodes, List<Reason> notes) {
        NodeRecord most = Collections.max(nodes, Comparator.comparingLong(node -> bytes(node.memory())));
        if (isFarAboveRequest(most)) {
            notes.add(Kind.REUSED_FAR_ABOVE_REQUEST.of((double) bytes(most)));
        } else if (bytes(most) > 0) {
            notes.add(Kind.REUSED_FILES.of((double) bytes(most)));
        }
    }

    /** The peak with that room. Where the files are far above the request, all of the request is of use to them. */
    static long withPeakBytes(NodeRecord node) {
        long peakBytes = MemoryAdvice.peakBytes(node);
        if (isFarAboveRequest(node)) {
            return Math.max(peakBytes, MemoryAdvice.requestBytes(node));
        }
        long bytes = peakBytes + bytes(node);
        return fittedAtEase(node) ? Math.min(bytes, Math.max(peakBytes, limitBytes(node))) : bytes;
    }

    /** The files were in its own cache, under a limit that was near its request, and none had to be read again. */
    private static boolean fittedAtEase(NodeRecord node) {
        Long limitBytes = node.usage().get(Figure.LIMIT_BYTES);
        return limitBytes != null
                && limitBytes < 2 * limitBytes(node)
                && Objects.equals(node.usage().get(Figure.STARVED), false)
                && bytes(node) <= Objects.requireNonNullElse(node.memory().cacheBytes(), 0L);
    }
}
