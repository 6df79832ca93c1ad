package org.jobtally.store.local;

import java.util.List;
import org.jobtally.collect.Checkpoint;

/**
 * A running job's checkpoint file.
 *
 * @param instance the words that tell this job from a requeue under the same id, joined by spaces
 * @param rowBytes the part of the rows file that the checkpoint covers
 */
record SavedJob(int format, String bootId, String instance, long rowBytes, long lostRows, Checkpoint checkpoint) {
    static final int FORMAT = 1;

    List<String> identities() {
        return List.of(instance.split(" ", -1));
    }

    /** The job may have gained a directory since it was saved. A requeue has at least one in an old one's place. */
    boolean isOf(List<String> identities) {
        return identities.containsAll(identities());
    }
}
