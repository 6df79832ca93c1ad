package org.jobtally.store.archive;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.AccessMode;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.TaskRow;
import org.jobtally.store.RetryingTask;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.RecordDirectory;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.RetentionClock;
import org.jobtally.store.local.StateLayout;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/**
 * Copies this node's records to the archive, on a thread of its own. A record is noted in the outbox first and struck
 * off last, so neither an outage nor a restart loses it while the store keeps it.
 */
public final class Archive implements AutoCloseable {
    private static final long STUCK_NANOS = TimeUnit.MINUTES.toNanos(1);
    /** In the outbox, once a record has arrived. From then on a missing archive is a missing mount. */
    private static final String REACHED = ".reached";

    private final ArchiveSettings settings;
    private final Path outbox;
    private final RecordDirectory store;
    private final ArchiveWriter writer;
    private final RetentionClock clock = new RetentionClock(Instant::now);
    private final ArchivePruner pruner;
    private final WorkerPool thread = new WorkerPool("archive", 1, 4);
    private final WorkerPool pruning = new WorkerPool("archive-prune", 1, 1);
    private final RetryingTask copying = new RetryingTask(
            "records are kept on this node and tried again", thread, Duration.ofMinutes(5), this::copyAll);
    private final AtomicLong waiting = new AtomicLong();
    private final AtomicLong published = new AtomicLong();

    private final AtomicLong dropped = new AtomicLong();

    /** When the copy under way began; null between copies. */
    private volatile @Nullable Long busySinceNanos;

    private volatile boolean clockConfirmed;
    private volatile boolean closed;

    /**
     * Totals since the start.
     *
     * @param waiting records that the archive still lacks
     * @param dropped records that left this node's store before they could be copied
     */
    public record Counters(long waiting, long published, long failures, long dropped) {}

    private Archive(ArchiveSettings settings) {
        this.settings = settings;
        StateLayout layout = new StateLayout(settings.stateDir());
        outbox = layout.outbox();
        store = layout.records();
        writer = new ArchiveWriter(settings);
        pruner = new ArchivePruner(settings, clock);
    }

    /** Starts on what an earlier agent left in the outbox. It does not wait for the archive. */
    public static Archive start(ArchiveSettings settings) throws IOException {
        Archive archive = new Archive(settings);
        Files.createDirectories(archive.outbox, DiskFiles.PRIVATE_DIRECTORY);
        DiskFiles.list(archive.outbox, name -> archive.waiting.addAndGet(name.equals(REACHED) ? 0 : 1));
        archive.thread.execute(archive::createOnFirstUse);
        archive.copying.runNow();
        return archive;
    }

    /** For {@code Recorder.onStored}. It touches the state directory alone. */
    public void add(StoredJob job) {
        NodeRecord record = job.record();
        if (clock.isConfirmedBy(record.start())) {
            clockConfirmed = true;
        }
        try {
            Files.createFile(outbox.resolve(UserDirectory.uidOf(record) + "," + RecordNames.stem(record)));
            waiting.incrementAndGet();
            DiskFiles.sync(outbox);
        } catch (FileAlreadyExistsException e) {
            // Told twice, after a crash.
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write in " + outbox + ": " + DiskFiles.cause(e), e);
        }
        copying.runNow();
        Long since = busySinceNanos;
        if (since != null && System.nanoTime() - since > STUCK_NANOS) {
            Log.warn("the archive " + settings.root() + " does not answer; records are kept on this node meanwhile");
        }
    }

    /** For {@code Recorder.fallBackOn}: writes at once, with no help from the state directory. Rows go if they can. */
    public void put(NodeRecord record, DiskFiles.Content rows) throws IOException {
        try {
            writer.putEnded(record, settings.processRows() ? rows : null);
        } catch (IOException e) {
            writer.putEnded(record, null);
            Log.error("the process rows of job " + record.jobId() + " are lost: " + DiskFiles.cause(e));
        }
    }

    /**
     * Publishes running jobs from now on, if the settings ask for that.
     *
     * @param jobs called on the loop, as {@code tasks} is
     */
    public void publishRunning(
            ScheduledExecutorService loop,
            Supplier<List<TrackedJob>> jobs,
            Function<TrackedJob, CompletableFuture<List<TaskRow>>> tasks) {
        Duration interval = settings.runningInterval();
        if (interval != null) {
            new RunningPublisher(this, interval, loop, jobs, tasks).scheduleRound();
        }
    }

    /** Why records do not arrive, or would not; null if nothing is known against it. It can hang with the mount. */
    public @Nullable String problem() throws IOException {
        if (!Files.isDirectory(settings.root())) {
            return "the agent sees no directory " + settings.root();
        }
        try {
            settings.root().getFileSystem().provider().checkAccess(settings.root(), AccessMode.WRITE);
        } catch (AccessDeniedException e) {
            // Root is squashed, and records are written as their owners.
        } catch (FileSystemException e) {
            return "the agent cannot write in " + settings.root() + ": " + e.getReason();
        }
        return copying.problem();
    }

    boolean isClosed() {
        return closed;
    }

    public Counters counters() {
        return new Counters(Math.max(0, waiting.get()), published.get(), copying.failures(), dropped.get());
    }

    /** Gives the copies under way a few seconds; the rest stay in the outbox. */
    @Override
    public void close() {
        thread.close(Duration.ofSeconds(3));
        closed = true;
        pruning.close(Duration.ofMillis(500));
    }

    /** Completes when the figures are written or given up; the next round replaces them anyway. */
    CompletableFuture<Boolean> putRunning(LiveJob job) {
        return thread.call(() -> {
                    writer.putRunning(job);
                    return true;
                })
                .exceptionally(e -> {
                    Log.warn("cannot publish running jobs in " + settings.root() + ": " + DiskFiles.cause(e));
                    return false;
                });
    }

    private void createOnFirstUse() {
        try {
            if (!Files.exists(outbox.resolve(REACHED))) {
                writer.createRoot();
            }
        } catch (IOException e) {
            Log.warn("cannot set up the archive " + settings.root() + ": " + DiskFiles.cause(e));
        }
    }

    /** A user whose copy fails is left until the next round, and holds up no one else. */
    private void copyAll() throws IOException {
        long before = published.get();
        Map<String, IOException> failedUids = new TreeMap<>();
        DiskFiles.list(outbox, name -> {
            String[] uidAndStem = name.split(",", 2);
            if (uidAndStem.length < 2 || closed) {
                return;
            }
            busySinceNanos = System.nanoTime();
            try {
                if (!failedUids.containsKey(uidAndStem[0])
                        || !Files.exists(store.path(uidAndStem[1] + RecordNames.RECORD))) {
                    AtomicLong outcome = copy(uidAndStem[1]) ? published : dropped;
                    Files.delete(outbox.resolve(name));
                    waiting.decrementAndGet();
                    outcome.incrementAndGet();
                }
            } catch (IOException e) {
                failedUids.put(uidAndStem[0], e);
            } finally {
                busySinceNanos = null;
            }
        });
        if (published.get() > before) {
            if (clockConfirmed) {
                pruning.offer(this::prune);
            }
            if (!Files.exists(outbox.resolve(REACHED))) {
                Files.createFile(outbox.resolve(REACHED));
            }
        }
        if (!failedUids.isEmpty()) {
            throw new IOException("cannot copy the records of uid " + String.join(", ", failedUids.keySet())
                    + " to the archive " + settings.root() + ": "
                    + DiskFiles.cause(failedUids.values().iterator().next()));
        }
    }

    /** False if the store no longer has the record. */
    private boolean copy(String stem) throws IOException {
        NodeRecord record;
        try {
            record = store.record(stem + RecordNames.RECORD);
        } catch (IOException e) {
            if (e instanceof FileSystemException && !(e instanceof NoSuchFileException)) {
                throw e; // The disk's fault, which may pass, and not the record's.
            }
            Log.error(store.path(stem + RecordNames.RECORD) + " never reached the archive: " + DiskFiles.cause(e));
            return false;
        }
        try (FileChannel rows = openRows(stem)) {
            writer.putEnded(record, rows == null ? null : out -> DiskFiles.copy(rows, rows.size(), out));
        }
        return true;
    }

    private @Nullable FileChannel openRows(String stem) throws IOException {
        try {
            return settings.processRows() ? FileChannel.open(store.path(stem + RecordNames.ROWS)) : null;
        } catch (NoSuchFileException e) {
            return null; // Retention took them; the record is still worth having.
        }
    }

    private void prune() {
        try {
            pruner.pruneIfFirstToday();
        } catch (IOException e) {
            Log.warn("cannot remove old records from " + settings.root() + ": " + DiskFiles.cause(e));
        }
    }
}
