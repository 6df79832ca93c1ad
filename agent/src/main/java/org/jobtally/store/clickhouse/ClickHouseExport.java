package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.model.RecordKey;
import org.jobtally.store.RetryingTask;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.MemoryBackedDirectory;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/** The agent's way into ClickHouse: ended jobs go to a spool on disk, and a thread sends them from there. */
public final class ClickHouseExport implements AutoCloseable {
    private static final int ROWS_PER_BLOCK = 8192;
    private static final int MAX_JOBS_PER_BATCH = 500;
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(5);
    private static final Duration RETENTION_PERIOD = Duration.ofDays(1);
    /** At a stop. The next agent sends the rest. */
    private static final Duration LAST_SEND = Duration.ofSeconds(3);
    /** Well below the ended jobs that the store holds in memory, so that a broken spool costs it none. More are dropped. */
    static final int MAX_DEFERRED_JOBS = 128;

    /**
     * All but the spool's size count from the agent's start.
     *
     * @param droppedJobs never sent: the spool was full, or could not be written or read
     * @param rejectedRows refused by the server, of any table
     * @param failures tries that failed, to be made again
     * @param problem why nothing is being sent now; null if all is well
     */
    public record Counters(
            long spoolJobs,
            long spoolBytes,
            long sentJobs,
            long sentProcessRows,
            long droppedJobs,
            long droppedProcessRows,
            long rejectedRows,
            long failures,
            @Nullable String problem) {}

    private final ClickHouseSettings settings;
    private final Connection server;
    private final Spool spool;
    private final RejectedRows rejected;
    private final WorkerPool thread = new WorkerPool("clickhouse", 1, 2);
    private final RetryingTask sending;
    private final RetryingTask expiring;
    private final Set<RecordKey> deferred = new HashSet<>();
    /** Sent to tables that lack some columns. They stay in the spool, to be sent whole once the columns are there. */
    private final Set<String> sentInPart = new HashSet<>();

    private final AtomicLong sentJobs = new AtomicLong();
    private final AtomicLong sentProcessRows = new AtomicLong();
    private final AtomicLong rejectedRows = new AtomicLong();
    /** Null unless the last run went well. */
    private @Nullable Schema checked;

    private volatile boolean started;

    public ClickHouseExport(ClickHouseSettings settings, Path stateDir) {
        this.settings = settings;
        server = new Connection(settings);
        Path directory = stateDir.resolve("clickhouse");
        MemoryBackedDirectory memory = MemoryBackedDirectory.of(stateDir);
        spool = new Spool(directory.resolve("spool"), memory.share(settings.spoolBytes(), 8), Spool.MAX_JOBS);
        rejected = new RejectedRows(directory.resolve("rejected"), memory.share(RejectedRows.MAX_FILE_BYTES, 128));
        sending = new RetryingTask("ended jobs wait in the spool", thread, LONGEST_PAUSE, this::sendAll);
        expiring = new RetryingTask("the retention is not applied", thread, LONGEST_PAUSE, this::applyRetention);
    }

    /** Returns at once. The thread checks the schema and sends what an earlier agent left. */
    public void start() {
        started = true;
        sending.runNow();
        if (settings.retention() != null || settings.processRetention() != null) {
            expiring.runNow();
        }
    }

    /**
     * For {@code Recorder.onStored}. It waits for the local disk, never for the server, and the job survives a crash once
     * it returns. It throws to be called again later.
     */
    public synchronized void add(StoredJob job) {
        RecordKey key = RecordKey.of(job.record());
        try {
            spool.add(job);
            deferred.remove(key);
        } catch (IOException e) {
            String problem = "cannot spool a job for ClickHouse: " + DiskFiles.cause(e);
            if (deferred.contains(key) || deferred.size() < MAX_DEFERRED_JOBS) {
                deferred.add(key);
                throw new UncheckedIOException(problem, e);
            }
            spool.countDropped(1, Objects.requireNonNullElse(job.record().processes(), 0L));
            Log.error(problem + "; 'jobtally import --state-dir' sends it later");
        }
        if (started) {
            sending.runAfter(settings.batchDelay());
        }
    }

    /** Never waits. */
    public Counters counters() {
        return new Counters(
                spool.jobs(),
                spool.bytes(),
                sentJobs.get(),
                sentProcessRows.get(),
                spool.droppedJobs(),
                spool.droppedProcessRows(),
                rejectedRows.get(),
                sending.failures(),
                sending.problem());
    }

    /** Tries briefly to send what is left, since a node that is being shut down may not come back. */
    @Override
    public void close() {
        sending.runNow();
        thread.close(LAST_SEND);
    }

    /** The schema is checked also with nothing to send, so that the tables exist and a wrong setting shows at once. */
    private void sendAll() throws IOException {
        Set<String> names = new LinkedHashSet<>(spool.names());
        Schema schema = checked == null ? Schema.ensure(settings, server) : checked;
        checked = null;
        sentInPart.retainAll(schema.outdated() == null ? Set.of() : names);
        names.removeAll(sentInPart);
        try {
            for (Iterator<String> next = names.iterator(); next.hasNext(); ) {
                sendBatch(next, schema);
            }
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        if (schema.outdated() != null) {
            throw new IOException(schema.outdated());
        }
        checked = schema;
    }

    private void sendBatch(Iterator<String> names, Schema schema) throws IOException {
        Batch batch = new Batch(server, schema, ROWS_PER_BLOCK, 1, this::reject);
        List<String> taken = new ArrayList<>();
        while (names.hasNext() && taken.size() < MAX_JOBS_PER_BATCH && !batch.isFull()) {
            String name = names.next();
            Spool.Entry job = spool.read(name);
            if (job != null) {
                batch.add(job.record(), job::rows, damage -> Log.error("not sent to ClickHouse: " + damage));
                taken.add(name);
            }
        }
        batch.flush();
        if (schema.outdated() != null) {
            sentInPart.addAll(taken);
            return;
        }
        sentJobs.addAndGet(batch.counts().records());
        sentProcessRows.addAndGet(batch.counts().processRows());
        spool.countDropped(0, batch.counts().unreadableRows());
        for (String name : taken) {
            spool.remove(name);
        }
    }

    private <R> void reject(TableDefinition<R> table, List<R> rows, String reason) {
        String fate = rejected.setAside(table, rows);
        rejectedRows.addAndGet(rows.size());
        Log.error("rows of " + table.name() + " are rejected, and " + fate + ": " + reason);
    }

    private void applyRetention() throws IOException {
        new RowExpiry(settings, server).apply(ServerVersion.of(server));
        expiring.runAfter(RETENTION_PERIOD);
    }
}
