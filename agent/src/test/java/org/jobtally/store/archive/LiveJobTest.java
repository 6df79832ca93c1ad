package org.jobtally.store.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Path;
import org.jobtally.model.State;
import org.jobtally.model.TaskRow;
import org.jobtally.store.local.RecordFile;
import org.jobtally.store.local.StoredFormatsTest;
import org.junit.jupiter.api.Test;

class LiveJobTest {
    @Test
    void aFileOfTheFirstFormatIsRead() throws IOException {
        Path file = StoredFormatsTest.FORMAT_1.resolve("archive/4212,hpc,n1,1767603600000000.live");
        LiveJob live = RecordFile.read(LiveJob.class, LiveJob.FORMAT, file);
        assertThat(live.record().state()).isEqualTo(State.RUNNING);
        assertThat(live.tasks())
                .extracting(TaskRow::command, row -> row.use().rssBytes())
                .containsExactly(tuple("python", 1L << 30));
    }
}
