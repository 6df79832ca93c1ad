package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jobtally.model.RecordKey;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The agent's way into ClickHouse: ended jobs go to a spool on disk, and a thread sends them from there. */
public final class ClickHouseExport implements AutoCloseable {
    private static final Duration LAST_SEND = Duration.ofSeconds(3);
    /** Well below the ended jobs that the store holds in memory, so that a broken spool costs it none. */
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

    private final Alarm alarm = new Alarm();
    private final Set<RecordKey> deferred = new HashSet<>();
    private final Spool spool;
    private final Sender sender;
    private final Thread thread;

    public ClickHouseExport(ClickHouseSettings settings, Path stateDir) {
        Path directory = stateDir.resolve("clickhouse");
        spool = new Spool(directory.resolve("spool"), settings.spoolBytes(), Spool.MAX_JOBS);
        sender = new Sender(settings, spool, new RejectedRows(directory.resolve("rejected")), alarm);
        thread = new Thread(sender, "jt-clickhouse");
        thread.setDaemon(true);
    }

    /** Returns at once. The thread checks the schema and sends what an earlier agent left. */
    public void start() {
        thread.start();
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
            Log.warn(problem + "; 'jobtally import --state-dir' sends it later");
        }
        alarm.ring();
    }

    /** Never waits. */
    public Counters counters() {
        return new Counters(
                spool.jobs(),
                spool.bytes(),
                sender.sentJobs.get(),
                sender.sentProcessRows.get(),
                spool.droppedJobs(),
                spool.droppedProcessRows(),
                sender.rejectedRows.get(),
                sender.failures.get(),
                sender.problem());
    }

    /** Tries briefly to send what is left, since a node that is being shut down may not come back. */
    @Override
    public void close() {
        alarm.close();
        try {
            thread.join(LAST_SEND.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
