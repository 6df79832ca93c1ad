package org.jobtally.report;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jobtally.model.Outcome;
import org.jobtally.model.advice.Outliers;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.Amounts;
import org.jobtally.support.Sizes;

/** Several jobs as a table, with one request for them all. */
final class GroupPage {
    private static final int MOST_NAMED = 8;

    private GroupPage() {}

    static void write(GroupReport group, Page page) {
        List<JobReport> jobs = group.jobs();
        page.say(Page.Tone.STRONG, headline(jobs));
        AdviceText advice = AdviceText.of(group.advice());
        if (group.outliers().isEmpty()) {
            AdviceText.advise(page, spread(group), group.advice());
        } else {
            page.say(Page.Tone.PLAIN, spread(group));
            long most = jobs.size()
                    - group.outliers().stream()
                            .mapToLong(some -> some.jobs().size())
                            .sum();
            group.outliers().forEach(some -> AdviceText.advise(page, words(some), some.advice()));
            AdviceText.advise(
                    page,
                    "The other " + Amounts.count(most)
                            + (group.advice().memory() == null ? " have no advice: see below." : " fit one request."),
                    group.advice());
        }
        group.problems().forEach(problem -> page.say(Page.Tone.WARNING, "Incomplete: " + Verdict.sentence(problem)));

        page.section("Jobs");
        Table table = new Table()
                .text("JOB")
                .text("OUTCOME")
                .numbers("ELAPSED", "CPU TIME", "REQUESTED", "NEEDED")
                .bars("OF REQUEST");
        for (JobReport job : jobs) {
            Long requestedBytes = Verdict.fullestNode(job).memory().requestedBytes();
            Long peakBytes = job.memory().maxNodePeakBytes();
            table.row(
                    job.displayId() + (job.complete() ? "" : "*"),
                    JobFigures.outcome(job),
                    Table.time(job.elapsedSeconds()),
                    Table.time(job.cpu().seconds()),
                    Table.size(requestedBytes),
                    Table.size(peakBytes),
                    job.wholeNode() ? "whole node" : Table.share(peakBytes, requestedBytes));
        }
        page.table(table);
        if (jobs.stream().anyMatch(job -> job.nodesExpected() > 1)) {
            page.say(Page.Tone.QUIET, "Memory is that of each job's fullest node.");
        }
        if (!jobs.stream().allMatch(JobReport::complete)) {
            page.say(Page.Tone.QUIET, "* Incomplete. The job's own report says why.");
        }
        page.section("Details");
        advice.explain(page);
        group.outliers()
                .forEach(some -> page.facts(
                        "Outliers",
                        AdviceText.of(some.advice()).reasons().stream()
                                .limit(1)
                                .map(reason -> names(some) + ": " + reason)
                                .toList()));
    }

    private static String names(Outliers some) {
        int more = some.jobs().size() - MOST_NAMED;
        return String.join(", ", more > 0 ? some.jobs().subList(0, MOST_NAMED) : some.jobs())
                + (more > 0 ? " and " + Amounts.count(more) + " more" : "");
    }

    private static String words(Outliers some) {
        return names(some)
                + switch (some.why()) {
                    case OUT_OF_MEMORY -> " ran out of memory.";
                    case TIMEOUT -> " ran out of time.";
                    case MORE_MEMORY -> " needed far more memory.";
                    case MORE_TIME -> " ran far longer.";
                };
    }

    /** Empty for a job in which nothing went wrong. */
    private static String mishap(JobReport job) {
        if (Verdict.ranOutOfMemory(job)) {
            return "ran out of memory";
        }
        return switch (Objects.requireNonNullElse(job.outcome(), Outcome.COMPLETED)) {
            case TIMEOUT -> "ran out of time";
            case CANCELLED -> "got cancelled";
            case KILLED -> "got killed";
            case FAILED -> "failed";
            default -> job.assessment().causeProgram() == null ? "" : "had a main program fail";
        };
    }

    private static String headline(List<JobReport> jobs) {
        Map<String, Long> mishaps = jobs.stream()
                .map(GroupPage::mishap)
                .filter(mishap -> !mishap.isEmpty())
                .collect(Collectors.groupingBy(mishap -> mishap, LinkedHashMap::new, Collectors.counting()));
        if (!mishaps.isEmpty()) {
            StringJoiner text = new StringJoiner(", ", "", ".").setEmptyValue("");
            mishaps.forEach((mishap, count) -> text.add(Amounts.count(count)
                    + (text.length() == 0 ? " of " + Amounts.count(jobs.size(), "job") + " " : " ")
                    + mishap));
            return text.toString();
        }
        String ofGpus = GpuText.headline(jobs);
        if (ofGpus != null) {
            return ofGpus;
        }
        List<JobReport> blamed = jobs.stream().filter(Verdict::blames).toList();
        if (blamed.isEmpty()) {
            return Amounts.count(jobs.size(), "job") + ", with no waste to show.";
        }
        double wastedByteSeconds = blamed.stream()
                .mapToDouble(job -> Objects.requireNonNull(job.memory().wastedByteSeconds()))
                .sum();
        return (blamed.size() < jobs.size() ? Amounts.count(blamed.size()) + " of " : "")
                + Amounts.count(jobs.size(), "job") + " wasted " + Amounts.byteSeconds(wastedByteSeconds) + ".";
    }

    private static String spread(GroupReport group) {
        GroupReport.Spread peaks = group.peaks();
        if (peaks == null) {
            return "Their peak memory is not known.";
        }
        int unknown = group.jobs().size() - peaks.jobs();
        if (unknown == 0 && Sizes.format(peaks.minBytes()).equals(Sizes.format(peaks.maxBytes()))) {
            return "Each peaked at " + Sizes.format(peaks.maxBytes()) + ".";
        }
        return "Their peaks run from " + Sizes.format(peaks.minBytes()) + " to " + Sizes.format(peaks.maxBytes())
                + "; half are within " + Sizes.format(peaks.medianBytes())
                + (peaks.jobs() >= 10 ? ", and 9 in 10 within " + Sizes.format(peaks.p90Bytes()) : "")
                + (unknown > 0 ? "; " + Amounts.count(unknown) + " unknown." : ".");
    }
}
