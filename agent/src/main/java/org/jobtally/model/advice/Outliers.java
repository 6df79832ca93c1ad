package org.jobtally.model.advice;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jobtally.model.Outcome;
import org.jobtally.support.Sizes;

/**
 * The few tasks of an array that need a request of their own, so that the others are not sized for them.
 *
 * @param jobs as the scheduler shows them
 */
public record Outliers(Difference why, List<String> jobs, Advice advice) {
    public enum Difference {
        OUT_OF_MEMORY,
        TIMEOUT,
        MORE_MEMORY,
        MORE_TIME
    }

    /** At most one task in this many is an outlier. */
    private static final int ONE_IN = 4;

    /** An outlier needs this many times what the others do, and more by the next two. */
    private static final double RATIO = 2;

    private static final double LEAST_GAP_BYTES = 256.0 * Sizes.MIB;
    private static final double LEAST_GAP_SECONDS = 600;

    /** None unless the jobs are the tasks of one array. */
    public static List<Outliers> among(List<Evidence> jobs, boolean anyAbsent) {
        String array = jobs.get(0).nodes().get(0).details().arrayJobId();
        if (array == null
                || !jobs.stream()
                        .allMatch(
                                job -> array.equals(job.nodes().get(0).details().arrayJobId()))) {
            return List.of();
        }
        List<Evidence> rest = new ArrayList<>(jobs);
        Map<Difference, List<Evidence>> found = new EnumMap<>(Difference.class);
        int fewest = jobs.size() - jobs.size() / ONE_IN;
        found.put(Difference.OUT_OF_MEMORY, take(rest, Evidence::ranOutOfMemory));
        found.put(Difference.TIMEOUT, take(rest, job -> job.outcome() == Outcome.TIMEOUT));
        if (rest.size() < fewest) {
            return List.of();
        }
        if (!anyAbsent && Advisor.doubt(rest) == null) {
            found.put(Difference.MORE_MEMORY, takeLargest(rest, fewest, Outliers::peakBytes, LEAST_GAP_BYTES));
            if (rest.stream().allMatch(job -> TimeAdvice.limitSeconds(job) != null)) {
                found.put(Difference.MORE_TIME, takeLargest(rest, fewest, TimeAdvice::runSeconds, LEAST_GAP_SECONDS));
            }
        }
        return found.entrySet().stream()
                .filter(some -> !some.getValue().isEmpty())
                .map(some -> new Outliers(
                        some.getKey(),
                        some.getValue().stream().map(Evidence::id).toList(),
                        Advisor.of(
                                some.getValue(),
                                null,
                                Advisor.arraySize(jobs.get(0).nodes().get(0)))))
                .toList();
    }

    /** Those far above the largest of the {@code fewest} smallest. */
    private static List<Evidence> takeLargest(
            List<Evidence> rest, int fewest, ToDoubleFunction<Evidence> figure, double leastGap) {
        double usual = rest.stream().mapToDouble(figure).sorted().toArray()[fewest - 1];
        return take(rest, job -> figure.applyAsDouble(job) > Math.max(RATIO * usual, usual + leastGap));
    }

    private static List<Evidence> take(List<Evidence> rest, Predicate<Evidence> differs) {
        List<Evidence> taken = rest.stream().filter(differs).toList();
        rest.removeIf(differs);
        return taken;
    }

    private static double peakBytes(Evidence job) {
        return job.nodes().stream().mapToDouble(MemoryAdvice::peakBytes).max().orElse(0);
    }
}
