package org.jobtally.cli;

import java.io.IOException;
import java.util.Comparator;
import java.util.concurrent.Callable;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.merge.Attempt;
import org.jobtally.model.merge.FoundJobs;
import org.jobtally.model.merge.JobReport;
import org.jobtally.report.Format;
import org.jobtally.report.ProcessList;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jobtally.support.Amounts;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "processes",
        description = "Lists every process of a job, node by node, in the order in which they ended.",
        footer = {"", "Example:", "  jobtally processes 4211 --format csv --output processes.csv"},
        sortOptions = false)
public final class ProcessesCommand implements Callable<Integer> {
    enum RowFormat {
        TEXT,
        JSON,
        CSV
    }

    @Parameters(
            paramLabel = "JOB",
            arity = "0..1",
            description = "A job (104), a step (104.0), an array (100) or its task (100_3), or a component (200+1)."
                    + " Inside a job, that job by default.")
    private @Nullable String job;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            order = 1,
            description = "text (the default), json (one object a line) or csv.")
    private RowFormat format = RowFormat.TEXT;

    @Mixin
    private Destination destination = new Destination();

    @Mixin
    private JobChoice choice = new JobChoice();

    @Mixin
    private SourceOptions sources = new SourceOptions();

    private boolean failed;

    /** A node whose rows cannot be read is named and skipped; the exit code is then 1. */
    @Override
    public Integer call() {
        JobId id = job == null ? JobChoice.enclosing(System.getenv()) : JobChoice.parse(job);
        JobSource source = sources.open();
        Viewer viewer = sources.viewer();
        FoundJobs found = choice.find(id, 1, source, viewer);
        if (found.attempts().isEmpty()) {
            throw CommandFailure.failed(choice.notFound(id, found, source, viewer));
        }
        JobChoice.listedStep(id, found);
        destination.write((out, colour) -> {
            ProcessList list = new ProcessList(Format.valueOf(format.name()), out);
            for (Attempt attempt : found.attempts()) {
                attempt.records().stream()
                        .sorted(Comparator.comparing(NodeRecord::node))
                        .forEach(record -> list(record, id.stepOf(record.jobId()), source, viewer, list));
            }
        });
        for (JobReport report : found.reports()) {
            report.incompleteReasons()
                    .forEach(reason -> Log.warn("job " + report.displayId() + " is incomplete: " + reason));
        }
        return failed ? 1 : 0;
    }

    private void list(NodeRecord record, @Nullable String step, JobSource source, Viewer viewer, ProcessList list) {
        String where = "job " + record.jobId() + " on " + record.node();
        long[] rows = {0};
        try {
            source.processes(record, viewer, row -> {
                rows[0]++;
                if (step == null || step.equals(row.step())) {
                    list.accept(row);
                }
            });
        } catch (IOException e) {
            failed = true;
            Log.info("cannot list all processes of " + where + ": " + e.getMessage());
            return;
        }
        Long processes = record.processes();
        if (record.state() == State.ENDED && processes != null && rows[0] < processes) {
            Log.warn("only " + Amounts.count(rows[0]) + " of the " + Amounts.count(processes, "process") + " of "
                    + where + " have rows; the others expired or were not kept");
        }
    }
}
