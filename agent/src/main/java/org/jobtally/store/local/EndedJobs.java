package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Timeline;
import org.jobtally.store.RetryingTask;
import org.jobtally.support.Json;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/**
 * Stores ended jobs, on the disk's thread. Every step can be done again, so a failure is retried from memory and a crash
 * from the running directory:
 *
 * <ol>
 *   <li>sync the rows, and write the record as {@link RunningFiles#ended()};
 *   <li>move the rows and link the record into their bucket;
 *   <li>tell the listeners;
 *   <li>remove what is left in the running directory.
 * </ol>
 */
final class EndedJobs {
    /** This many may wait for the disk whatever their size. */
    static final int FEW_JOBS = 512;

    /** All of a node's jobs can end at once, faster than a disk syncs. Past both bounds a record is dropped, and named. */
    private static final int MAX_JOBS = 4096;

    private static final long MAX_HEAP_BYTES = 64L << 20;

    /** How long a hook waits for the disk. It is answered then, and the write goes on. */
    static final Duration HOOK_TIMEOUT = Duration.ofSeconds(2);

    /** How long a query waits for the rows of a job that has just ended. */
    private static final long READER_TIMEOUT_SECONDS = 5;

    private static final Duration FALLBACK_TIMEOUT = Duration.ofSeconds(4);

    final AtomicLong storedJobs = new AtomicLong();
    final AtomicLong droppedJobs = new AtomicLong();
    final AtomicLong failures = new AtomicLong();
    final List<Consumer<StoredJob>> listeners = new CopyOnWriteArrayList<>();

    private final StateLayout layout;
    private final RecordDirectory records;
    private final WorkerPool disk;
    private final Retention retention;
    private final Set<Pending> pending = ConcurrentHashMap.newKeySet();
    private final RetryingTask retry;

    private static final class Pending {
        final RunningFiles files;
        final long sinceNanos = System.nanoTime();
        final CompletableFuture<StoredJob> firstTry = new CompletableFuture<>();
        final CompletableFuture<Boolean> saved = new CompletableFuture<>();
        volatile NodeRecord record;

        /** False while the record waits for its owner's name. */
        volatile boolean ready;

        /** Whether the disk has nothing as good as this record. */
        volatile boolean onlyInMemory;

        /** Null once the record is in the running directory. */
        volatile @Nullable RowWriter rows;

        int listenersTold;

        Pending(RunningFiles files, NodeRecord record, @Nullable RowWriter rows) {
            this.files = files;
            this.record = record;
            this.rows = rows;
        }
    }

    EndedJobs(StateLayout layout, WorkerPool disk, Retention retention) {
        this.layout = layout;
        this.records = layout.records();
        this.disk = disk;
        this.retention = retention;
        retry = new RetryingTask(
                "they wait in memory and are tried again", disk, Duration.ofSeconds(30), this::storeAll);
    }

    /**
     * Takes a job whose rows are sealed. Queries find it from now on, and it is written once {@code named} has the
     * record with its owner's name. The result has no file if the disk fails or is slow; the work goes on.
     */
    CompletableFuture<StoredJob> add(
            RunningFiles files, NodeRecord unnamed, CompletableFuture<NodeRecord> named, RowWriter rows) {
        if (isFull()) {
            droppedJobs.incrementAndGet();
            rows.abandon();
            Log.error("job " + unnamed.jobId() + " is dropped: too many already wait for " + layout.root());
            return named.thenApply(record -> new StoredJob(record, null));
        }
        long overdueNanos = System.nanoTime() - HOOK_TIMEOUT.toNanos();
        boolean stuck = pending.stream().anyMatch(job -> !job.saved.isDone() && job.sinceNanos - overdueNanos < 0);
        Pending job = new Pending(files, unnamed, rows);
        job.onlyInMemory = true;
        pending.add(job);
        return named.thenCompose(record -> {
            job.record = record;
            start(job);
            return job.firstTry
                    .orTimeout(stuck ? 0 : HOOK_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                    .exceptionally(late -> {
                        Log.warn(layout.root() + " is slow or does not answer; records wait in memory");
                        return new StoredJob(record, null);
                    });
        });
    }

    /** Takes a job that an earlier agent left; {@code rows} is null if that agent wrote its final record. */
    void addRecovered(RunningFiles files, NodeRecord record, @Nullable RowWriter rows) {
        Pending job = new Pending(files, record, rows);
        pending.add(job);
        start(job);
    }

    List<NodeRecord> unsaved() {
        return pending.stream()
                .filter(job -> !job.saved.isDone())
                .map(job -> job.record)
                .toList();
    }

    /** False if the job is still in memory after a few seconds. */
    boolean awaitSaved(NodeRecord record) {
        String stem = RecordNames.stem(record);
        return pending.stream()
                .filter(job -> RecordNames.stem(job.record).equals(stem))
                .allMatch(job -> job.saved
                        .copy()
                        .completeOnTimeout(false, READER_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                        .join());
    }

    void retryNow() {
        retry.runNow();
    }

    /** Once the disk's thread is closed: gives the fallback what the disk never took, and returns the ids of the lost. */
    List<String> rescue(Recorder.@Nullable Fallback fallback) {
        pending.removeIf(job -> !job.onlyInMemory);
        if (fallback != null) {
            WorkerPool threads = new WorkerPool("rescue", 4, MAX_JOBS);
            pending.forEach(job -> threads.offer(() -> rescue(job, fallback)));
            threads.close(FALLBACK_TIMEOUT);
        }
        return pending.stream().map(job -> job.record.jobId()).toList();
    }

    private void rescue(Pending job, Recorder.Fallback fallback) {
        RowWriter rows = job.rows;
        try {
            if (rows != null) {
                fallback.put(withLostRows(job.record, rows.lostRows()), rows::copyTo);
                Log.warn("job " + job.record.jobId() + " is in the archive alone: " + layout.root()
                        + " did not take it");
            }
            pending.remove(job);
        } catch (IOException e) {
            Log.warn("the archive does not take them either: " + DiskFiles.cause(e));
        }
    }

    private boolean isFull() {
        return pending.size() >= MAX_JOBS
                || (pending.size() >= FEW_JOBS
                        && pending.stream()
                                        .mapToLong(job -> heapBytes(job.record))
                                        .sum()
                                >= MAX_HEAP_BYTES);
    }

    /** A rough figure, which errs high. */
    private static long heapBytes(NodeRecord record) {
        Timeline timeline = record.timeline();
        long points = timeline == null
                ? 0
                : timeline.usedBytes().size() * (2L + timeline.commands().size());
        return 4096 + 1024L * (record.commands().size() + record.steps().size()) + 24 * points;
    }

    private void start(Pending job) {
        job.ready = true;
        Runnable later = () -> retry.runAfter(Duration.ofSeconds(1));
        if (!disk.offer(() -> tryToStore(job).ifPresent(failure -> later.run()))) {
            later.run();
        }
    }

    private void storeAll() throws IOException {
        Exception failure = null;
        for (Pending job : pending) {
            failure = tryToStore(job).orElse(failure);
        }
        if (failure != null) {
            throw new IOException(
                    "cannot store ended jobs in " + layout.root() + ": " + DiskFiles.cause(failure), failure);
        }
    }

    private Optional<Exception> tryToStore(Pending job) {
        try {
            if (job.ready && pending.contains(job)) {
                store(job);
            }
            return Optional.empty();
        } catch (IOException | RuntimeException e) {
            failures.incrementAndGet();
            job.firstTry.complete(new StoredJob(job.record, null));
            return Optional.of(e);
        }
    }

    private void store(Pending job) throws IOException {
        RowWriter rows = job.rows;
        if (rows != null) {
            commit(job, rows);
        }
        Path file = records.path(RecordNames.stem(job.record) + RecordNames.RECORD);
        StoredJob stored = new StoredJob(job.record, file);
        if (!job.saved.isDone()) {
            moveToBucket(job.files, stored, file);
            job.saved.complete(true);
            storedJobs.incrementAndGet();
            job.firstTry.complete(stored);
        }
        for (; job.listenersTold < listeners.size(); job.listenersTold++) {
            listeners.get(job.listenersTold).accept(stored);
        }
        Files.deleteIfExists(job.files.checkpoint());
        Files.deleteIfExists(job.files.ended());
        pending.remove(job);
    }

    /** A disk with room for the record but not for the rows gets the record, which then says what is missing. */
    private static void commit(Pending job, RowWriter rows) throws IOException {
        long unwritten = rows.writeWhatFits();
        NodeRecord record = writeRecord(job, rows);
        // The room that the record found may have come just after the rows were refused.
        if (unwritten > 0 && rows.writeWhatFits() < unwritten) {
            record = writeRecord(job, rows);
        }
        job.onlyInMemory = false;
        job.rows = null;
        job.record = record;
        rows.abandon();
    }

    private static NodeRecord writeRecord(Pending job, RowWriter rows) throws IOException {
        rows.settle();
        NodeRecord record = withLostRows(job.record, rows.lostRows() + rows.waitingRows());
        DiskFiles.replace(job.files.ended(), Json.toLine(record));
        return record;
    }

    private static NodeRecord withLostRows(NodeRecord record, long lostRows) {
        return lostRows == 0
                ? record
                : record.withIncompleteReason(
                        lostRows + " process rows could not be stored; the totals include those processes");
    }

    /** A stored file is never replaced: others hold links to it. */
    private void moveToBucket(RunningFiles files, StoredJob stored, Path file) throws IOException {
        Path bucket = Objects.requireNonNull(file.getParent());
        Path rows = Objects.requireNonNull(stored.rowsFile());
        makeBucket(bucket);
        if (Files.exists(files.rows()) && !Files.exists(rows)) {
            Files.move(files.rows(), rows, StandardCopyOption.ATOMIC_MOVE);
        }
        for (String member : RecordNames.members(stored.record())) {
            makeBucket(records.bucket(member));
            DiskFiles.replace(records.path(member), DiskFiles.PRIVATE_FILE, channel -> {});
            DiskFiles.sync(records.bucket(member));
        }
        try {
            Files.createLink(file, files.ended());
        } catch (FileAlreadyExistsException e) {
            // An earlier attempt got this far.
        } catch (IOException noHardLinks) {
            DiskFiles.replace(file, Json.toLine(stored.record()));
        }
        DiskFiles.sync(bucket);
        Files.deleteIfExists(files.rows());
        retention.added(file, rows);
    }

    private void makeBucket(Path bucket) throws IOException {
        if (!Files.isDirectory(bucket)) {
            Files.createDirectories(bucket, DiskFiles.PRIVATE_DIRECTORY);
            DiskFiles.sync(layout.jobs());
        }
    }
}
