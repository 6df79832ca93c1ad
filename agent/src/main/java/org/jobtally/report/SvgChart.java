package org.jobtally.report;

import java.util.Collections;
import java.util.List;
import org.jobtally.support.Durations;

/** A {@link Chart} in SVG, with its legend. */
final class SvgChart {
    private static final int WIDTH = 880;
    private static final int LEFT = 64;
    private static final int RIGHT = WIDTH - 8;
    private static final int TOP = 20;
    private static final int TICKS = 4;
    private static final int TICK_HEIGHT = 56;
    private static final int LABEL_HEIGHT = 16;
    private static final int MARGIN_BELOW = 24;

    private final Chart chart;
    private final double top;
    private final int rows;
    private final int bottom;
    private final StringBuilder svg = new StringBuilder();
    private final StringBuilder legend = new StringBuilder();

    SvgChart(Chart chart) {
        this.chart = chart;
        top = Math.max(
                chart.top(),
                Math.max(
                        chart.given() == null ? 0 : chart.given().value(),
                        chart.peak() == null ? 0 : chart.peak().value()));
        // One layer needs less height than a stack.
        rows = chart.layers().size() > 1 ? TICKS : TICKS / 2;
        bottom = TOP + rows * TICK_HEIGHT;
    }

    String html() {
        Chart.Level given = chart.given();
        if (given != null) {
            area(new Chart.Layer(
                    "not in use", "unused", Collections.nCopies(chart.total().size(), given.value())));
        }
        axes();
        chart.layers().forEach(this::area);
        if (given != null) {
            level("request", given, LEFT + 6, "start");
        }
        if (chart.peak() != null) {
            level("peak", chart.peak(), RIGHT - 6, "end");
        }
        return "<svg viewBox=\"0 0 " + WIDTH + " " + (bottom + MARGIN_BELOW) + "\" role=\"img\" aria-label=\""
                + Html.escape(chart.title()) + " over time\">\n" + svg + "</svg>\n"
                + "<p class=\"legend\">" + legend + "</p>\n";
    }

    private void area(Chart.Layer layer) {
        List<? extends Number> values = layer.values();
        String name = Html.escape(layer.name());
        svg.append("<path class=\"" + layer.style() + "\" d=\"M" + LEFT + " " + bottom);
        String lastY = "";
        for (int i = 0; i < values.size(); i++) {
            String y = y(values.get(i).doubleValue());
            if (!y.equals(lastY)) {
                svg.append('H').append(x(i * chart.bucketSeconds())).append('V').append(y);
                lastY = y;
            }
        }
        svg.append("H" + RIGHT + "V" + bottom + "Z\"><title>" + name + "</title></path>\n");
        legend.insert(0, "<span><i class=\"" + layer.style() + "\"></i>" + name + "</span> ");
    }

    private void axes() {
        for (int row = 0; row <= rows; row++) {
            double value = top * row / rows;
            line("grid", value);
            text(
                    "axis",
                    Integer.toString(LEFT - 8),
                    y(value),
                    "end",
                    row == 0 ? "0" : chart.format().apply(value));
        }
        for (int tick = 0; tick <= TICKS; tick++) {
            double seconds = chart.elapsedSeconds() * tick / TICKS;
            text(
                    "axis",
                    x(seconds),
                    Integer.toString(bottom + LABEL_HEIGHT),
                    tick == 0 ? "start" : tick == TICKS ? "end" : "middle",
                    tick == 0 ? "start" : Durations.format(seconds));
        }
    }

    private void level(String style, Chart.Level level, int x, String anchor) {
        line(style, level.value());
        text("label", Integer.toString(x), y(level.value()), anchor, level.label());
    }

    private void line(String style, double value) {
        svg.append("<path class=\"" + style + "\" d=\"M" + LEFT + " " + y(value) + "H" + RIGHT + "\"/>\n");
    }

    private void text(String style, String x, String y, String anchor, String text) {
        svg.append("<text class=\"" + style + "\" x=\"" + x + "\" y=\"" + y + "\" text-anchor=\"" + anchor + "\">")
                .append(Html.escape(text))
                .append("</text>\n");
    }

    private String x(double seconds) {
        return Html.number(LEFT + (RIGHT - LEFT) * Math.min(1, seconds / chart.elapsedSeconds()));
    }

    private String y(double value) {
        return Html.number(bottom - (bottom - TOP) * Math.min(1, value / top));
    }
}
