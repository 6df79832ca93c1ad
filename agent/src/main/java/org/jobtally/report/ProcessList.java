package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.function.Consumer;
import org.jobtally.model.ProcessRow;
import org.jobtally.support.Durations;
import org.jobtally.support.Json;
import org.jobtally.support.SafeText;
import org.jobtally.support.Sizes;

/** Writes process rows as they come, so that a job of millions needs no memory. */
public final class ProcessList implements Consumer<ProcessRow> {
    /** Fixed, since no row waits for a wider one. A negative width aligns to the left. */
    private static final int[] WIDTHS = {-8, -6, 7, 7, -20, 8, 8, 8, -7, 0};

    private final Format format;
    private final OutputStream out;

    /** Writes the heading, if the format has one. There is no HTML. */
    public ProcessList(Format format, OutputStream out) throws IOException {
        this.format = format;
        this.out = out;
        if (format == Format.CSV) {
            out.write(Csv.line(Csv.header(ProcessRow.class)));
        } else if (format == Format.TEXT) {
            out.write(
                    line("NODE", "STEP", "PID", "PPID", "START", "ELAPSED", "CPU TIME", "PEAK RSS", "EXIT", "COMMAND"));
        }
    }

    /** Throws {@link UncheckedIOException} if the output fails. */
    @Override
    public void accept(ProcessRow row) {
        try {
            out.write(
                    format == Format.CSV
                            ? Csv.line(Csv.cells(row))
                            : format == Format.JSON ? Json.toLine(row) : text(row));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] text(ProcessRow row) {
        return line(
                row.node(),
                Objects.requireNonNullElse(row.step(), Table.UNKNOWN),
                Integer.toString(row.pid()),
                Integer.toString(row.ppid()),
                row.start().truncatedTo(ChronoUnit.SECONDS).toString(),
                Durations.format(row.elapsedSeconds()),
                Durations.format(row.cpuSeconds()),
                Sizes.format(row.peakRssBytes()),
                row.signal() != null ? "sig " + row.signal() : Objects.toString(row.exitCode(), "alive"),
                row.script() == null ? row.command() : row.command() + " " + row.script());
    }

    private static byte[] line(String... cells) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < cells.length; i++) {
            String cell = SafeText.forTerminal(cells[i]);
            line.append(i == 0 ? "" : "  ")
                    .append(WIDTHS[i] < 0 ? Columns.left(cell, -WIDTHS[i]) : Columns.right(cell, WIDTHS[i]));
        }
        return line.append('\n').toString().getBytes(StandardCharsets.UTF_8);
    }
}
