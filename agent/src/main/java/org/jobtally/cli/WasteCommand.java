package org.jobtally.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jobtally.model.advice.MemoryFloor;
import org.jobtally.model.history.GroupAdvice;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.History;
import org.jobtally.model.history.JobRow;
import org.jobtally.report.Digest;
import org.jobtally.report.Format;
import org.jobtally.report.Reports;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Resource;
import org.jobtally.store.Viewer;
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
            "Ranks commands, users, accounts or jobs by the memory, CPU or GPU time that they wasted.",
            "It counts ended jobs: everyone's for an admin, and your own otherwise."
        },
        footer = {
            "",
            "Examples:",
            "  jobtally waste --by user --since 7d",
            "  jobtally waste --of gpu --by job",
            "  jobtally waste --user ada --since 7d --format html --output digest.html"
        },
        sortOptions = false)
public final class WasteCommand implements Callable<Integer> {
    @Option(
            names = "--by",
            paramLabel = "WHAT",
            order = 1,
            description = "command (the default), user, account or job.")
    private WasteQuery.By by = WasteQuery.By.COMMAND;

    @Option(names = "--of", paramLabel = "WHAT", order = 2, description = "memory (the default), cpu or gpu.")
    private Resource of = Resource.MEMORY;

    @Option(
            names = "--since",
            paramLabel = "WHEN",
            order = 3,
            description = "Only jobs that ended since then: 7d, today, 2026-01-05 or 2026-01-05T09:00:00Z. By default,"
                    + " all that are stored.")
    private @Nullable String since;

    @Option(
            names = "--user",
            paramLabel = "USER",
            order = 4,
            description = "Only that user's jobs. Text and HTML then add their advice.")
    private @Nullable String user;

    @Option(names = "--account", paramLabel = "NAME", order = 5, description = "The same for an account.")
    private @Nullable String account;

    @Option(
            names = "--limit",
            paramLabel = "N",
            order = 6,
            description = "The most rows: " + WasteQuery.DEFAULT_LIMIT
                    + " by default, or for json and csv the limit of " + WasteQuery.MAX_LIMIT + ".")
    private @Nullable Integer limit;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            order = 7,
            description = "text (the default), json, csv or html.")
    private Format format = Format.TEXT;

    @Mixin
    private Destination destination = new Destination();

    @Mixin
    private SourceOptions sources = new SourceOptions();

    @Override
    public Integer call() {
        if ("".equals(account)) {
            throw CommandFailure.usage("--account needs a name");
        }
        try {
            write(query(), sources.open());
        } catch (IOException e) {
            throw CommandFailure.failed(String.valueOf(e.getMessage()));
        }
        return 0;
    }

    private void write(WasteQuery query, JobSource source) throws IOException {
        WasteTable table;
        try (ProgressLine progress = ProgressLine.onStderr()) {
            table = source.waste(query, sources.viewer(), progress);
        }
        if (!isForPrograms() && (user != null || account != null)) {
            String whose =
                    (user == null ? "account " + account : user + (account == null ? "" : " in account " + account));
            Digest digest = new Digest(whose, table, advice(query, source));
            destination.write((out, colour) -> digest.write(format, out, colour));
            return;
        }
        destination.write((out, colour) -> Reports.write(format, table, out, colour));
        if (format == Format.CSV) {
            Reports.caveats(table).forEach(Log::info);
        }
    }

    /** For the groups that ran in the period, but from all their runs: a quiet week must not lower the advice. */
    private List<GroupAdvice> advice(WasteQuery query, JobSource source) throws IOException {
        Grouping grouping = sources.config().get(Grouping.KEY);
        Viewer viewer = sources.viewer();
        Map<Long, Set<String>> groupsByUid = new TreeMap<>();
        Consumer<JobRow> note = row -> {
            Long uid = row.uid();
            String group = row.naming().group();
            if (uid != null
                    && group != null
                    && (account == null || account.equals(row.naming().account()))) {
                groupsByUid.computeIfAbsent(uid, unused -> new HashSet<>()).add(group);
            }
        };
        // The ranking has named the period's problems.
        source.rows(query.filter(), viewer, grouping, note, problem -> {});
        List<GroupAdvice> advice = new ArrayList<>();
        for (Map.Entry<Long, Set<String>> owner : groupsByUid.entrySet()) {
            History history = new History(MemoryFloor.bytes());
            Consumer<JobRow> add = row -> {
                if (owner.getValue().contains(row.naming().group())) {
                    history.add(row);
                }
            };
            try {
                source.rows(new JobFilter(owner.getKey(), null, null), viewer, grouping, add, Log::warn);
                advice.addAll(history.advice());
            } catch (IllegalArgumentException e) {
                throw new IOException("cannot advise uid " + owner.getKey() + ": " + e.getMessage(), e);
            }
        }
        advice.sort(Comparator.comparingDouble(GroupAdvice::stakeByteSeconds).reversed());
        return advice;
    }

    private boolean isForPrograms() {
        return format == Format.JSON || format == Format.CSV;
    }

    private WasteQuery query() throws IOException {
        try {
            return new WasteQuery(
                    by,
                    of,
                    SourceOptions.since(since),
                    user == null ? null : Long.valueOf(SourceOptions.uidOf(user)),
                    account,
                    limit != null ? limit : isForPrograms() ? WasteQuery.MAX_LIMIT : WasteQuery.DEFAULT_LIMIT);
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage(String.valueOf(e.getMessage()));
        }
    }
}
