package org.jobtally.model.advice;

import java.util.Objects;
import org.jobtally.model.NodeRecord;
import org.jobtally.support.Sizes;

/** The room that a job needs beside its peak, for the file data that it comes back to. */
public final class ReusedFiles {
    /** Every job reads a few libraries and scripts twice, which the margin holds. */
    private static final long NOTABLE_BYTES = 32 * Sizes.MIB;
    /** A need of more than twice the request and this much is the owner's to choose. */
    private static final long FAR_BYTES = 2 * Sizes.GIB;

    private ReusedFiles() {}

    /** 0 where it is unknown or too little to mention. */
    public static long bytes(NodeRecord node) {
        long bytes = Objects.requireNonNullElse(node.memory().reusedFileBytes(), 0L);
        return bytes < NOTABLE_BYTES ? 0 : bytes;
    }

    static boolean isFarAboveRequest(NodeRecord node) {
        long requestBytes = MemoryAdvice.requestBytes(node);
        return requestBytes > 0 && bytes(node) > 2 * requestBytes + FAR_BYTES;
    }

    /** The peak with that room. Where the files are far above the request, all of the request is of use to them. */
    static long withPeakBytes(NodeRecord node) {
        long peakBytes = MemoryAdvice.peakBytes(node);
        return isFarAboveRequest(node) ? Math.max(peakBytes, MemoryAdvice.requestBytes(node)) : peakBytes + bytes(node);
    }
}
