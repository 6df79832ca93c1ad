package org.jobtally.store.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.support.Json;
import org.jobtally.testing.Checkout;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files that a release wrote. They are never edited: a new format gets a new directory. */
public class StoredFormatsTest {
    public static final Path FORMAT_1 = Checkout.ROOT.resolve("agent/src/test/resources/org/jobtally/store/format-1");

    @TempDir
    Path state;

    @Test
    void aRecordAndItsRowsAreFoundAndRead() throws IOException {
        copy("archive", state.resolve("jobs/4"));
        StoreSource source = new StoreSource(state);
        NodeRecord record = Found.in(source, "4211").only();
        assertThat(record).isEqualTo(Samples.record("4211", "n1", 1001));

        List<ProcessRow> rows = new ArrayList<>();
        for (String line : Files.readAllLines(FORMAT_1.resolve("rows.jsonl"))) {
            rows.add(Json.read(ProcessRow.class, line.getBytes(StandardCharsets.UTF_8)));
        }
        assertThat(Found.rows(source, record)).hasSize(3).isEqualTo(rows);
    }

    @Test
    void aCheckpointIsTakenUp() throws IOException {
        copy("running", state.resolve("running"));
        try (RecordingNode node = new RecordingNode(state, "boot", "true")) {
            TrackedJob job = node.start("7", "a");
            node.run(job, 1);
            NodeRecord record = node.finish(job).record();
            assertThat(record.processes()).isEqualTo(5);
            assertThat(Found.rows(node.recorder.source(), record))
                    .extracting(ProcessRow::seq)
                    .containsExactly(0L, 1L, 2L, 3L, 4L);
        }
    }

    private static void copy(String fixtures, Path target) throws IOException {
        Files.createDirectories(target);
        DiskFiles.list(
                FORMAT_1.resolve(fixtures),
                name -> Files.copy(FORMAT_1.resolve(fixtures).resolve(name), target.resolve(name)));
    }
}
