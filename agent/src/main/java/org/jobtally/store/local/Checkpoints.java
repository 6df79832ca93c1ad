package org.jobtally.store.local;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jobtally.collect.Checkpoint;
import org.jobtally.support.Json;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/**
 * Saves running jobs, one at a time, so that an ending job never waits behind many and a hung disk holds one in memory.
 * The kernel loop owns it. No timer is set while there is no job.
 */
final class Checkpoints {
    /** A job's owner, request and details arrive in its first moments, so it is saved again then. */
    private static final long SETTLED_SECONDS = 3;

    private static final int QUIET_TICKS = 10;
    private static final int SAVES_AT_ONCE = 16;

    final AtomicLong failures = new AtomicLong();
    final AtomicLong unsavedAtClose = new AtomicLong();

    private final ScheduledExecutorService loop;
    private final WorkerPool disk;
    private final long intervalMillis;
    private final String bootId;
    private final Consumer<OpenJob> beforeSave;
    private final Set<OpenJob> jobs = new LinkedHashSet<>();
    private final Set<OpenJob> due = new LinkedHashSet<>();
    private @Nullable ScheduledFuture<?> ticker;
    private CompletableFuture<Boolean> saving = CompletableFuture.completedFuture(true);

    Checkpoints(
            ScheduledExecutorService loop,
            WorkerPool disk,
            Duration interval,
            String bootId,
            Consumer<OpenJob> beforeSave) {
        this.loop = loop;
        this.disk = disk;
        this.intervalMillis = interval.toMillis();
        this.bootId = bootId;
        this.beforeSave = beforeSave;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void add(OpenJob job) {
        jobs.add(job);
        loop.execute(() -> request(job));
        loop.schedule(() -> request(job), SETTLED_SECONDS, TimeUnit.SECONDS);
        if (ticker == null) {
            ticker = loop.scheduleWithFixedDelay(this::tick, intervalMillis, intervalMillis, TimeUnit.MILLISECONDS);
        }
    }

    void remove(OpenJob job) {
        jobs.remove(job);
        due.remove(job);
        if (jobs.isEmpty() && ticker != null) {
            ticker.cancel(false);
            ticker = null;
        }
    }

    /**
     * Saves every job for the last time, a few at once, since a thousand checkpoints may not fit in the heap. Those with
     * unsaved rows go first, in case the time runs out.
     */
    CompletableFuture<Void> close() {
        Queue<OpenJob> rest = jobs.stream()
                .sorted(Comparator.comparing(job -> job.rows.acceptedRows() == job.savedRows))
                .collect(Collectors.toCollection(ArrayDeque::new));
        rest.forEach(this::remove);
        unsavedAtClose.set(rest.size());
        return saving.thenComposeAsync(
                unused -> CompletableFuture.allOf(Stream.generate(() -> saveEach(rest))
                        .limit(SAVES_AT_ONCE)
                        .toArray(CompletableFuture[]::new)),
                loop);
    }

    private CompletableFuture<Boolean> saveEach(Queue<OpenJob> rest) {
        OpenJob job = rest.poll();
        if (job == null) {
            return CompletableFuture.completedFuture(true);
        }
        return save(job)
                .thenComposeAsync(
                        saved -> {
                            unsavedAtClose.addAndGet(saved ? -1 : 0);
                            return saveEach(rest);
                        },
                        loop);
    }

    private void tick() {
        for (OpenJob job : jobs) {
            if (++job.ticksSinceSaved >= QUIET_TICKS || job.rows.acceptedRows() != job.savedRows) {
                request(job);
            }
        }
    }

    private void request(OpenJob job) {
        if (jobs.contains(job)) {
            due.add(job);
            saveNext();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void saveNext() {
        if (!saving.isDone() || due.isEmpty()) {
            return;
        }
        OpenJob job = due.iterator().next();
        due.remove(job);
        job.ticksSinceSaved = 0;
        saving = save(job);
        saving.thenAcceptAsync(
                saved -> {
                    job.savedRows = saved ? job.savedRows : -1;
                    saveNext();
                },
                loop);
    }

    private CompletableFuture<Boolean> save(OpenJob job) {
        beforeSave.accept(job);
        return job.tracked
                .checkpoint(() -> {
                    job.rows.cut();
                    job.savedRows = job.rows.acceptedRows();
                })
                .thenComposeAsync(checkpoint -> write(job, checkpoint), loop)
                .exceptionally(e -> {
                    failures.incrementAndGet();
                    Log.warn("cannot save running jobs in " + job.files.directory() + ": "
                            + DiskFiles.cause(e.getCause()));
                    return false;
                });
    }

    private CompletableFuture<Boolean> write(OpenJob job, Checkpoint checkpoint) {
        if (job.stored != null) {
            return CompletableFuture.completedFuture(true);
        }
        String instance = String.join(" ", job.identities.get());
        return disk.call(() -> {
            long rowBytes = job.rows.syncCut();
            SavedJob saved = new SavedJob(SavedJob.FORMAT, bootId, instance, rowBytes, job.rows.lostRows(), checkpoint);
            DiskFiles.replace(job.files.checkpoint(), Json.toLine(saved));
            return true;
        });
    }
}
