package org.jobtally.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import org.jobtally.model.JobId;
import org.jobtally.model.TaskRow;
import org.jobtally.report.tasks.TaskFormat;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "tasks",
        description = "Shows the memory and CPUs that running jobs use now, for each task, step and node.",
        footer = {"", "Example:", "  jobtally tasks 4211 --watch"},
        sortOptions = false)
public final class TasksCommand implements Callable<Integer> {
    private static final Duration WATCH_PAUSE = Duration.ofMillis(1500);
    private static final String CLEAR_SCREEN = "\033[H\033[J";

    enum RowFormat {
        TEXT,
        JSON,
        INFLUX
    }

    @Parameters(
            paramLabel = "JOB",
            arity = "0..1",
            description = "A job (104), a step (104.0), an array (100) or its task (100_3)."
                    + " By default, every job that you may see.")
    private @Nullable String job;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            order = 1,
            description = "text (the default), json (one object a line) or influx (InfluxDB's line protocol).")
    private RowFormat format = RowFormat.TEXT;

    @Option(names = "--parsable", order = 2, description = "Columns separated by |, under a header; sizes in bytes.")
    private boolean parsable;

    @Option(names = "--watch", order = 3, description = "Show it anew every 2 seconds, until the job ends.")
    private boolean watch;

    @Mixin
    private Destination destination = new Destination();

    @Mixin
    private SourceOptions sources = new SourceOptions();

    @Override
    public Integer call() {
        if (parsable && format != RowFormat.TEXT) {
            throw CommandFailure.usage("--parsable is a format of its own; leave out --format");
        }
        JobId id = job == null ? null : JobChoice.parse(job);
        JobSource source = sources.open();
        Viewer viewer = sources.viewer();
        List<TaskRow> rows = read(source, id, viewer);
        if (id != null && rows.isEmpty()) {
            throw CommandFailure.failed("no running job " + id + (viewer.seesAll() ? "" : " of yours") + "; looked in "
                    + source.location());
        }
        TaskFormat chosen = parsable ? TaskFormat.PARSABLE : TaskFormat.valueOf(format.name());
        boolean redraws = watch && chosen == TaskFormat.TEXT && destination.isScreen();
        destination.write((out, colour) -> {
            print(redraws ? CLEAR_SCREEN : "", out);
            chosen.write(rows, Instant.now(), out);
            for (List<TaskRow> latest = rows; watch && !latest.isEmpty(); ) {
                out.flush();
                LockSupport.parkNanos(WATCH_PAUSE.toNanos());
                latest = read(source, id, viewer);
                if (chosen == TaskFormat.TEXT) {
                    print(redraws && !latest.isEmpty() ? CLEAR_SCREEN : "\n", out);
                }
                if (chosen == TaskFormat.TEXT && id != null && latest.isEmpty()) {
                    print("Job " + id + " has ended.\n", out);
                } else {
                    chosen.writeMore(latest, Instant.now(), out);
                }
            }
        });
        return 0;
    }

    private static List<TaskRow> read(JobSource source, @Nullable JobId id, Viewer viewer) {
        List<TaskRow> rows = new ArrayList<>();
        try {
            source.tasks(id, viewer, rows::add);
        } catch (IOException e) {
            throw CommandFailure.failed("cannot read tasks: " + e.getMessage());
        }
        if (id != null) {
            rows.removeIf(row -> id.stepOf(row.jobId()) != null && !Objects.equals(id.stepOf(row.jobId()), row.step()));
        }
        return rows;
    }

    private static void print(String text, OutputStream out) throws IOException {
        out.write(text.getBytes(StandardCharsets.UTF_8));
    }
}
