package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.Plausibility;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jobtally.store.local.DiskFiles;
import org.jspecify.annotations.Nullable;

/**
 * Loads files of ended jobs straight into the server. Loading a job again changes nothing, so an import that stopped is
 * simply run again.
 */
public final class ClickHouseImport {
    private static final int ROWS_PER_BLOCK = 65_536;
    private static final int MAX_FAILURES_IN_A_ROW = 5;

    /**
     * How far the import has come.
     *
     * @param records those that the server has acknowledged
     * @param missingProcessRows expired, or in a damaged file
     */
    public record Totals(
            long records, long processRows, long skippedRecords, long rejectedRows, long missingProcessRows) {}

    private final Consumer<Totals> progress;
    private final Consumer<String> problems;
    private final Inserter inserter;
    private final Batch batch;
    private long records;
    private long processRows;
    private long skippedRecords;
    private long rejectedRows;
    private long missingProcessRows;

    public ClickHouseImport(ClickHouseSettings settings, Consumer<Totals> progress, Consumer<String> problems) {
        this.progress = progress;
        this.problems = problems;
        inserter = new Inserter(settings, new Patience());
        batch = new Batch(inserter, ROWS_PER_BLOCK);
    }

    /** Creates or migrates the tables. It does not try again, so that a wrong setting shows at once. */
    public void prepare() throws IOException {
        inserter.prepare();
    }

    /** Loads the jobs that ended at {@code since} or later. */
    public Totals load(JobSource source, @Nullable Instant since) throws IOException {
        try {
            source.scan(JobFilter.since(since), Viewer.ALL, new Findings() {
                @Override
                public void record(NodeRecord record) {
                    if (record.state() == State.ENDED
                            && (since == null || !record.sampledAt().isBefore(since))
                            && Plausibility.check(record, this)) {
                        add(record, rows -> source.processes(record, Viewer.ALL, rows));
                    }
                }

                @Override
                public void problem(String message) {
                    skippedRecords++;
                    problems.accept(message);
                }
            });
            return finish();
        } catch (UncheckedIOException e) {
            throw new IOException(DiskFiles.cause(e.getCause()) + "; run the import again to finish it", e);
        }
    }

    void add(NodeRecord record, Batch.Rows rows) {
        missingProcessRows += batch.add(record, rows, problems);
        if (batch.isFull()) {
            batch.flush();
        }
    }

    Totals finish() {
        batch.flush();
        return totals();
    }

    private Totals totals() {
        return new Totals(records, processRows, skippedRecords, rejectedRows, missingProcessRows);
    }

    private final class Patience implements Inserter.Policy {
        private final Backoff backoff = new Backoff();
        private int failuresInARow;

        @Override
        public void failed(IOException cause) throws IOException {
            if (++failuresInARow >= MAX_FAILURES_IN_A_ROW) {
                throw cause;
            }
            new Alarm().pause(backoff.next());
        }

        @Override
        public void stored(Table<?> table, int rows) {
            failuresInARow = 0;
            backoff.reset();
            records += table.is(Tables.JOBS) ? rows : 0;
            processRows += table.is(Tables.PROCESSES) ? rows : 0;
            progress.accept(totals());
        }

        @Override
        public <R> void rejected(Table<R> table, List<R> rows, String reason) {
            rejectedRows += rows.size();
            problems.accept("rows of " + table.name() + " are rejected, from job "
                    + table.fields(rows.get(0)).get("job_id") + ": " + reason);
        }
    }
}
