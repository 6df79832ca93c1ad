package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jobtally.model.CommandUse;
import org.jobtally.model.GpuUse;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.store.clickhouse.KeyedRecord.Part;
import org.jspecify.annotations.Nullable;

/**
 * Inserts several jobs' rows in blocks. A job's row goes last, so a job that queries can find has all its other rows.
 * A failure of the server is unchecked, since it passes through the readers of files, whose own failures are not.
 */
final class Batch {
    /** The server gathers many nodes' small inserts into one part, and answers once that is written. */
    private static final String GATHERED = "async_insert=1&wait_for_async_insert=1&";
    /** A gathered insert also fails for another node's rows, so only one made alone can blame ours. */
    private static final String ALONE = "async_insert=0&";

    interface Rows {
        void stream(Consumer<ProcessRow> rows) throws IOException;
    }

    interface Rejections {
        <R> void add(TableDefinition<R> table, List<R> rows, String reason);
    }

    /** The rows that wait for one table, by job. */
    private final class Block<R> {
        final TableDefinition<R> table;
        final Map<Long, List<R>> byRecord = new LinkedHashMap<>();
        int waiting;
        long stored;

        Block(TableDefinition<R> table) {
            this.table = table;
        }

        void add(KeyedRecord job, R row) {
            byRecord.computeIfAbsent(job.recordId(), unused -> new ArrayList<>())
                    .add(row);
            waiting++;
        }

        void send() {
            try {
                if (waiting > 0) {
                    insertAll();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            byRecord.clear();
            waiting = 0;
        }

        /** One job's bad value must cost no other job its rows. */
        private void insertAll() throws IOException {
            if (insert(byRecord.values().stream().flatMap(List::stream).toList(), GATHERED) == null) {
                return;
            }
            // A column whose type was changed fails as bad values do, and must not cost a row.
            schema.checkAgain();
            for (List<R> rows : byRecord.values()) {
                String refusal = insert(rows, ALONE);
                if (refusal != null) {
                    rejectedRows += rows.size();
                    rejections.add(table, rows, refusal);
                }
            }
        }

        /** Null if the rows were stored, and else why the server refuses them. */
        private @Nullable String insert(List<R> rows, String mode) throws IOException {
            for (int tried = 1; ; tried++) {
                try {
                    server.insert(
                            schema.asOnServer(table), rows, schema.version().isCurrent() ? mode : "");
                    stored += rows.size();
                    return null;
                } catch (IOException e) {
                    if (e instanceof ServerError error && error.blamesRows()) {
                        return String.valueOf(e.getMessage());
                    }
                    if (tried == tries) {
                        throw e;
                    }
                    LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(tried));
                }
            }
        }
    }

    private final Connection server;
    private final Schema schema;
    private final int rowsPerBlock;
    private final int tries;
    private final Rejections rejections;
    private final Block<KeyedRecord> jobs = new Block<>(Tables.JOBS);
    private final Block<Part<StepUse>> steps = new Block<>(Tables.STEPS);
    private final Block<Part<CommandUse>> commands = new Block<>(Tables.COMMANDS);
    private final Block<Part<GpuUse>> gpus = new Block<>(Tables.GPUS);
    private final Block<Part<ProcessRow>> processes = new Block<>(Tables.PROCESSES);
    private long readRows;
    private long unreadableRows;
    private long rejectedRows;
    private long timelinePoints;

    /** @param tries of each block, for a caller that cannot cheaply start again */
    Batch(Connection server, Schema schema, int rowsPerBlock, int tries, Rejections rejections) {
        this.server = server;
        this.schema = schema;
        this.rowsPerBlock = rowsPerBlock;
        this.tries = tries;
        this.rejections = rejections;
    }

    /** Process rows that cannot be read are counted, and the rest of the job is taken. */
    void add(NodeRecord record, Rows rows, Consumer<String> damage) {
        KeyedRecord job = KeyedRecord.of(record);
        long before = readRows;
        try {
            rows.stream(row -> addProcess(job, row));
        } catch (IOException e) {
            damage.accept(String.valueOf(e.getMessage()));
            unreadableRows += Math.max(0, Objects.requireNonNullElse(record.processes(), 0L) - (readRows - before));
        }
        jobs.add(job, job);
        record.steps().forEach(step -> steps.add(job, new Part<>(job, step)));
        record.commands().forEach(command -> commands.add(job, new Part<>(job, command)));
        if (schema.has(Tables.GPUS)) {
            record.gpus().forEach(gpu -> gpus.add(job, new Part<>(job, gpu)));
        }
        Timeline timeline = record.timeline();
        if (timeline != null) {
            timelinePoints +=
                    timeline.usedBytes().size() * (2L + timeline.commands().size());
        }
    }

    private void addProcess(KeyedRecord job, ProcessRow process) {
        readRows++;
        processes.add(job, new Part<>(job, process));
        if (processes.waiting >= rowsPerBlock) {
            processes.send();
        }
    }

    /** Whether the jobs take about as much heap as a block of processes does. */
    boolean isFull() {
        return 4L * (jobs.waiting + steps.waiting + commands.waiting + gpus.waiting) + timelinePoints / 10
                >= rowsPerBlock;
    }

    /** Returns when every row so far is stored or rejected. */
    void flush() {
        List.of(processes, commands, gpus, steps, jobs).forEach(Block::send);
        timelinePoints = 0;
    }

    /**
     * @param records those that the server has acknowledged
     * @param unreadableRows process rows that have expired, or are in a damaged file
     */
    record Counts(long records, long processRows, long rejectedRows, long unreadableRows) {}

    Counts counts() {
        return new Counts(jobs.stored, processes.stored, rejectedRows, unreadableRows);
    }
}
