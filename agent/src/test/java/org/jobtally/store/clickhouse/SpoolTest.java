package org.jobtally.store.clickhouse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jobtally.model.ProcessRow;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Sizes;
import org.jobtally.testing.Copies;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolTest {
    @TempDir
    Path store;

    @TempDir
    Path directory;

    @Test
    void aFullSpoolDropsTheLargestRowsThenAllRowsThenTheOldestJobsAndCountsThem() throws Exception {
        Spool spool = new Spool(directory, 5 * 4096, Spool.MAX_JOBS);
        spool.add(job(1, 10));
        spool.add(job(2, 3000));

        assertThat(contents(spool)).containsExactly("1 with 10 rows", "2 with 0 rows");
        assertThat(spool.droppedProcessRows()).isEqualTo(3000);

        for (int id = 3; id <= 5; id++) {
            spool.add(job(id, 10));
        }
        assertThat(contents(spool)).hasSize(5).allMatch(job -> job.endsWith("with 0 rows"));
        assertThat(spool.droppedJobs()).isZero();

        spool.add(job(6, 10));
        assertThat(contents(spool)).hasSize(5).startsWith("2 with 0 rows");
        assertThat(spool.droppedJobs()).isOne();
        assertThat(spool.droppedProcessRows()).isEqualTo(3050);
        assertThat(spool.bytes()).isEqualTo(5 * 4096);
        assertThat(directory.toFile().list()).hasSize(5);
    }

    @Test
    void pastTheMostJobsOnlyTheOldestGoes() throws Exception {
        Spool spool = new Spool(directory, Sizes.GIB, 2);
        for (int id = 1; id <= 3; id++) {
            spool.add(job(id, id));
        }

        assertThat(contents(spool)).containsExactly("2 with 2 rows", "3 with 3 rows");
        assertThat(spool.droppedProcessRows()).isOne();
    }

    @Test
    void aRestartKeepsWholeEntriesOnceAndClearsHalfMadeOnes() throws Exception {
        StoredJob job = job(1, 10);
        new Spool(directory, Sizes.GIB, 10).add(job);
        Path orphan = Files.writeString(directory.resolve("00000001-0000000000000001.rows"), "x");

        Spool restarted = new Spool(directory, Sizes.GIB, 10);
        restarted.add(job);

        assertThat(contents(restarted)).containsExactly("1 with 10 rows");
        assertThat(orphan).doesNotExist();
    }

    @Test
    void anUnreadableRecordIsCountedAndHoldsUpNoOther() throws Exception {
        Spool spool = new Spool(directory, Sizes.GIB, 10);
        StoredJob damaged = job(1, 1);
        Files.writeString(damaged.file(), "{");
        spool.add(damaged);
        spool.add(job(2, 1));

        assertThat(spool.read(spool.names().get(0))).isNull();
        assertThat(contents(spool)).containsExactly("2 with 1 rows");
        assertThat(spool.droppedJobs()).isOne();
    }

    @Test
    void aJobThatCannotBeSpooledIsOfferedAgainUpToABound() throws Exception {
        Path obstacle = Files.createFile(directory.resolve("clickhouse"));
        ClickHouseExport unstarted =
                new ClickHouseExport(TestServer.parse("clickhouse_url = 'http://127.0.0.1'"), directory);
        StoredJob first = job(1, 10);
        assertThatThrownBy(() -> unstarted.add(first)).hasMessageStartingWith("cannot spool a job");
        for (int i = 1; i <= ClickHouseExport.MAX_DEFERRED_JOBS; i++) {
            StoredJob more = new StoredJob(Copies.with(first.record(), "node", "other" + i), first.file());
            assertThat(catchThrowable(() -> unstarted.add(more)) == null)
                    .isEqualTo(i == ClickHouseExport.MAX_DEFERRED_JOBS);
        }
        assertThatThrownBy(() -> unstarted.add(first)).hasMessageStartingWith("cannot spool a job");

        Files.delete(obstacle);
        unstarted.add(first);
        assertThat(unstarted.counters().spoolJobs()).isOne();
        assertThat(unstarted.counters().droppedJobs()).isOne();
    }

    /** Spooled files and stored rows carry these ids, and a resend after an upgrade must meet them. */
    @Test
    void namesAndIdsNeverChange() throws Exception {
        StoredJob job = job(1, 1);
        new Spool(directory, Sizes.GIB, 10).add(job);

        assertThat(directory.toFile().list())
                .containsExactlyInAnyOrder("695b8ba1-76a9e64b47c48077.json", "695b8ba1-76a9e64b47c48077.rows");
        assertThat(KeyedRecord.of(job.record()).attemptId()).isEqualTo(1360024547676217364L);
    }

    @Test
    void rejectedRowsStopAtTheirBound() throws Exception {
        List<KeyedRecord> rows = List.of(KeyedRecord.of(job(1, 1).record()));
        RejectedRows rejects = new RejectedRows(directory, RejectedRows.MAX_FILE_BYTES);
        Path file = Files.write(directory.resolve("jobs.jsonl"), new byte[(int) RejectedRows.MAX_FILE_BYTES - 100]);

        assertThat(rejects.setAside(Tables.JOBS, rows)).isEqualTo("not kept, since " + file + " is full");
        assertThat(file).hasSize(RejectedRows.MAX_FILE_BYTES - 100);
    }

    private StoredJob job(int id, int processes) throws IOException {
        SimulatedJob job = new SimulatedJob(id, "n1");
        job.end = Instant.parse("2026-01-05T10:00:00Z").plusSeconds(id);
        job.commands = List.of("python");
        job.processes = processes;
        return job.store(store);
    }

    private static List<String> contents(Spool spool) throws IOException {
        List<String> jobs = new ArrayList<>();
        for (String name : spool.names()) {
            Spool.Entry job = spool.read(name);
            List<ProcessRow> rows = new ArrayList<>();
            job.rows(rows::add);
            jobs.add(job.record().jobId() + " with " + rows.size() + " rows");
        }
        return jobs;
    }
}
