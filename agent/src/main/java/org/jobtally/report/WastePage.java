package org.jobtally.report;

import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jobtally.store.Resource;
import org.jobtally.store.WasteQuery;
import org.jobtally.store.WasteTable;
import org.jobtally.support.Amounts;

/** Who or what wastes most. */
final class WastePage {
    private WastePage() {}

    static void write(WasteTable waste, Page page) {
        String jobs = Amounts.count(waste.jobs(), "job")
                + (waste.since() == null ? "" : " since " + waste.since().truncatedTo(ChronoUnit.SECONDS));
        if (waste.rows().isEmpty()) {
            page.say(Page.Tone.STRONG, "No waste to rank, in " + jobs + ".");
        } else {
            WasteTable.Row worst = waste.rows().get(0);
            page.say(
                    Page.Tone.STRONG,
                    (waste.by() == WasteQuery.By.JOB ? "Job " : "") + worst.name() + " wasted most: "
                            + amount(waste.of(), worst.wastedSeconds()) + ".");
            page.say(
                    Page.Tone.PLAIN,
                    jobs + " wasted " + amount(waste.of(), waste.wastedSeconds()) + " of the "
                            + amount(waste.of(), waste.requestedSeconds()) + " requested.");
            page.section("By " + waste.by().name().toLowerCase(Locale.ROOT));
            page.table(table(waste));
            page.say(
                    Page.Tone.QUIET,
                    "A " + waste.of().hourName() + " is "
                            + (waste.of() == Resource.MEMORY ? "1 GiB" : "a " + waste.of())
                            + " that was requested but not in use for an hour.");
        }
        if (waste.incompleteJobs() > 0) {
            page.say(
                    Page.Tone.QUIET,
                    "* Includes incomplete figures, of " + Amounts.count(waste.incompleteJobs(), "job") + " in all.");
        }
        List<String> caveats = caveats(waste);
        if (!caveats.isEmpty()) {
            page.section("Not ranked");
            caveats.forEach(caveat -> page.say(Page.Tone.PLAIN, caveat));
        }
    }

    static String title(WasteTable waste) {
        return waste.of() == Resource.MEMORY ? "Wasted memory" : "Wasted " + waste.of() + " time";
    }

    private static String amount(Resource of, double seconds) {
        return of == Resource.MEMORY
                ? Amounts.byteSeconds(seconds)
                : Amounts.decimal(of.hours(seconds)) + " " + of.hourName() + "s";
    }

    private static Table table(WasteTable waste) {
        boolean byJob = waste.by() == WasteQuery.By.JOB;
        boolean byCommand = waste.by() == WasteQuery.By.COMMAND;
        Table table = new Table().text(waste.by().name());
        (byJob ? table.text("USER") : table.numbers("JOBS"))
                .numbers(waste.of().hourName().replace("hour", "HOURS"))
                .bars("SHARE OF WASTE");
        if (!byCommand) {
            table.numbers("OF ITS REQUEST");
        }
        for (WasteTable.Row row : waste.rows()) {
            table.row(
                    row.name() + (row.incompleteJobs() > 0 ? " *" : ""),
                    byJob ? Objects.requireNonNullElse(row.user(), Table.UNKNOWN) : Table.count(row.jobs()),
                    Amounts.decimal(waste.of().hours(row.wastedSeconds())),
                    Table.share(row.wastedSeconds(), waste.wastedSeconds()),
                    Table.share(row.wastedSeconds(), row.requestedSeconds()) instanceof Table.Bar unused
                            ? Amounts.percent(unused.share())
                            : Table.UNKNOWN);
        }
        return table;
    }

    static List<String> caveats(WasteTable waste) {
        WasteTable.LeftOut leftOut = waste.leftOut();
        List<String> notes = new ArrayList<>();
        if (leftOut.unknownJobs() > 0) {
            notes.add("Left out: " + Amounts.count(leftOut.unknownJobs(), "job") + " with "
                    + (waste.of() == Resource.MEMORY
                            ? "an unknown peak or request."
                            : "unknown " + waste.of() + " use."));
        }
        if (leftOut.outOfMemoryJobs() > 0) {
            notes.add("Left out: " + Amounts.count(leftOut.outOfMemoryJobs(), "job") + " that ran out of memory.");
        }
        if (leftOut.wholeNodeJobs() > 0) {
            notes.add("Left out: " + Amounts.count(leftOut.wholeNodeJobs(), "whole-node job") + ", in which "
                    + amount(waste.of(), leftOut.wholeNodeUnusedSeconds()) + " went unused.");
        }
        if (waste.skippedRecords() > 0) {
            notes.add("Incomplete: " + Amounts.count(waste.skippedRecords(), "record") + " could not be read.");
            notes.addAll(waste.problems());
        }
        return notes;
    }
}
