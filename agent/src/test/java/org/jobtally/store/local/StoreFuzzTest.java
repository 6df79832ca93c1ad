package org.jobtally.store.local;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessSink;

/** Owners can write anything in their part of the archive: it must read, or fail as an {@link IOException}. */
class StoreFuzzTest {
    private static final ProcessSink TO_ROWS =
            process -> assertThat(process.toRow("c", "1", 0, "n", Samples.START).command())
                    .hasSizeLessThanOrEqualTo(RowEncoder.MAX_TEXT_CHARS);

    @FuzzTest(maxDuration = "3s")
    void rowsFile(byte[] bytes) {
        try {
            RowReader.read(new ByteArrayInputStream(bytes), Long.MAX_VALUE, TO_ROWS);
        } catch (IOException e) {
            assertThat(e.getMessage()).isNotBlank();
        }
        try {
            // The checksum keeps random bytes from the decoder, so it gets them directly too.
            RowDecoder.decode(ByteBuffer.wrap(bytes), TO_ROWS);
        } catch (IOException e) {
            assertThat(e.getMessage()).isNotBlank();
        }
    }

    @FuzzTest(maxDuration = "3s")
    void recordFile(byte[] bytes) {
        try {
            NodeRecord record = RecordFile.read(NodeRecord.class, NodeRecord.FORMAT, new ByteArrayInputStream(bytes));
            assertThat(RecordNames.stem(record)).hasSizeLessThan(240).doesNotContain("/");
        } catch (IOException e) {
            assertThat(e.getMessage()).isNotBlank();
        }
    }

    @FuzzTest(maxDuration = "3s")
    void fileName(byte[] bytes) {
        String text = new String(bytes, StandardCharsets.UTF_8);
        String part = RecordNames.part(text);
        assertThat(part).matches("[\\w%.-]{0,64}").doesNotStartWith(".");
        assertThat(RecordNames.bucket(part)).matches("\\d+|x\\p{XDigit}{2}");
        Instant start = RecordNames.start(text);
        assertThat(start == null || !start.isBefore(Instant.EPOCH)).isTrue();
    }
}
