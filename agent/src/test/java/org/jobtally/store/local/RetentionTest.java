package org.jobtally.store.local;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RetentionTest {
    @TempDir
    Path state;

    @Test
    void oldJobsGoAndThenTheirBuckets() throws IOException {
        store(1, 3, Duration.ofDays(31));
        store(2000, 3, Duration.ofDays(29));

        retention(Long.MAX_VALUE, Instant::now).sweep();
        assertThat(Found.all(new StoreSource(state)).ids()).containsExactly("2000");
        retention(Long.MAX_VALUE, () -> Instant.now().plusSeconds(3600)).sweep();
        assertThat(state.resolve("jobs/0")).doesNotExist();
    }

    @Test
    void largeRowsMakeRoomBeforeAnyRecordDoes() throws IOException {
        List<StoredJob> jobs = new ArrayList<>();
        for (int id = 0; id < 10; id++) {
            jobs.add(store(id, 10_000, Duration.ofHours(20 - id)));
        }
        Retention retention = retention(1 << 20, Instant::now);
        retention.sweep();

        assertThat(retention.bytes()).isBetween(1L << 19, 1L << 20);
        assertThat(Found.all(new StoreSource(state)).records).hasSize(10);
        assertThat(jobs.get(0).rowsFile()).doesNotExist();
        assertThat(jobs.get(9).rowsFile()).exists();
    }

    @Test
    void manyRecordsLeaveRoomForTheNewestRows() throws IOException {
        for (int id = 0; id < 200; id++) {
            store(id, 0, Duration.ofMinutes(500 - id));
        }
        StoredJob newest = store(200, 10_000, Duration.ZERO);
        retention(1 << 20, Instant::now).sweep();

        assertThat(newest.rowsFile()).exists();
        assertThat(Found.all(new StoreSource(state)).ids()).contains("199").doesNotContain("0");
    }

    @Test
    void aClockThatJumpsForwardDeletesNothing() throws IOException {
        store(1, 3, Duration.ofDays(1));
        AtomicReference<Instant> wall = new AtomicReference<>(Instant.now());
        Retention retention = retention(Long.MAX_VALUE, new RetentionClock(wall::get));
        wall.set(Instant.now().plus(Duration.ofDays(3650)));
        retention.sweep();
        assertThat(Found.all(new StoreSource(state)).ids()).containsExactly("1");
    }

    private Retention retention(long maxBytes, Supplier<Instant> clock) {
        StoreSettings settings =
                new StoreSettings(state, Duration.ofDays(30), maxBytes, Long.MAX_VALUE, Duration.ofMinutes(1));
        Retention retention = new Retention(new StateLayout(state), settings);
        retention.expireBy(clock);
        return retention;
    }

    private StoredJob store(int id, int rows, Duration age) throws IOException {
        StoredJob job = Samples.store(state, Samples.record(Integer.toString(id), "n1", 1001), rows);
        for (Path file : Arrays.asList(job.file(), job.rowsFile())) {
            if (Files.exists(file)) {
                Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(age)));
            }
        }
        return job;
    }
}
