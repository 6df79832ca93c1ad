package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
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
    /** Of one block; then the import stops. */
    private static final int TRIES = 5;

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
    private final Batch batch;
    private long skippedRecords;

    /** Creates or migrates the tables. */
    public ClickHouseImport(ClickHouseSettings settings, Consumer<Totals> progress, Consumer<String> problems)
            throws IOException {
        this.progress = progress;
        this.problems = problems;
        Connection server = new Connection(settings);
        Schema schema = Schema.ensure(settings, server);
        if (schema.outdated() != null) {
            throw new IOException(schema.outdated());
        }
        batch = new Batch(server, schema, ROWS_PER_BLOCK, TRIES, this::reject);
    }

    /** Loads the jobs that ended at {@code since} or later. */
    public Totals load(JobSource source, @Nullable Instant since) throws IOException {
        try {
            source.scan(JobFilter.since(since), Viewer.ALL, new Findings() {
                @Override
                public void record(NodeRecord record) {
                    if (Plausibility.check(record, this)) {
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
        batch.add(record, rows, problems);
        if (batch.isFull()) {
            batch.flush();
        }
        progress.accept(totals());
    }

    Totals finish() {
        batch.flush();
        return totals();
    }

    private Totals totals() {
        Batch.Counts sent = batch.counts();
        return new Totals(
                sent.records(), sent.processRows(), skippedRecords, sent.rejectedRows(), sent.unreadableRows());
    }

    private <R> void reject(TableDefinition<R> table, List<R> rows, String reason) {
        problems.accept("rows of " + table.name() + " are rejected, from job "
                + table.fields(rows.get(0)).get("job_id") + ": " + reason);
    }
}
