package org.jobtally.report;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jobtally.support.Amounts;
import org.jobtally.support.SafeText;

/** Lays a {@link Table} out in aligned columns. */
public final class TextTable {
    private static final int BAR_WIDTH = 10;
    private static final int NARROWEST_TEXT = 8;

    private TextTable() {}

    /** The heading and the rows. Text columns are cut, the widest first, to keep within {@code mostWidth}. */
    public static List<String> lines(Table table, int mostWidth) {
        List<Table.Column> columns = table.columns();
        List<List<String>> rows = new ArrayList<>();
        rows.add(columns.stream().map(Table.Column::heading).toList());
        table.rows().forEach(row -> rows.add(row.stream().map(TextTable::cell).toList()));
        int[] widths = new int[columns.size()];
        for (List<String> row : rows) {
            Arrays.setAll(widths, i -> Math.max(widths[i], Columns.width(row.get(i))));
        }
        String gap = " ".repeat(total(widths, 3) <= mostWidth ? 3 : 2);
        narrow(columns, widths, total(widths, gap.length()) - mostWidth);
        List<String> lines = new ArrayList<>();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < widths.length; i++) {
                String cell = Columns.cut(row.get(i), widths[i]);
                line.append(i == 0 ? "" : gap)
                        .append(
                                columns.get(i).kind() == Table.Kind.NUMBER
                                        ? Columns.right(cell, widths[i])
                                        : Columns.left(cell, widths[i]));
            }
            lines.add(line.toString().stripTrailing());
        }
        return lines;
    }

    private static int total(int[] widths, int gap) {
        return Arrays.stream(widths).sum() + gap * (widths.length - 1);
    }

    private static void narrow(List<Table.Column> columns, int[] widths, int excess) {
        for (int left = excess; left > 0; left--) {
            int widest = -1;
            for (int i = 0; i < widths.length; i++) {
                if (columns.get(i).kind() == Table.Kind.TEXT
                        && widths[i] > (widest < 0 ? NARROWEST_TEXT : widths[widest])) {
                    widest = i;
                }
            }
            if (widest < 0) {
                return;
            }
            widths[widest]--;
        }
    }

    private static String cell(Object value) {
        if (value instanceof Table.Bar bar) {
            int filled = (int) Math.max(0, Math.min(BAR_WIDTH, Math.round(bar.share() * BAR_WIDTH)));
            return "#".repeat(filled) + ".".repeat(BAR_WIDTH - filled) + " "
                    + Columns.right(Amounts.percent(bar.share()), 4);
        }
        return SafeText.forTerminal(value.toString());
    }
}
