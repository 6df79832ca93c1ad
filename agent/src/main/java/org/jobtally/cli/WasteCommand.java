package org.jobtally.cli;

import java.io.IOException;
import java.time.Instant;
import java.util.concurrent.Callable;
import org.jobtally.report.Format;
import org.jobtally.report.Reports;
import org.jobtally.store.JobSource;
import org.jobtally.store.Since;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "waste",
        description = {
            "Ranks commands, users, accounts or jobs by the memory that they wasted.",
            "It counts ended jobs: everyone's for an admin, and your own otherwise."
        },
        footer = {"", "Example:", "  jobtally waste --by user --since 7d"},
        sortOptions = false)
public final class WasteCommand implements Callable<Integer> {
    @Option(
            names = "--by",
            paramLabel = "WHAT",
            order = 1,
            description = "command (the default), user, account or job.")
    private WasteQuery.By by = WasteQuery.By.COMMAND;

    @Option(
            names = "--since",
            paramLabel = "WHEN",
            order = 2,
            description = "Only jobs that ended since then: 7d, today, 2026-01-05 or 2026-01-05T09:00:00Z. By default,"
                    + " all that are stored.")
    private @Nullable String since;

    @Option(
            names = "--limit",
            paramLabel = "N",
            order = 3,
            description = "The most rows: " + WasteQuery.DEFAULT_LIMIT
                    + " by default, or for json and csv the limit of " + WasteQuery.MAX_LIMIT + ".")
    private @Nullable Integer limit;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            order = 4,
            description = "text (the default), json, csv or html.")
    private Format format = Format.TEXT;

    @Mixin
    private Destination destination = new Destination();

    @Mixin
    private SourceOptions sources = new SourceOptions();

    @Override
    public Integer call() {
        WasteQuery query = query();
        JobSource source = sources.open();
        WasteTable table;
        try (ProgressLine progress = ProgressLine.onStderr()) {
            table = source.waste(query, sources.viewer(), progress);
        } catch (IOException e) {
            throw CommandFailure.failed(String.valueOf(e.getMessage()));
        }
        destination.write((out, colour) -> Reports.write(format, table, out, colour));
        if (format == Format.CSV) {
            Reports.caveats(table).forEach(Log::info);
        }
        return 0;
    }

    private WasteQuery query() {
        boolean forPrograms = format == Format.JSON || format == Format.CSV;
        try {
            return new WasteQuery(
                    by,
                    since == null ? null : Since.parse(since, Instant.now()),
                    limit != null ? limit : forPrograms ? WasteQuery.MAX_LIMIT : WasteQuery.DEFAULT_LIMIT);
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage(String.valueOf(e.getMessage()));
        }
    }
}
