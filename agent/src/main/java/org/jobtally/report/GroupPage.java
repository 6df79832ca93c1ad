package org.jobtally.report;

import java.util.List;
import java.util.Objects;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.Amounts;
import org.jobtally.support.Sizes;

/** Several jobs as a table, with one request for them all. */
final class GroupPage {
    private GroupPage() {}

    static void write(GroupReport group, Page page) {
        List<JobReport> jobs = group.jobs();
        page.say(Page.Tone.STRONG, headline(jobs));
        AdviceText advice = AdviceText.of(group.advice());
        advice.advise(page, spread(group));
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
    }

    private static String headline(List<JobReport> jobs) {
        long killed = jobs.stream().filter(Verdict::ranOutOfMemory).count();
        if (killed > 0) {
            return Amounts.count(killed) + " of " + Amounts.count(jobs.size(), "job") + " ran out of memory.";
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
