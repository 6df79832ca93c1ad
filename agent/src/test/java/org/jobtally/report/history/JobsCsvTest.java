package org.jobtally.report.history;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobsCsvTest {
    static final String HEADER = "name,start,elapsed_seconds,memory_requested_bytes,memory_peak_bytes";
    private static final String SEMICOLONS = "name;start;elapsed_seconds;memory_requested_bytes;memory_peak_bytes";
    private static final String ROW = "align_1,2026-01-05T09:00:00Z,1234.5,8000000000,2500000";

    static List<JobRow> read(byte[] file) throws IOException {
        List<JobRow> rows = new ArrayList<>();
        JobsCsv.read(new ByteArrayInputStream(file), Grouping.BUILT_IN, rows::add, warning -> {});
        return rows;
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                HEADER + "\n" + ROW,
                "\ufeffMy jobs,,\r\n\r\n" + HEADER + ",,\r\n,,,\r\n" + ROW + ",,\r\n" + HEADER + ",,\r\n",
                "sep=;\n" + SEMICOLONS + "\nalign_1;2026-01-05 09:00;1234,5;8E+09;2500000",
                SEMICOLONS + "\nalign_1;2026-01-05 10:00:00+01:00;1.234,500;8.000.000.000;2.500.000",
                HEADER + "\n align_1 , 2026/1/5 9:00 , \"1,234.5\", \"8,000,000,000\",\"2,500,000\"",
                "Memory Peak Bytes\tx\tNAME\tstart\telapsed_seconds\tmemory_requested_bytes\n"
                        + "2 500 000\t?\talign_1\t2026-01-05T09:00:00Z\t1234.5\t8000000000.0"
            })
    void readsWhatSpreadsheetsSave(String file) throws IOException {
        assertThat(read(file.getBytes(UTF_8))).singleElement().satisfies(row -> {
            assertThat(row.naming().group()).isEqualTo("align");
            assertThat(row.lifetime().start()).isEqualTo(Instant.parse("2026-01-05T09:00:00Z"));
            assertThat(row.lifetime().elapsedSeconds()).isEqualTo(1234.5);
            assertThat(row.memory()).isEqualTo(new JobRow.MemoryColumns(8_000_000_000L, 2_500_000L, 2_500_000L, null));
        });
    }

    @Test
    void readsUnicodeText() throws IOException {
        String file = HEADER + "\n" + ROW.replace("align", "'=\u00e9");
        assertThat(read(("\ufeff" + file).getBytes(UTF_16LE)).get(0).naming().group())
                .isEqualTo("=\u00e9");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "a,01/02/2026 09:00,1,2,3 | line 3: start '01/02/2026 09:00' is not a time with the year first",
                "a,2026-02-30,1,2,3 | line 3: start '2026-02-30' is not a time that exists",
                "a,2026-01-05,\"1,234\",2,3 | line 3: elapsed_seconds '1,234' could have a decimal comma or thousands",
                "a,2026-01-05,1,8G,3 | line 3: memory_requested_bytes '8G' is not a number",
                "a,2026-01-05,1,2,-3 | line 3: memory_peak_bytes '-3' is not a number",
                "a,2026-01-05,,2,3 | line 3: elapsed_seconds is empty",
                "a,2026-01-05,1,5,2,3 | line 3: it has 6 cells, and the header 5"
            })
    void namesTheLineAndTheCause(String row, String message) {
        assertThatThrownBy(() -> read((HEADER + "\n" + ROW + "\n" + row).getBytes(UTF_8)))
                .hasMessageStartingWith(message);
    }

    @Test
    void namesAMissingColumn() {
        assertThatThrownBy(() -> read(HEADER.replace("start", "end").getBytes(UTF_8)))
                .hasMessage("line 1: the header lacks start");
    }
}
