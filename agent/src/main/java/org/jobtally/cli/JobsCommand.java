package org.jobtally.cli;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;
import org.jobtally.report.JobsPage;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.RecentJobs;
import org.jobtally.support.Amounts;
import org.jobtally.support.Json;
import org.jobtally.support.Log;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "jobs",
        description = "Lists your jobs, newest first, with the memory that each requested and needed.",
        footer = {"", "Examples:", "  jobtally jobs", "  jobtally jobs --since 90d --name 'align*' --format csv"},
        sortOptions = false)
public final class JobsCommand implements Callable<Integer> {
    private static final int TEXT_LINES = 20;

    /** Where these fill the text's lines, it reads no further back. */
    private static final int RECENT_DAYS = 7;

    /** Further ones are counted. */
    private static final int MAX_PROBLEMS = 20;

    private enum Syntax {
        TEXT,
        JSON,
        CSV
    }

    @Option(
            names = "--since",
            paramLabel = "WHEN",
            order = 1,
            description = "Only jobs that still run, or ended since then: 7d, today or 2026-01-05.")
    private @Nullable String since;

    @Option(
            names = "--name",
            paramLabel = "GLOB",
            order = 2,
            description = "Only jobs whose name or group fits, such as 'align*'.")
    private @Nullable String name;

    @Option(names = "--user", paramLabel = "USER", order = 3, description = "That user's jobs, if you may see them.")
    private @Nullable String user;

    @Option(
            names = "--limit",
            paramLabel = "N",
            order = 4,
            description = "The most lines: " + TEXT_LINES + " for text without --since, and otherwise all.")
    private @Nullable Integer limit;

    @Option(names = "--format", paramLabel = "FORMAT", order = 5, description = "text (the default), json or csv.")
    private Syntax format = Syntax.TEXT;

    @Mixin
    private Destination destination = new Destination();

    @Mixin
    private SourceOptions sources = new SourceOptions();

    private final transient List<String> problems = new ArrayList<>();
    private transient long moreProblems;

    @Override
    public Integer call() {
        int lines = Objects.requireNonNullElse(
                limit, format == Syntax.TEXT && since == null ? TEXT_LINES : RecentJobs.MAX_ROWS);
        if (lines < 1) {
            throw CommandFailure.usage("the limit must be 1 or more");
        }
        Instant from = SourceOptions.since(since);
        JobSource source = sources.open();
        boolean screenful = format == Syntax.TEXT && from == null && limit == null;
        List<JobRow> recent = screenful ? read(source, Instant.now().minus(Duration.ofDays(RECENT_DAYS))) : List.of();
        List<JobRow> rows = recent.size() > lines ? recent : read(source, from);
        if (rows.isEmpty() && !problems.isEmpty()) {
            throw CommandFailure.failed("cannot list the jobs: " + String.join("; ", problems));
        }
        problems.forEach(Log::warn);
        if (moreProblems > 0) {
            Log.warn("and " + Amounts.count(moreProblems, "more problem"));
        }
        List<JobRow> first = rows.subList(0, Math.min(lines, rows.size()));
        destination.write((out, colour) -> {
            switch (format) {
                case TEXT -> {
                    String heading = recent.size() > lines
                            ? "The last " + RECENT_DAYS + " days; for more, give --since.\n\n"
                            : "";
                    String text = rows.isEmpty()
                            ? none(source)
                            : JobsPage.text(rows, lines, ZonedDateTime.now(ZoneId.systemDefault()));
                    out.write((heading + text).getBytes(StandardCharsets.UTF_8));
                }
                case CSV -> JobsPage.writeCsv(first, out);
                case JSON -> {
                    for (JobRow row : first) {
                        Json.writeLine(row, out);
                    }
                }
            }
        });
        return 0;
    }

    private List<JobRow> read(JobSource source, @Nullable Instant from) {
        problems.clear();
        moreProblems = 0;
        try {
            Grouping grouping = sources.config().get(Grouping.KEY);
            return RecentJobs.of(
                    source, SourceOptions.uidOf(user), from, sources.viewer(), grouping, this::isNamed, this::note);
        } catch (IOException e) {
            throw CommandFailure.failed(String.valueOf(e.getMessage()));
        }
    }

    private void note(String problem) {
        if (problems.size() < MAX_PROBLEMS) {
            problems.add(problem);
        } else {
            moreProblems++;
        }
    }

    private boolean isNamed(JobRow row) {
        String glob = name;
        return glob == null
                || Stream.of(row.naming().name(), row.naming().group())
                        .anyMatch(text -> text != null && JobFilter.fits(glob, text));
    }

    private String none(JobSource source) {
        boolean admin = sources.viewer().seesAll();
        String whose = user == null ? "of yours" : "of " + user + (admin ? "" : " that you may see");
        return SafeText.forTerminal("No jobs " + whose + (name == null ? "" : " named " + name)
                        + (since == null ? "" : " since " + since) + " in " + source.location() + "."
                        + (admin && user == null ? " For another user's, give --user." : ""))
                + "\n";
    }
}
