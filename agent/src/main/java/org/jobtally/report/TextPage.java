package org.jobtally.report;

import java.util.List;
import java.util.Locale;
import org.jobtally.model.CommandUse;
import org.jobtally.support.Durations;
import org.jobtally.support.SafeText;

/** A page of 80 columns. All that it adds is ASCII, so it reads the same in any locale and in a job's output file. */
public final class TextPage implements Page {
    static final int WIDTH = 80;

    private static final int MOST_ROWS = 10;
    private static final int LABEL_WIDTH = 9;
    private static final int CHART_ROWS = 4;
    private static final int CHART_COLUMNS = 60;
    private static final int AXIS_WIDTH = 10;
    private static final String BOLD = "1";
    private static final String DIM = "2";
    private static final String GREEN = "1;32";
    private static final String YELLOW = "33";

    private final StringBuilder text = new StringBuilder();
    private final boolean colour;

    public TextPage(boolean colour) {
        this.colour = colour;
    }

    @Override
    public void section(String title) {
        if (!text.isEmpty()) {
            text.append('\n');
        }
    }

    @Override
    public void say(Tone tone, String sentences) {
        String style = switch (tone) {
            case STRONG -> BOLD;
            case PLAIN -> "";
            case WARNING -> YELLOW;
            case QUIET -> DIM;
        };
        Columns.wrap(SafeText.forTerminal(sentences), WIDTH).forEach(part -> line(styled(style, part)));
    }

    @Override
    public void advise(String sentences, String options) {
        List<String> lines = Columns.wrap(SafeText.forTerminal(sentences), WIDTH);
        lines.subList(0, lines.size() - 1).forEach(this::line);
        String last = lines.get(lines.size() - 1);
        String next = "Next time: ";
        boolean fits = Columns.width(last) + 1 + next.length() + options.length() <= WIDTH;
        line(last + (fits ? " " : "\n") + next + styled(GREEN, options));
    }

    @Override
    public void fact(String label, String sentences) {
        String head = styled(BOLD, label) + " ".repeat(Math.max(1, LABEL_WIDTH - label.length()));
        for (String part : Columns.wrap(SafeText.forTerminal(sentences), WIDTH - LABEL_WIDTH)) {
            line(head + part);
            head = " ".repeat(LABEL_WIDTH);
        }
    }

    @Override
    public void table(Table table) {
        List<String> lines = TextTable.lines(table, WIDTH);
        line(styled(BOLD, lines.get(0)));
        lines.subList(1, lines.size()).forEach(this::line);
    }

    /** Scaled to its own highest point, since against a request that is far too large it would be flat. */
    @Override
    public void chart(Chart chart) {
        List<? extends Number> values = chart.total();
        double[] columns = new double[CHART_COLUMNS];
        for (int column = 0; column < CHART_COLUMNS; column++) {
            int from = column * values.size() / CHART_COLUMNS;
            int until = Math.max(from + 1, (column + 1) * values.size() / CHART_COLUMNS);
            for (int at = from; at < until; at++) {
                columns[column] = Math.max(columns[column], values.get(at).doubleValue());
            }
        }
        line(styled(BOLD, chart.title().toUpperCase(Locale.ROOT))
                + (chart.given() == null ? "" : " (" + chart.given().label() + ")"));
        for (int row = CHART_ROWS - 1; row >= 0; row--) {
            StringBuilder marks = new StringBuilder();
            for (double value : columns) {
                double filled = value / chart.top() * CHART_ROWS - row;
                marks.append(filled >= 0.75 ? '#' : filled >= 0.25 || (row == 0 && value > 0) ? '.' : ' ');
            }
            String label = row == CHART_ROWS - 1 ? chart.format().apply(chart.top()) : row == 0 ? "0" : "";
            line((Columns.right(label, AXIS_WIDTH - 2) + " |" + marks).stripTrailing());
        }
        line(" ".repeat(AXIS_WIDTH) + "start"
                + Columns.right(Durations.format(chart.elapsedSeconds()), CHART_COLUMNS - "start".length()));
    }

    @Override
    public void peaks(List<CommandUse> commands) {}

    @Override
    public int mostRows() {
        return MOST_ROWS;
    }

    @Override
    public String finish(String title) {
        return text.toString();
    }

    private void line(String line) {
        text.append(line).append('\n');
    }

    private String styled(String style, String safeText) {
        return colour && !style.isEmpty() ? "\u001b[" + style + "m" + safeText + "\u001b[0m" : safeText;
    }
}
