package org.jobtally.store.local;

import java.time.Duration;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobtally.collect.Checkpoint;
import org.jobtally.support.Json;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/**
 * Saves running jobs in turn, so that an ending job never waits behind many and a hung disk holds few in memory. The
 * kernel loop owns it. No timer is set while there is no job.
 */
final class Checkpoints {
    /** A job's owner, request and details arrive in its first moments, so it is saved again then. */
    private static final long SETTLED_SECONDS = 3;

    /** A job in which no process ends is saved at every tenth interval. */
    private static final int QUIET_TICKS = 10;

    /** A job whose figures take longer gives up its turn, and is saved when they come. */
    private static final long TURN_MILLIS = 500;

    /** A thousand checkpoints at once may not fit in the heap. */
    private static final int TURNS_AT_STOP = 16;

    final AtomicLong failures = new AtomicLong();

    /** The jobs that {@link #close} has yet to save, for any thread. */
    final Set<OpenJob> unsavedAtStop = ConcurrentHashMap.newKeySet();

    private final ScheduledExecutorService loop;
    private final WorkerPool disk;
    private final long intervalMillis;
    private final String bootId;
    private final Consumer<OpenJob> beforeSave;
    private final Set<OpenJob> jobs = new LinkedHashSet<>();
    private final Set<OpenJob> due = new LinkedHashSet<>();
    private @Nullable ScheduledFuture<?> ticker;
    private int freeTurns = 1;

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
        Runnable request = Log.guarded("a checkpoint", () -> request(job));
        loop.execute(request);
        loop.schedule(request, SETTLED_SECONDS, TimeUnit.SECONDS);
        if (ticker == null) {
            ticker = loop.scheduleWithFixedDelay(
                    Log.guarded("the checkpoint timer", this::tick),
                    intervalMillis,
                    intervalMillis,
                    TimeUnit.MILLISECONDS);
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

    /** Saves the job out of turn, and says whether the disk took it. */
    CompletableFuture<Boolean> save(OpenJob job) {
        save(job, new CompletableFuture<>());
        return job.saving;
    }

    /** Saves every job for the last time. Those with unsaved rows go first, in case the time runs out. */
    CompletableFuture<Void> close() {
        List<OpenJob> all = jobs.stream()
                .sorted(Comparator.comparing(job -> !job.hasUnsavedRows()))
                .toList();
        all.forEach(this::remove);
        unsavedAtStop.addAll(all);
        Iterator<OpenJob> rest = all.iterator();
        return CompletableFuture.allOf(
                Stream.generate(() -> saveEach(rest)).limit(TURNS_AT_STOP).toArray(CompletableFuture[]::new));
    }

    private CompletableFuture<?> saveEach(Iterator<OpenJob> rest) {
        if (!rest.hasNext()) {
            return CompletableFuture.completedFuture(true);
        }
        OpenJob job = rest.next();
        CompletableFuture<?> others = takeTurn(job).thenComposeAsync(done -> saveEach(rest), loop);
        return CompletableFuture.allOf(others, job.saving.thenApply(saved -> saved && unsavedAtStop.remove(job)));
    }

    private void tick() {
        for (OpenJob job : jobs) {
            if (++job.ticksSinceSaved >= QUIET_TICKS || job.hasUnsavedRows()) {
                request(job);
            }
        }
    }

    private void request(OpenJob job) {
        if (!job.saving.isDone()) {
            job.ticksSinceSaved = QUIET_TICKS;
        } else if (jobs.contains(job)) {
            due.add(job);
            saveNext();
        }
    }

    private void saveNext() {
        if (freeTurns > 0 && !due.isEmpty()) {
            OpenJob job = due.iterator().next();
            due.remove(job);
            freeTurns--;
            Log.ifFails(
                    "a checkpoint",
                    takeTurn(job)
                            .thenRunAsync(
                                    () -> {
                                        freeTurns++;
                                        saveNext();
                                    },
                                    loop));
        }
    }

    /** Completes when the job is saved, or its figures are late. A slow disk keeps the turn. */
    private CompletableFuture<Boolean> takeTurn(OpenJob job) {
        CompletableFuture<Boolean> read = new CompletableFuture<>();
        save(job, read);
        CompletableFuture<Boolean> saved = job.saving;
        return read.completeOnTimeout(false, TURN_MILLIS, TimeUnit.MILLISECONDS)
                .thenCompose(inTime -> inTime ? saved : CompletableFuture.completedFuture(false));
    }

    /** After the job's save that is under way, since its rows have one cut at a time. */
    private void save(OpenJob job, CompletableFuture<Boolean> read) {
        job.ticksSinceSaved = 0;
        job.saving = job.saving
                .thenComposeAsync(
                        earlier -> {
                            beforeSave.accept(job);
                            return job.tracked.checkpoint(() -> {
                                job.rows.cut();
                                job.savedRows = job.rows.acceptedRows();
                            });
                        },
                        loop)
                .whenComplete((checkpoint, failure) -> read.complete(true))
                .thenComposeAsync(checkpoint -> write(job, checkpoint), loop)
                .exceptionallyAsync(
                        e -> {
                            job.savedRows = -1;
                            failures.incrementAndGet();
                            Log.warn("cannot save running jobs in " + job.files.directory() + ": "
                                    + DiskFiles.cause(e.getCause()));
                            return false;
                        },
                        loop);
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
