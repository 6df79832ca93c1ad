package org.jobtally.cli;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobtally.model.advice.MemoryFloor;
import org.jobtally.model.history.Backtest;
import org.jobtally.model.history.GroupAdvice;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.History;
import org.jobtally.model.history.JobRow;
import org.jobtally.model.history.ResourceRequest;
import org.jobtally.report.Page;
import org.jobtally.report.TextPage;
import org.jobtally.report.history.AdvicePage;
import org.jobtally.report.history.BatchOptions;
import org.jobtally.report.history.JobsCsv;
import org.jobtally.report.history.WorkflowConfig;
import org.jobtally.store.JobFilter;
import org.jobtally.store.Since;
import org.jobtally.support.Amounts;
import org.jobtally.support.Log;
import org.jobtally.support.config.Config;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "advise",
        description = "Says what to request for each of your recurring jobs, from its earlier runs.",
        footer = {
            "",
            "Examples:",
            "  jobtally advise --since 30d --backtest",
            "  jobtally advise --script align.sh",
            "  jobtally advise --format nextflow --output sizes.config"
        },
        sortOptions = false)
public final class AdviseCommand implements Callable<Integer> {
    /** Options stand at a script's head. */
    private static final int SCRIPT_HEAD_BYTES = 1 << 20;

    private enum Syntax {
        TEXT,
        JSON,
        SNAKEMAKE,
        SNAKEMAKE7,
        NEXTFLOW
    }

    @Parameters(paramLabel = "GLOB", description = "Only jobs whose group or name fits, such as 'align*'.")
    private List<String> globs = new ArrayList<>();

    @Option(
            names = "--since",
            paramLabel = "WHEN",
            order = 1,
            description = "Only runs that ended since then: 7d, today or 2026-01-05. By default, all that are stored.")
    private @Nullable String since;

    @Option(
            names = "--from",
            paramLabel = "FILE",
            order = 2,
            description = "Read a CSV of 'jobtally jobs', or - for stdin, in place of the site's records.")
    private @Nullable Path from;

    @Option(
            names = "--script",
            paramLabel = "FILE",
            order = 3,
            description = "Print the #SBATCH lines to change in this batch script.")
    private @Nullable Path script;

    @Option(names = "--backtest", order = 4, description = "Say what the advice would have saved and killed.")
    private boolean backtest;

    @Option(names = "--user", paramLabel = "USER", order = 5, description = "That user's jobs, if you may see them.")
    private @Nullable String user;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            order = 6,
            description = "text (the default), json, snakemake, snakemake7 or nextflow.")
    private Syntax format = Syntax.TEXT;

    @Mixin
    private Destination destination = new Destination();

    @Mixin
    private SourceOptions sources = new SourceOptions();

    /** What the script would submit. */
    private record Submission(String group, ResourceRequest request) {}

    @Override
    public Integer call() {
        if (format != Syntax.TEXT && format != Syntax.JSON && (backtest || script != null)) {
            throw CommandFailure.usage("--backtest and --script go with --format text or json");
        }
        Config config = sources.config();
        Grouping grouping = config.get(Grouping.KEY);
        Submission submission = script == null ? null : submission(script, grouping);
        History history = new History(MemoryFloor.bytes());
        try {
            read(grouping, row -> {
                if (isNamed(row)
                        && (submission == null
                                || submission.group().equals(row.naming().group()))) {
                    history.add(row);
                }
            });
            List<GroupAdvice> groups = history.advice(submission == null ? null : submission.request());
            if (groups.isEmpty() && (submission != null || !globs.isEmpty())) {
                throw CommandFailure.failed("found no earlier run of "
                        + (submission != null ? submission.group() : String.join(" or ", globs))
                        + "; 'jobtally jobs' shows each job's group");
            }
            write(groups, history);
        } catch (IllegalArgumentException e) {
            throw CommandFailure.failed(String.valueOf(e.getMessage()));
        }
        return 0;
    }

    private boolean isNamed(JobRow row) {
        return globs.isEmpty()
                || Stream.of(row.naming().group(), row.naming().name())
                        .filter(Objects::nonNull)
                        .anyMatch(name -> globs.stream().anyMatch(glob -> JobFilter.fits(glob, name)));
    }

    private void read(Grouping grouping, Consumer<JobRow> rows) {
        Instant earliest;
        try {
            earliest = since == null ? null : Since.parse(since, Instant.now());
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage(String.valueOf(e.getMessage()));
        }
        Path file = from;
        if (file == null) {
            try {
                JobFilter filter = new JobFilter(SourceOptions.uidOf(user), null, earliest);
                sources.open().rows(filter, sources.viewer(), grouping, rows, Log::warn);
            } catch (IOException e) {
                throw CommandFailure.failed(String.valueOf(e.getMessage()));
            }
            return;
        }
        try (InputStream in = file.toString().equals("-") ? System.in : Files.newInputStream(file)) {
            Consumer<JobRow> wanted = row -> {
                Instant end =
                        row.lifetime().start().plusMillis((long) (row.lifetime().elapsedSeconds() * 1000));
                if ((earliest == null || !end.isBefore(earliest)) && (user == null || user.equals(row.user()))) {
                    rows.accept(row);
                }
            };
            JobsCsv.read(in, grouping, wanted, warning -> Log.warn(file + ": " + warning));
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    private static Submission submission(Path script, Grouping grouping) {
        try (InputStream in = Files.newInputStream(script)) {
            BatchOptions options =
                    BatchOptions.ofScript(new String(in.readNBytes(SCRIPT_HEAD_BYTES), StandardCharsets.UTF_8));
            String name = options.byName().getOrDefault("job-name", String.valueOf(script.getFileName()));
            Grouping.Group group = grouping.of(name, options.byName().get("comment"), null);
            if (group == null) {
                throw new IllegalArgumentException("any job may be called '" + name + "'; give it a --job-name");
            }
            if (options.byName().containsKey("mem-per-gpu")) {
                Log.warn("Slurm takes --mem only in place of --mem-per-gpu");
            }
            return new Submission(group.name(), options.request());
        } catch (IOException | IllegalArgumentException e) {
            throw unreadable(script, e);
        }
    }

    private static CommandFailure unreadable(Path file, Exception e) {
        String cause = e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
        return CommandFailure.usage(file + ": " + (e instanceof NoSuchFileException ? "no such file" : cause));
    }

    private void write(List<GroupAdvice> groups, History history) {
        Backtest replay = backtest ? history.backtest() : null;
        destination.write(
                switch (format) {
                    case JSON -> (out, colour) -> AdvicePage.writeJson(groups, history.ungroupedRuns(), replay, out);
                    case TEXT -> (out, colour) -> writeText(groups, history.ungroupedRuns(), replay, out, colour);
                    case SNAKEMAKE, SNAKEMAKE7 -> text(WorkflowConfig.snakemake(groups, format == Syntax.SNAKEMAKE7));
                    case NEXTFLOW -> text(WorkflowConfig.nextflow(groups));
                });
    }

    private static Destination.Content text(String text) {
        return (out, colour) -> out.write(text.getBytes(StandardCharsets.UTF_8));
    }

    private void writeText(
            List<GroupAdvice> groups, int ungroupedRuns, @Nullable Backtest replay, OutputStream out, boolean colour)
            throws IOException {
        Page page = new TextPage(colour);
        if (script != null) {
            for (GroupAdvice group : groups) {
                text(AdvicePage.scriptLines(group)).write(out, colour);
            }
        } else if (groups.isEmpty()) {
            page.say(Page.Tone.STRONG, "Found no recurring job to advise on.");
        } else {
            AdvicePage.write(page, groups);
        }
        if (ungroupedRuns > 0) {
            page.section("Left out");
            page.say(
                    Page.Tone.PLAIN,
                    "Left out: " + Amounts.count(ungroupedRuns, "job")
                            + " with a name that any job may have, such as wrap or bash. Give a --job-name.");
        }
        if (replay != null) {
            AdvicePage.write(page, replay);
        }
        text(page.finish("")).write(out, colour);
    }
}
