package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jobtally.model.history.GroupAdvice;
import org.jobtally.report.history.AdvicePage;
import org.jobtally.store.WasteTable;
import org.jobtally.support.Amounts;

/**
 * The waste of one user or account, and what to request instead.
 *
 * @param groups with the most at stake first
 */
public record Digest(String whose, WasteTable waste, List<GroupAdvice> groups) {
    /** Few enough for a mail. */
    private static final int MOST_GROUPS = 20;

    /** In a format for people. */
    public void write(Format format, OutputStream out, boolean colour) throws IOException {
        Page page = (Page) format.output(colour);
        WastePage.write(waste, page);
        AdvicePage.write(page, groups.subList(0, Math.min(MOST_GROUPS, groups.size())));
        if (groups.size() > MOST_GROUPS) {
            page.section("More");
            page.say(
                    Page.Tone.QUIET,
                    "For " + Amounts.count(groups.size() - MOST_GROUPS, "more group") + ", run: jobtally advise");
        }
        out.write(page.finish(WastePage.title(waste) + " of " + whose).getBytes(StandardCharsets.UTF_8));
    }
}
