package org.jobtally.model.advice;

import java.util.List;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.State;
import org.jspecify.annotations.Nullable;

/**
 * One job to learn from.
 *
 * @param nodes one record a node
 * @param missingNodes nodes that gave no record, or one that could not be read
 */
public record Sample(
        List<NodeRecord> nodes, State state, @Nullable Outcome outcome, int missingNodes) {

    /** Why this job's figures may fall short of what it needs, as the end of a sentence; null if they do not. */
    @Nullable
    String doubt() {
        if (state == State.RUNNING) {
            return "the job is still running, and may need more later";
        }
        if (outcome != null && outcome != Outcome.COMPLETED && outcome != Outcome.OUT_OF_MEMORY) {
            return "the job " + (outcome == Outcome.FAILED ? "failed" : "was killed")
                    + ", and may have stopped before it needed the most";
        }
        if (missingNodes > 0) {
            return "a node's record is missing, and that node may have needed the most";
        }
        for (NodeRecord node : nodes) {
            MemoryUse memory = node.memory();
            if (node.details().wholeNode()) {
                return "the job was given a whole node, so asking for less would free nothing";
            }
            if (memory.peakBytes() == null) {
                return "the job's peak memory is not known";
            }
            if (memory.peakSource() == PeakSource.SAMPLES) {
                return "sampling can miss the peak";
            }
            if (!node.complete() && !(memory.peakSource() == PeakSource.CGROUP && memory.peakFinal())) {
                return "the figures are incomplete, and may miss the peak";
            }
        }
        return null;
    }
}
