package org.jobtally.model.merge;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jobtally.model.advice.Advice;
import org.jobtally.model.advice.Advisor;
import org.jobtally.model.advice.Evidence;
import org.jobtally.model.advice.Outliers;
import org.jobtally.model.advice.Reason;
import org.jspecify.annotations.Nullable;

/**
 * Several jobs, such as the tasks of an array, with one request that fits all but the outliers.
 *
 * @param problems records that could not be read, whose jobs may be missing here
 * @param peaks the spread of the peaks of the jobs' fullest nodes; null if none is known
 */
public record GroupReport(
        int schema,
        boolean complete,
        List<String> problems,
        @Nullable Spread peaks,
        Advice advice,
        List<Outliers> outliers,
        List<JobReport> jobs) {

    /** Of the {@code jobs} whose peak is known. */
    public record Spread(int jobs, long minBytes, long medianBytes, long p90Bytes, long maxBytes) {}

    /** The jobs that several ids mean, each once. At least one must have been found. */
    public static GroupReport of(List<FoundJobs> found) {
        Set<List<Object>> seen = new HashSet<>();
        Set<String> problems = new LinkedHashSet<>();
        List<Evidence> evidence = new ArrayList<>();
        long missing = 0;
        List<JobReport> jobs = new ArrayList<>();
        for (FoundJobs some : found) {
            problems.addAll(some.problems());
            missing += some.missingJobs();
            for (Attempt attempt : some.attempts()) {
                if (seen.add(List.of(attempt.first().cluster(), attempt.first().jobId(), attempt.start()))) {
                    Merge merge = new Merge(attempt.records(), some.problemsOf(attempt));
                    evidence.add(merge.evidence());
                    jobs.add(merge.report(null));
                }
            }
        }
        Reason absent = !problems.isEmpty()
                ? Reason.Kind.UNREADABLE_RECORD.reason()
                : missing > 0 ? Reason.Kind.MISSING_JOBS.of((double) missing) : null;
        List<Outliers> outliers = Outliers.among(evidence, absent != null);
        Set<String> apart =
                outliers.stream().flatMap(some -> some.jobs().stream()).collect(Collectors.toSet());
        evidence.removeIf(job -> apart.contains(job.id()));
        return new GroupReport(
                JobReport.SCHEMA,
                absent == null && jobs.stream().allMatch(JobReport::complete),
                List.copyOf(problems),
                spread(jobs),
                advice(jobs, evidence, absent),
                outliers,
                List.copyOf(jobs));
    }

    /** The components of a heterogeneous job differ on purpose, so the largest one's request is no advice. */
    private static Advice advice(List<JobReport> jobs, List<Evidence> evidence, @Nullable Reason absent) {
        long components = jobs.stream()
                .map(job -> job.labels().hetJobOffset())
                .filter(Objects::nonNull)
                .distinct()
                .count();
        return components > 1
                ? Advice.withheld(
                        Reason.Kind.COMPONENTS.reason().about(jobs.get(0).displayId()))
                : Advisor.of(evidence, absent, jobs.size());
    }

    private static @Nullable Spread spread(List<JobReport> jobs) {
        List<Long> peaks = jobs.stream()
                .map(job -> job.memory().maxNodePeakBytes())
                .filter(Objects::nonNull)
                .sorted()
                .toList();
        return peaks.isEmpty()
                ? null
                : new Spread(peaks.size(), peaks.get(0), rank(peaks, 50), rank(peaks, 90), rank(peaks, 100));
    }

    /** The nearest rank, so that each figure is one job's real peak. */
    private static long rank(List<Long> sorted, int percent) {
        return sorted.get((sorted.size() * percent + 99) / 100 - 1);
    }
}
