package org.jobtally.kernel.events;

import org.jobtally.netlink.ProcessEvents;
import org.jobtally.netlink.TaskstatsRecord;

/**
 * Takes what the kernel says, on the kernel loop's thread.
 *
 * <p>A batch is the waiting process events, then each CPU's waiting records, then {@link #batchEnd}. So once a batch
 * has caught up, the record of every exit event so far has come. The reverse can take one batch more: a record may
 * precede the fork event of a process that lived entirely within the batch.
 */
public interface KernelEvents extends ProcessEvents {
    /** Called once, before all else. Without process events, no fork, exec or exit will come. */
    void listening(int recordVersion, boolean processEvents);

    /** A thread exited on that CPU. The record is valid until this returns. */
    void taskstats(int cpu, TaskstatsRecord record);

    /** Records of that CPU were dropped or malformed. */
    void recordsLost(int cpu, long count);

    void processEventsLost(long count);

    /**
     * A batch that held anything is always followed by another: about 10 ms later unless it {@link #canWait}, or at once
     * if it had not caught up.
     *
     * @param caughtUp whether every socket was read until it was empty
     */
    void batchEnd(boolean caughtUp);

    /**
     * Whether the next batch may come up to 100 ms later.
     *
     * @param hurry ends that wait
     */
    default boolean canWait(Runnable hurry) {
        return false;
    }
}
