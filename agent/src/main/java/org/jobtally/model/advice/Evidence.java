package org.jobtally.model.advice;

import java.util.List;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.advice.Reason.Kind;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one run of a job.
 *
 * @param id as the scheduler shows it
 * @param nodes one record a node
 * @param lacksNode a node gave no record
 * @param hasUnreadable a record that may be this job's could not be read
 */
public record Evidence(
        String id, List<NodeRecord> nodes, @Nullable Outcome outcome, boolean lacksNode, boolean hasUnreadable) {

    /**
     * The least request on that node that holds the run and its steps' own requests; null if the run does not show it.
     * After a kill for memory, the one that was too little.
     */
    public @Nullable Long needBytes(NodeRecord on) {
        long requestBytes = MemoryAdvice.requestBytes(on);
        if (ranOutOfMemory()
                && MemoryKills.advice(List.of(this), nodes).reason().kind() != Kind.STEP_OUT_OF_MEMORY) {
            return Math.max(requestBytes, MemoryAdvice.peakBytes(on));
        }
        if (!ranOutOfMemory() && (doubt() != null || nodes.stream().anyMatch(ReusedFiles::isUnknown))) {
            return null;
        }
        double most = 0;
        for (NodeRecord node : nodes) {
            // Asked per CPU, a node with fewer CPUs gets that much less.
            boolean scales = on.details().memPerCpuBytes() != null && MemoryAdvice.requestBytes(node) > 0;
            double scale = scales ? (double) requestBytes / MemoryAdvice.requestBytes(node) : 1;
            most = Math.max(most, scale * MemoryAdvice.leastBytes(node));
        }
        return Math.round(most);
    }

    /** The time that counted against the limit; null unless a node saw all of it. */
    public @Nullable Double runSeconds() {
        return nodes.stream().anyMatch(TimeAdvice::sawWholeJob) ? TimeAdvice.runSeconds(this) : null;
    }

    /** As asked for, or else as given; null if neither is known. */
    public static @Nullable Integer cpusPerTask(NodeRecord node) {
        Integer allocated = node.cpu().allocated();
        return node.details().cpusPerTask() != null || allocated == null
                ? node.details().cpusPerTask()
                : Integer.valueOf(Math.max(1, allocated / CpuAdvice.tasks(node)));
    }

    /** Also while the job runs on. */
    boolean ranOutOfMemory() {
        return outcome == Outcome.OUT_OF_MEMORY || nodes.stream().anyMatch(NodeRecord::hadMemoryKill);
    }

    /** Why the figures may fall short of what the job needs; null if they do not. */
    @Nullable
    Kind doubt() {
        if (nodes.stream().anyMatch(node -> node.state() == State.RUNNING)) {
            return Kind.RUNNING;
        }
        if (outcome != null && outcome != Outcome.COMPLETED) {
            return outcome == Outcome.FAILED ? Kind.FAILED : Kind.KILLED;
        }
        if (FailedPrograms.main(nodes) != null) {
            return Kind.PROGRAM_FAILED;
        }
        if (lacksNode || hasUnreadable) {
            return lacksNode ? Kind.MISSING_NODE : Kind.UNREADABLE_RECORD;
        }
        for (NodeRecord node : nodes) {
            if (node.details().wholeNode()) {
                return Kind.WHOLE_NODE;
            }
            if (node.memory().peakBytes() == null) {
                return Kind.UNKNOWN_PEAK;
            }
            if (node.memory().peakSource() == PeakSource.SAMPLES) {
                return Kind.SAMPLED_PEAK;
            }
            if (!node.complete() && !hasKernelsPeak(node)) {
                return Kind.INCOMPLETE;
            }
        }
        return null;
    }

    /** Whatever the agent missed is in the peak of a cgroup that lasted. */
    private static boolean hasKernelsPeak(NodeRecord node) {
        return node.memory().peakSource() == PeakSource.CGROUP
                && node.memory().peakFinal()
                && StepUse.hadOneCgroup(node.steps());
    }
}
