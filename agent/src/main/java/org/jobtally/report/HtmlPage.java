package org.jobtally.report;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jobtally.model.CommandUse;
import org.jobtally.support.Amounts;
import org.jobtally.support.Sizes;

/** One file that needs no network and runs no script. It follows the reader's light or dark setting. */
final class HtmlPage implements Page {
    private static final int MOST_ROWS = 100;
    private static final int MOST_SPREAD_ROWS = 6;

    /** With fewer, or all of one size, the table of commands has said it all. */
    private static final int FEWEST_SPREAD_PROCESSES = 3;

    private final StringBuilder body = new StringBuilder();

    @Override
    public void section(String heading) {
        body.append("</section>\n<section>\n<h2>").append(Html.escape(heading)).append("</h2>\n");
    }

    @Override
    public void say(Tone tone, String sentences) {
        body.append("<p class=\"")
                .append(tone.name().toLowerCase(Locale.ROOT))
                .append("\">")
                .append(Html.escape(sentences))
                .append("</p>\n");
    }

    @Override
    public void advise(String sentences, String options) {
        body.append("<p>")
                .append(Html.escape(sentences))
                .append(" Next time: <code>")
                // A click selects one box, which must hold nothing but what goes to one command.
                .append(Html.escape(options).replace(" and ", "</code> and <code>"))
                .append("</code></p>\n");
    }

    @Override
    public void fact(String label, String sentences) {
        body.append("<p class=\"fact\"><b>")
                .append(Html.escape(label))
                .append("</b><span>")
                .append(Html.escape(sentences))
                .append("</span></p>\n");
    }

    @Override
    public void table(Table table) {
        List<String> classes = table.columns().stream()
                .map(column -> " class=\"" + column.kind().name().toLowerCase(Locale.ROOT) + "\">")
                .toList();
        body.append("<div class=\"scroll\"><table>\n<tr>");
        for (int i = 0; i < classes.size(); i++) {
            body.append("<th").append(classes.get(i));
            body.append(Html.escape(table.columns().get(i).heading())).append("</th>");
        }
        for (List<Object> row : table.rows()) {
            body.append("</tr>\n<tr>");
            for (int i = 0; i < classes.size(); i++) {
                body.append("<td")
                        .append(classes.get(i))
                        .append(cell(row.get(i)))
                        .append("</td>");
            }
        }
        body.append("</tr>\n</table></div>\n");
    }

    @Override
    public void chart(Chart chart) {
        body.append(new SvgChart(chart).html());
    }

    /** A row for each command and a column for each doubling of size, shaded by its share of the command's processes. */
    @Override
    public void peaks(List<CommandUse> commands) {
        List<CommandUse> shown = commands.stream()
                .filter(use -> !use.peaks().isEmpty())
                .sorted(Comparator.comparingLong(use -> -use.peakRssBytes()))
                .limit(MOST_SPREAD_ROWS)
                .toList();
        List<Long> bands = shown.stream()
                .flatMap(use -> use.peaks().stream())
                .map(CommandUse.PeakBand::upToBytes)
                .distinct()
                .sorted()
                .toList();
        if (shown.stream().noneMatch(use -> use.peaks().size() > 1 && use.processes() >= FEWEST_SPREAD_PROCESSES)) {
            return;
        }
        section("How large the processes grew");
        body.append("<div class=\"scroll\"><table class=\"spread\">\n<tr><th class=\"text\">UP TO</th>");
        bands.forEach(bytes ->
                body.append("<th>").append(Html.escape(Sizes.format(bytes))).append("</th>"));
        for (CommandUse use : shown) {
            body.append("</tr>\n<tr><td class=\"text\">")
                    .append(Html.escape(use.command()))
                    .append("</td>");
            bands.forEach(bytes -> band(use, bytes));
        }
        body.append("</tr>\n</table></div>\n");
        say(Tone.QUIET, "The number of each command's processes, by the most memory that they held.");
    }

    private void band(CommandUse use, long upToBytes) {
        long processes = use.peaks().stream()
                .filter(band -> band.upToBytes() == upToBytes)
                .mapToLong(CommandUse.PeakBand::processes)
                .sum();
        if (processes == 0) {
            body.append("<td></td>");
            return;
        }
        body.append("<td style=\"background:rgb(var(--shade)/")
                .append(Html.number(10 + 40.0 * processes / Math.max(processes, use.processes())))
                .append("%)\">")
                .append(Amounts.count(processes))
                .append("</td>");
    }

    @Override
    public int mostRows() {
        return MOST_ROWS;
    }

    @Override
    public String finish(String title) {
        return "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                + "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                + "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                + "<title>" + Html.escape(title) + " - jobtally</title>\n<style>\n" + style()
                + "</style>\n</head>\n<body>\n"
                + "<h1>" + Html.escape(title) + "</h1>\n<section>\n" + body + "</section>\n</body>\n</html>\n";
    }

    private static String cell(Object value) {
        if (value instanceof Table.Bar bar) {
            return "<i><i style=\"width:" + Html.number(Math.min(1, bar.share()) * 100) + "%\"></i></i>"
                    + Html.escape(Amounts.percent(bar.share()));
        }
        return Html.escape(value.toString());
    }

    private static String style() {
        try (InputStream css = Objects.requireNonNull(HtmlPage.class.getResourceAsStream("report.css"))) {
            return new String(css.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
