package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The loop that empties the spool into the server. It runs on a thread of its own, until its alarm closes. */
final class Sender implements Runnable, Inserter.Policy {
    private static final int ROWS_PER_BLOCK = 8192;
    private static final int MAX_JOBS_PER_BATCH = 500;
    private static final Duration RETENTION_PERIOD = Duration.ofDays(1);
    private static final Duration RETENTION_RETRY = Duration.ofMinutes(10);

    final AtomicLong sentJobs = new AtomicLong();
    final AtomicLong sentProcessRows = new AtomicLong();
    final AtomicLong rejectedRows = new AtomicLong();
    final AtomicLong failures = new AtomicLong();

    private final ClickHouseSettings settings;
    private final Spool spool;
    private final RejectedRows rejects;
    private final Alarm alarm;
    private final Inserter inserter;
    private final Retention retention;
    private final Backoff backoff = new Backoff();
    private long retentionDueNanos = System.nanoTime();
    private volatile @Nullable String problem;

    Sender(ClickHouseSettings settings, Spool spool, RejectedRows rejects, Alarm alarm) {
        this.settings = settings;
        this.spool = spool;
        this.rejects = rejects;
        this.alarm = alarm;
        inserter = new Inserter(settings, this);
        retention = new Retention(settings, new Connection(settings));
    }

    /** Why nothing is being sent, or null. */
    @Nullable
    String problem() {
        return problem;
    }

    @Override
    public void run() {
        boolean last = false;
        while (!last) {
            last = alarm.isClosing();
            try {
                sendAll();
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                if (alarm.isClosing()) {
                    return;
                }
                backOff(e instanceof IOException ? DiskFiles.cause(e) : e.toString());
                continue;
            }
            if (!last) {
                applyRetention();
                alarm.awaitRing(retention.isSet() ? Duration.ofNanos(retentionDueNanos - System.nanoTime()) : null);
                alarm.pause(Backoff.jitter(settings.batchDelay()));
            }
        }
    }

    private void sendAll() throws IOException {
        List<String> names = spool.oldest(MAX_JOBS_PER_BATCH);
        // Also with nothing to send, so that the tables exist and a wrong setting shows at once.
        inserter.prepare();
        while (!names.isEmpty()) {
            sendBatch(names);
            // A few jobs that ended meanwhile wait for company: they have rung the alarm.
            boolean backlog = names.size() == MAX_JOBS_PER_BATCH
                    || spool.oldest(1).stream().anyMatch(names::contains);
            names = backlog ? spool.oldest(MAX_JOBS_PER_BATCH) : List.of();
        }
        recovered();
    }

    private void sendBatch(List<String> names) throws IOException {
        Batch batch = new Batch(inserter, ROWS_PER_BLOCK);
        List<String> taken = new ArrayList<>();
        for (int i = 0; i < names.size() && !batch.isFull(); i++) {
            Spool.Entry job = spool.read(names.get(i));
            if (job != null) {
                long lost = batch.add(job.record(), job::rows, damage -> Log.warn("not sent to ClickHouse: " + damage));
                spool.countDropped(0, lost);
                taken.add(names.get(i));
            }
        }
        batch.flush();
        for (String name : taken) {
            spool.remove(name);
        }
    }

    /** Its failure holds up no job. */
    private void applyRetention() {
        if (!retention.isSet() || System.nanoTime() - retentionDueNanos < 0) {
            return;
        }
        try {
            retention.apply(inserter.prepare());
            retentionDueNanos = System.nanoTime() + RETENTION_PERIOD.toNanos();
        } catch (IOException e) {
            Log.warn("cannot apply the retention: " + e.getMessage());
            retentionDueNanos = System.nanoTime() + RETENTION_RETRY.toNanos();
        }
    }

    @Override
    public void failed(IOException cause) throws IOException {
        if (alarm.isClosing()) {
            throw cause;
        }
        backOff(DiskFiles.cause(cause));
    }

    @Override
    public void stored(Table<?> table, int rows) {
        recovered();
        if (table.is(Tables.JOBS)) {
            sentJobs.addAndGet(rows);
        } else if (table.is(Tables.PROCESSES)) {
            sentProcessRows.addAndGet(rows);
        }
    }

    @Override
    public <R> void rejected(Table<R> table, List<R> rows, String reason) {
        String fate = rejects.setAside(table, rows);
        rejectedRows.addAndGet(rows.size());
        Log.warn("rows of " + table.name() + " are rejected, and " + fate + ": " + reason);
    }

    private void backOff(String cause) {
        failures.incrementAndGet();
        if (!cause.equals(problem)) {
            Log.warn(cause + "; ended jobs wait in the spool");
        }
        problem = cause;
        alarm.pause(backoff.next());
    }

    private void recovered() {
        if (problem != null) {
            Log.info("sending to ClickHouse works again");
        }
        problem = null;
        backoff.reset();
    }
}
