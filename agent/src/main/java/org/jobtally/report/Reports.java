package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.JobReport;
import org.jobtally.model.merge.Merge;
import org.jobtally.store.WasteTable;
import org.jobtally.support.Amounts;
import org.jobtally.support.Json;

/** Writes each kind of report in each format, as UTF-8. Colour applies to text alone. Streams are left open. */
public final class Reports {
    private Reports() {}

    public static void write(Format format, JobReport job, OutputStream out, boolean colour) throws IOException {
        switch (format) {
            case JSON -> Json.writePretty(job, out);
            case CSV -> JobCsv.write(List.of(job), out);
            case TEXT, HTML ->
                show(
                        page(format, "Job " + job.displayId(), colour),
                        page -> JobPage.write(job, Instant.now(), page),
                        out);
        }
        out.flush();
    }

    public static void write(Format format, GroupReport group, OutputStream out, boolean colour) throws IOException {
        switch (format) {
            case JSON -> Json.writePretty(group, out);
            case CSV -> JobCsv.write(group.jobs(), out);
            case TEXT, HTML ->
                show(
                        page(format, Amounts.count(group.jobs().size(), "job"), colour),
                        page -> GroupPage.write(group, page),
                        out);
        }
        out.flush();
    }

    public static void write(Format format, WasteTable waste, OutputStream out, boolean colour) throws IOException {
        switch (format) {
            case JSON -> Json.writePretty(waste, out);
            case CSV -> writeCsv(waste, out);
            case TEXT, HTML -> show(page(format, "Wasted memory", colour), page -> WastePage.write(waste, page), out);
        }
        out.flush();
    }

    /** One node's summary as plain text, under a line that sets it off from the job's own output. */
    public static String nodeSummary(NodeRecord record) {
        JobReport job = Merge.ofOneNode(record);
        TextPage page = new TextPage(false);
        page.say(Page.Tone.PLAIN, "---- jobtally: job " + job.displayId() + " on " + record.node() + " ----");
        JobPage.write(job, Instant.now(), page);
        return page.finish();
    }

    /** What a ranking leaves out, for a format that has no place to say so. */
    public static List<String> caveats(WasteTable waste) {
        return WastePage.caveats(waste);
    }

    private static Page page(Format format, String title, boolean colour) {
        return format == Format.HTML ? new HtmlPage(title) : new TextPage(colour);
    }

    private static void show(Page page, Consumer<Page> content, OutputStream out) throws IOException {
        content.accept(page);
        out.write(page.finish().getBytes(StandardCharsets.UTF_8));
    }

    private static void writeCsv(WasteTable waste, OutputStream out) throws IOException {
        out.write(Csv.line(List.of(
                "by",
                "name",
                "user",
                "jobs",
                "incomplete_jobs",
                "wasted_byte_seconds",
                "requested_byte_seconds",
                "wasted_gib_hours")));
        for (WasteTable.Row row : waste.rows()) {
            out.write(Csv.line(Arrays.asList(
                    waste.by(),
                    row.name(),
                    row.user(),
                    row.jobs(),
                    row.incompleteJobs(),
                    row.wastedByteSeconds(),
                    row.requestedByteSeconds(),
                    row.wastedByteSeconds() / Amounts.BYTE_SECONDS_PER_GIB_HOUR)));
        }
    }
}
