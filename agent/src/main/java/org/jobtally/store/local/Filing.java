package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Timeline;
import org.jobtally.support.Json;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/**
 * Takes ended jobs to the shelf, on the disk's thread. Every step can be done again, so a failure is retried from
 * memory and a crash from the running directory:
 *
 * <ol>
 *   <li>sync the rows, and write the record as {@link RunningFiles#ended()};
 *   <li>move the rows and link the record into their bucket;
 *   <li>tell the listeners;
 *   <li>remove what is left in the running directory.
 * </ol>
 */
final class Filing implements Unsaved {
    /** This many may wait whatever their size. */
    static final int FEW_JOBS = 512;
    /** All of a node's jobs can end in one moment, faster than a sound disk syncs. */
    private static final int MAX_JOBS = 4096;

    private static final long MAX_HEAP_BYTES = 64L << 20;
    /** How long whoever ends a job waits for the disk. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long READER_PATIENCE_SECONDS = 5;

    final AtomicLong storedJobs = new AtomicLong();
    final AtomicLong droppedJobs = new AtomicLong();
    final AtomicLong failures = new AtomicLong();

    private final StateLayout layout;
    private final Shelf shelf;
    private final WorkerPool disk;
    private final Retention retention;
    private final List<Consumer<StoredJob>> listeners = new CopyOnWriteArrayList<>();
    private final Set<Ending> pending = ConcurrentHashMap.newKeySet();
    private final Retry retry = new Retry(Duration.ofSeconds(1), Duration.ofSeconds(30), this::retryAll);

    private static final class Ending {
        final RunningFiles files;
        final CompletableFuture<StoredJob> outcome = new CompletableFuture<>();
        final long sinceNanos = System.nanoTime();
        volatile NodeRecord record;
        final CompletableFuture<Boolean> shelved = new CompletableFuture<>();
        /** Null once the record is in the running directory. */
        @Nullable
        RowWriter rows;

        int listenersTold;

        Ending(RunningFiles files, NodeRecord record, @Nullable RowWriter rows) {
            this.files = files;
            this.record = record;
            this.rows = rows;
        }
    }

    Filing(StateLayout layout, WorkerPool disk, Retention retention) {
        this.layout = layout;
        this.shelf = layout.shelf();
        this.disk = disk;
        this.retention = retention;
    }

    void onStored(Consumer<StoredJob> listener) {
        listeners.add(listener);
    }

    /** Files a job whose rows are sealed. The result has no file if the disk fails or is slow; the work goes on. */
    CompletableFuture<StoredJob> add(RunningFiles files, NodeRecord record, RowWriter rows) {
        StoredJob unsaved = new StoredJob(record, null);
        if (isFull()) {
            droppedJobs.incrementAndGet();
            rows.abandon();
            Log.warn("records are being dropped: too many already wait for " + layout.root());
            return CompletableFuture.completedFuture(unsaved);
        }
        long now = System.nanoTime();
        boolean stuck = pending.stream().anyMatch(e -> !e.shelved.isDone() && now - e.sinceNanos > PATIENCE_NANOS);
        Ending ending = new Ending(files, record, rows);
        start(ending);
        if (stuck) {
            return CompletableFuture.completedFuture(unsaved);
        }
        return ending.outcome.orTimeout(PATIENCE_NANOS, TimeUnit.NANOSECONDS).exceptionally(late -> {
            Log.warn(layout.root() + " is slow or does not answer; records wait in memory");
            return unsaved;
        });
    }

    /** Files a job that an earlier agent left; {@code rows} is null if that agent wrote its final record. */
    void addRecovered(RunningFiles files, NodeRecord record, @Nullable RowWriter rows) {
        start(new Ending(files, record, rows));
    }

    @Override
    public List<NodeRecord> records() {
        return pending.stream()
                .filter(e -> !e.shelved.isDone())
                .map(e -> e.record)
                .toList();
    }

    @Override
    public boolean awaitSaved(NodeRecord record) {
        String stem = RecordNames.stem(record);
        return pending.stream()
                .filter(e -> RecordNames.stem(e.record).equals(stem))
                .allMatch(e -> e.shelved
                        .copy()
                        .completeOnTimeout(false, READER_PATIENCE_SECONDS, TimeUnit.SECONDS)
                        .join());
    }

    void retryAll() {
        if (!disk.offer(() -> pending.forEach(this::attempt)) && disk.waiting() > 0) {
            retry.failed();
        }
    }

    private boolean isFull() {
        return pending.size() >= MAX_JOBS
                || (pending.size() >= FEW_JOBS
                        && pending.stream().mapToLong(e -> heapBytes(e.record)).sum() >= MAX_HEAP_BYTES);
    }

    /** A rough figure, which errs high. */
    private static long heapBytes(NodeRecord record) {
        Timeline timeline = record.timeline();
        long points = timeline == null
                ? 0
                : timeline.usedBytes().size() * (2L + timeline.commands().size());
        return 4096 + 1024L * (record.commands().size() + record.steps().size()) + 24 * points;
    }

    private void start(Ending ending) {
        pending.add(ending);
        if (!disk.offer(() -> attempt(ending))) {
            retry.failed();
        }
    }

    private void attempt(Ending ending) {
        if (!pending.contains(ending)) {
            return;
        }
        try {
            if (ending.rows != null) {
                commit(ending, ending.rows);
            }
            Path file = shelf.path(RecordNames.stem(ending.record) + RecordNames.RECORD);
            StoredJob stored = new StoredJob(ending.record, file);
            if (!ending.shelved.isDone()) {
                shelve(ending.files, stored, file);
                ending.shelved.complete(true);
                storedJobs.incrementAndGet();
                ending.outcome.complete(stored);
            }
            for (; ending.listenersTold < listeners.size(); ending.listenersTold++) {
                listeners.get(ending.listenersTold).accept(stored);
            }
            Files.deleteIfExists(ending.files.checkpoint());
            Files.deleteIfExists(ending.files.ended());
            pending.remove(ending);
            retry.succeeded();
        } catch (IOException | RuntimeException e) {
            failures.incrementAndGet();
            Log.warn("cannot store ended jobs in " + layout.root() + ": " + DiskFiles.cause(e)
                    + "; they wait in memory and are tried again");
            ending.outcome.complete(new StoredJob(ending.record, null));
            retry.failed();
        }
    }

    /** A disk with room for the record but not for the rows gets the record, which then says what is missing. */
    private static void commit(Ending ending, RowWriter rows) throws IOException {
        long unwritten = rows.writeWhatFits();
        NodeRecord record = writeRecord(ending, rows);
        // The room that the record found may have come just after the rows were refused.
        if (unwritten > 0 && rows.writeWhatFits() < unwritten) {
            record = writeRecord(ending, rows);
        }
        rows.abandon();
        ending.record = record;
        ending.rows = null;
    }

    private static NodeRecord writeRecord(Ending ending, RowWriter rows) throws IOException {
        rows.settle();
        NodeRecord record = withLostRows(ending.record, rows.lostRows() + rows.waitingRows());
        DiskFiles.replace(ending.files.ended(), Json.toLine(record));
        return record;
    }

    private static NodeRecord withLostRows(NodeRecord record, long lostRows) {
        if (lostRows == 0) {
            return record;
        }
        return record.withIncompleteReason(
                lostRows + " process rows could not be stored; the totals include those processes");
    }

    /** A file on the shelf is never replaced: others hold links to it. */
    private void shelve(RunningFiles files, StoredJob stored, Path file) throws IOException {
        Path bucket = Objects.requireNonNull(file.getParent());
        Path rows = Objects.requireNonNull(stored.rowsFile());
        makeBucket(bucket);
        if (Files.exists(files.rows()) && !Files.exists(rows)) {
            Files.move(files.rows(), rows, StandardCopyOption.ATOMIC_MOVE);
        }
        for (String member : RecordNames.members(stored.record())) {
            makeBucket(shelf.bucket(member));
            DiskFiles.replace(shelf.path(member), DiskFiles.PRIVATE_FILE, channel -> {});
            DiskFiles.sync(shelf.bucket(member));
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
