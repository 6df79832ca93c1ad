package org.jobtally.report.history;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;

/** Reads the CSV of {@code jobs}, also once a spreadsheet has saved it. */
public final class JobsCsv {
    private static final List<String> REQUIRED =
            List.of("name", "start", "elapsed_seconds", "memory_requested_bytes", "memory_peak_bytes");
    /** The header must be within these, below any title. */
    private static final int HEAD_BYTES = 64 << 10;

    private static final int MAX_ROW_CHARACTERS = 1 << 20;

    private record Header(char separator, CsvRecord record, Map<String, Integer> columns) {
        List<String> missing() {
            return REQUIRED.stream().filter(name -> !columns.containsKey(name)).toList();
        }
    }

    private JobsCsv() {}

    /** A fault in the file is an {@link IOException} that names the line and the cause. */
    public static void read(InputStream file, Grouping grouping, Consumer<JobRow> rows, Consumer<String> warnings)
            throws IOException {
        InputStream in = new BufferedInputStream(file);
        in.mark(HEAD_BYTES);
        Header header = header(in.readNBytes(HEAD_BYTES));
        in.reset();
        long line = header.record().getStartingLineNumber();
        boolean garbled = false;
        try {
            for (CsvRecord record : reader(in, header.separator())) {
                List<String> cells = record.getFields();
                if (record.getStartingLineNumber() > header.record().getStartingLineNumber()
                        && !cells.stream().allMatch(String::isBlank)
                        && !cells.equals(header.record().getFields())) {
                    line = record.getStartingLineNumber();
                    JobRow row = new CsvCells(
                                    header.columns(),
                                    cells,
                                    header.separator(),
                                    header.record().getFieldCount())
                            .row(line, grouping);
                    if (!garbled && String.valueOf(row.naming().group()).contains("\ufffd")) {
                        garbled = true;
                        warnings.accept("line " + line + ": a name is not UTF-8; save the file as CSV UTF-8");
                    }
                    rows.accept(row);
                }
            }
        } catch (IllegalArgumentException e) {
            throw new IOException("line " + line + ": " + e.getMessage(), e);
        } catch (CsvParseException e) {
            throw new IOException("after line " + line + ": a quote is not closed, or a row is too long", e);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        if (!header.columns().containsKey("cpus_per_task_needed")
                && header.columns().containsKey("cpu_seconds")) {
            warnings.accept("with no column cpus_per_task_needed, CPUs are advised for one task, from its mean use");
        }
    }

    /** The row that has most of the required columns, with whichever separator. */
    private static Header header(byte[] head) throws IOException {
        Header best = null;
        for (char separator : ",;\t|".toCharArray()) {
            try {
                for (CsvRecord record : reader(new ByteArrayInputStream(head), separator)) {
                    Header header = new Header(separator, record, columns(record));
                    if (header.missing().isEmpty()) {
                        return header;
                    }
                    if (header.missing().size() < (best == null ? REQUIRED : best.missing()).size()) {
                        best = header;
                    }
                }
            } catch (CsvParseException e) {
                // Quotes stand in the wrong places for this separator.
            }
        }
        throw new IOException(
                best == null
                        ? "found no header with " + String.join(", ", REQUIRED) + "; give a CSV of 'jobtally jobs'"
                        : "line " + best.record().getStartingLineNumber() + ": the header lacks "
                                + String.join(", ", best.missing()));
    }

    private static Map<String, Integer> columns(CsvRecord record) {
        Map<String, Integer> columns = new HashMap<>();
        for (int i = 0; i < record.getFieldCount(); i++) {
            String name = record.getField(i)
                    .toLowerCase(Locale.ROOT)
                    .replaceAll("[\\h\"-]+", " ")
                    .strip();
            columns.putIfAbsent(name.replace(' ', '_'), i);
        }
        return columns;
    }

    private static CsvReader<CsvRecord> reader(InputStream in, char separator) {
        return CsvReader.builder()
                .detectBomHeader(true)
                .fieldSeparator(separator)
                .trimWhitespacesAroundQuotes(true)
                .allowExtraFields(true)
                .allowMissingFields(true)
                .maxBufferSize(MAX_ROW_CHARACTERS)
                .ofCsvRecord(in);
    }
}
