package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.List;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.JobReport;
import org.jobtally.model.merge.Merge;
import org.jobtally.store.WasteTable;

/** Writes each kind of report in each format, as UTF-8. Colour applies to text alone. Streams are left open. */
public final class Reports {
    private Reports() {}

    public static void write(Format format, JobReport job, OutputStream out, boolean colour) throws IOException {
        format.output(colour).write(job, out);
        out.flush();
    }

    public static void write(Format format, GroupReport group, OutputStream out, boolean colour) throws IOException {
        format.output(colour).write(group, out);
        out.flush();
    }

    public static void write(Format format, WasteTable waste, OutputStream out, boolean colour) throws IOException {
        format.output(colour).write(waste, out);
        out.flush();
    }

    /** One node's summary as plain text, under a line that sets it off from the job's own output. */
    public static String nodeSummary(NodeRecord record) {
        JobReport job = Merge.ofOneNode(record);
        TextPage page = new TextPage(false);
        page.say(Page.Tone.PLAIN, "---- jobtally: job " + job.displayId() + " on " + record.node() + " ----");
        JobPage.write(job, Instant.now(), page);
        return page.finish("");
    }

    /** What a ranking leaves out, for a format that has no place to say so. */
    public static List<String> caveats(WasteTable waste) {
        return WastePage.caveats(waste);
    }
}
