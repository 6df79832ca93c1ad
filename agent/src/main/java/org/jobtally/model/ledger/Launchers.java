package org.jobtally.model.ledger;

import java.util.Set;
import org.jobtally.model.ProcessFigures;
import org.jobtally.support.Sizes;

/** Tells the processes that only start others and wait for them: those on the site's list, and any that behaved so. */
record Launchers(Set<String> listed) {
    /** Above what a workflow's driver or a container's runtime needs for itself. */
    private static final long LARGE_BYTES = 128 * Sizes.MIB;
    /** A large process answers for its own memory, unless a descendant is this many times larger. */
    private static final int DWARFED = 4;
    /** Of one CPU: enough to poll, and to pass a child's output on. */
    private static final double WAITING_LOAD = 0.1;

    boolean includes(ProcessFigures process) {
        long bytes = process.ownRssBytes();
        if (bytes >= LARGE_BYTES && DWARFED * bytes > process.descendantPeakBytes) {
            return false;
        }
        long aloneNanos = process.elapsedNanos - process.childNanos;
        boolean waited = process.childNanos > aloneNanos
                && process.cpuNanos() + process.cpuWaitNanos - aloneNanos <= WAITING_LOAD * (double) process.childNanos;
        return waited || listed.contains(process.command);
    }
}
