package org.jobtally.collect;

import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.model.NodeRecord;

/** A running job at one moment. Whoever asked for it does its arithmetic, off the loop. */
public final class LiveSnapshot {
    private final Draft draft;

    LiveSnapshot(Draft draft) {
        this.draft = draft;
    }

    /** Call it once. It has no timeline. */
    public NodeRecord toRecord() {
        return TrackedJob.withoutCpuEnergy(draft.toRecord(false));
    }

    public long rssBytes() {
        long sum = 0;
        for (ProcessSample sample : draft.samples) {
            sum += sample.rssBytes();
        }
        return sum;
    }

    public long vmBytes() {
        long sum = 0;
        for (ProcessSample sample : draft.samples) {
            sum += sample.vmBytes();
        }
        return sum;
    }
}
