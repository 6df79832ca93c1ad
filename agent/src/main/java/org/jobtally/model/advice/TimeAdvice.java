package org.jobtally.model.advice;

import java.util.List;
import java.util.Objects;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.StepUse;
import org.jobtally.model.advice.Reason.Kind;
import org.jspecify.annotations.Nullable;

/**
 * The time limit to ask for.
 *
 * @param seconds null to keep the limit
 * @param reason for the advice, or for giving none
 */
public record TimeAdvice(@Nullable Long seconds, Reason reason) {
    /** One run says nothing of older nodes, or of neighbours on the memory bus and the file system. */
    private static final double SLOWER = 2;

    /** For prologs and cold caches, which a short job feels most. */
    private static final double EXTRA_SECONDS = 300;

    /** A limit is raised once this much of it was used, and lowered if the advice is at most this much of it. */
    private static final double FITTING_SHARE = 0.8;

    /** Slurm looks at time limits twice a minute, and waits as long for a job to end. */
    private static final double LATE_SECONDS = 60;

    /** Of jobs that completed. Null where a limit or a job's whole time is not known. */
    static @Nullable TimeAdvice of(List<Evidence> jobs) {
        double longest = 0;
        double mostShare = 0;
        long leastLimit = Long.MAX_VALUE;
        for (Evidence job : jobs) {
            Long limit = limitSeconds(job);
            if (limit == null
                    || job.outcome() != Outcome.COMPLETED
                    || job.nodes().stream().noneMatch(TimeAdvice::sawWholeJob)) {
                return null;
            }
            longest = Math.max(longest, runSeconds(job));
            mostShare = Math.max(mostShare, runSeconds(job) / limit);
            leastLimit = Math.min(leastLimit, limit);
        }
        long seconds = roundUp(SLOWER * longest + EXTRA_SECONDS);
        if (mostShare > FITTING_SHARE) {
            return new TimeAdvice(seconds, Kind.NEAR_TIME_LIMIT.of(mostShare));
        }
        return seconds <= FITTING_SHARE * leastLimit
                ? new TimeAdvice(seconds, Kind.RUN_TIME.of(longest))
                : new TimeAdvice(null, Kind.KEEP_TIME.of(mostShare));
    }

    /** Null if no job ran out of time. Slurm can let a job run past its limit. */
    static @Nullable TimeAdvice afterTimeout(List<Evidence> jobs) {
        if (jobs.stream().noneMatch(job -> job.outcome() == Outcome.TIMEOUT)) {
            return null;
        }
        double longest = 1;
        for (Evidence job : jobs) {
            Long limit = job.outcome() == Outcome.TIMEOUT ? limitSeconds(job) : null;
            longest = Math.max(
                    longest,
                    limit == null ? runSeconds(job) : Math.max((double) limit, runSeconds(job) - LATE_SECONDS));
        }
        return new TimeAdvice(roundUp(SLOWER * longest), Kind.OUT_OF_TIME.reason());
    }

    /** The time that counts against the limit, which stands still while a job is suspended. */
    static double runSeconds(Evidence job) {
        return job.nodes().stream()
                .mapToDouble(node -> node.elapsedSeconds()
                        - Objects.requireNonNullElse(node.usage().get(Figure.SUSPENDED_SECONDS), 0.0))
                .reduce(0, Math::max);
    }

    /** A node that joins after a suspension is told of a later end. */
    static @Nullable Long limitSeconds(Evidence job) {
        return job.nodes().stream()
                .map(node -> node.details().get(Fact.TIME_LIMIT_SECONDS))
                .filter(limit -> limit != null && limit > 0)
                .min(Long::compare)
                .orElse(null);
    }

    /** Under salloc, a node sees nothing of the time before the first step or after the last. */
    static boolean sawWholeJob(NodeRecord node) {
        return node.details().scheduler().equals(JobDetails.RUN)
                || !node.steps().stream().allMatch(StepUse::isLaunched);
    }

    private static long roundUp(double seconds) {
        long step = seconds <= 2 * 3600 ? 300 : seconds <= 12 * 3600 ? 900 : 3600;
        return (long) Math.ceil(seconds / step) * step;
    }
}
