package org.jobtally.model.history;

import java.util.Objects;
import org.jobtally.model.Outcome;
import org.jobtally.model.State;

/**
 * What sizing needs of a row, small enough to keep a million. A figure that is not known is 0.
 *
 * @param id tells a row that came twice from two runs that were alike
 * @param runSeconds against the limit; a lower bound unless {@code showsTime}
 * @param bytes the need of a whole run, and a lower bound for any other
 * @param cpus needed for each task
 */
record PastRun(
        int id,
        double startSeconds,
        double seconds,
        double runSeconds,
        boolean showsTime,
        long bytes,
        int cpus,
        int nodes,
        Result result,
        ResourceRequest request) {

    enum Result {
        /** It completed, and shows its need. */
        WHOLE,
        /** It failed, still runs or was not wholly measured. */
        PARTIAL,
        OUT_OF_MEMORY,
        TIMEOUT
    }

    static PastRun of(JobRow row, ResourceRequest request) {
        Long need = row.memory().memoryNeedBytes();
        long peak = Objects.requireNonNullElse(row.memory().memoryPeakBytes(), 0L);
        double seconds = row.lifetime().elapsedSeconds();
        Result result = result(row, request);
        return new PastRun(
                Objects.hash(row.cluster(), row.jobId(), row.attempt()),
                row.lifetime().start().toEpochMilli() / 1000.0,
                seconds,
                Objects.requireNonNullElse(row.runSeconds(), seconds),
                row.runSeconds() != null,
                need != null ? need : result == Result.OUT_OF_MEMORY ? Math.max(peak, request.bytes()) : peak,
                Objects.requireNonNullElse(row.cpu().cpusPerTaskNeeded(), 0),
                Math.max(1, Objects.requireNonNullElse(row.cpu().nodes(), 1)),
                result,
                request);
    }

    private static Result result(JobRow row, ResourceRequest request) {
        Outcome outcome = row.lifetime().outcome();
        if (outcome == Outcome.OUT_OF_MEMORY) {
            return Result.OUT_OF_MEMORY;
        }
        // Without hooks, a timeout shows only as a job that was ended at its limit.
        boolean atLimit =
                request.seconds() > 0 && Objects.requireNonNullElse(row.runSeconds(), 0.0) >= request.seconds();
        if (outcome == Outcome.TIMEOUT || (outcome == Outcome.KILLED && atLimit)) {
            return Result.TIMEOUT;
        }
        boolean completed = row.lifetime().state() == State.ENDED && (outcome == null || outcome == Outcome.COMPLETED);
        return completed && row.complete() && row.memory().memoryNeedBytes() != null ? Result.WHOLE : Result.PARTIAL;
    }

    double endSeconds() {
        return startSeconds + seconds;
    }

    double nodeSeconds() {
        return seconds * nodes;
    }
}
