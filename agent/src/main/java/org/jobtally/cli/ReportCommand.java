package org.jobtally.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobtally.model.JobId;
import org.jobtally.model.merge.FoundJobs;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.JobReport;
import org.jobtally.report.Format;
import org.jobtally.report.Reports;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jobtally.support.Log;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "report",
        description = {
            "Shows what a job used and wasted, and what to ask for next time.",
            "It covers all the job's nodes, running or ended. Several jobs, or an array, give a table and one request"
                    + " that fits all but an array's outliers."
        },
        footer = {"", "Examples:", "  jobtally report 4211", "  jobtally report 4211 --format html --output job.html"},
        sortOptions = false)
public final class ReportCommand implements Callable<Integer> {
    /** A comma within brackets is part of one id. */
    private static final Pattern BETWEEN_IDS = Pattern.compile(",(?![^\\[]*])");

    @Parameters(
            paramLabel = "JOB",
            description = "A job (104), a step (104.0), an array (100) or its task (100_3), or a component (200+1)."
                    + " Inside a job, that job by default.")
    private List<String> jobs = new ArrayList<>();

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            order = 1,
            description = "text (the default), json, csv or html.")
    private Format format = Format.TEXT;

    @Mixin
    private Destination destination = new Destination();

    @Mixin
    private JobChoice choice = new JobChoice();

    @Mixin
    private SourceOptions sources = new SourceOptions();

    /** The jobs that were found are reported even if another was not; the exit code is then 1. */
    @Override
    public Integer call() {
        List<JobId> ids = jobs.isEmpty()
                ? List.of(JobChoice.enclosing(System.getenv()))
                : jobs.stream()
                        .flatMap(typed -> Stream.of(BETWEEN_IDS.split(typed, -1)))
                        .distinct()
                        .map(JobChoice::parse)
                        .toList();
        JobSource source = sources.open();
        Viewer viewer = sources.viewer();
        List<FoundJobs> found = new ArrayList<>();
        List<String> unknown = new ArrayList<>();
        String step = null;
        for (JobId id : ids) {
            FoundJobs some = choice.find(id, ids.size(), source, viewer);
            step = JobChoice.listedStep(id, some);
            if (step != null && !step.equals(id.step())) {
                Log.info(id + " is not listed by itself: the job has so many steps that the later ones are summed as '"
                        + step + "'. For its processes, run: jobtally processes " + id.text());
            }
            if (some.attempts().isEmpty()) {
                unknown.add(choice.notFound(id, some, source, viewer));
            }
            found.add(some);
        }
        if (ids.size() == 1 && found.get(0).attempts().size() == 1) {
            JobReport job = found.get(0).reports().get(0);
            JobReport shown = step == null ? job : job.withOnlyStep(step);
            destination.write((out, colour) -> Reports.write(format, shown, out, colour));
        } else if (unknown.size() < ids.size()) {
            GroupReport group = GroupReport.of(found);
            destination.write((out, colour) -> Reports.write(format, group, out, colour));
        }
        unknown.forEach(Log::info);
        return unknown.isEmpty() ? 0 : 1;
    }
}
