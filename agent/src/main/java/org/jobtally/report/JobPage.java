package org.jobtally.report;

import java.time.Instant;
import org.jobtally.model.StepUse;
import org.jobtally.model.merge.JobReport;

/** One job's report, the answer first. */
final class JobPage {
    private JobPage() {}

    static void write(JobReport job, Instant now, Page page) {
        Verdict.write(job, page);
        if (!job.commands().isEmpty()) {
            page.section("Commands");
            JobTables.commands(job, page);
        }
        new GpuText(job).section(page);
        for (Chart chart : Charts.of(job)) {
            page.section(chart.title());
            page.chart(chart);
        }
        page.peaks(job.commands());
        if (job.nodes().size() + job.missingNodes().size() > 1) {
            page.section("Nodes");
            JobTables.nodes(job, page);
        }
        if (job.steps().stream().anyMatch(JobPage::isOwnStep)) {
            page.section("Steps");
            JobTables.steps(job, page);
        }
        page.section("Details");
        JobFigures.write(job, now, page);
        AdviceText.of(job.advice()).explain(page);
    }

    /** A job with only the steps that every job has would just repeat its own figures. */
    private static boolean isOwnStep(StepUse step) {
        return !step.step().equals("batch") && !step.step().equals("extern");
    }
}
