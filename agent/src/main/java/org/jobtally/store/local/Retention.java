package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Iterator;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/**
 * Removes ended jobs' files by age and by total size. It has no timer: it runs at start-up and after a job is stored.
 * Rows and records each have a claim to half the space, so that neither can push the other out.
 */
final class Retention {
    private static final long SWEEP_NANOS = TimeUnit.HOURS.toNanos(1);
    private static final long BLOCK_BYTES = 4096;
    /** The files that one pass holds in memory, of each kind. */
    private static final int OLDEST_FILES = 8192;
    /** A sweep goes this far below the limit, so that not every job causes one. */
    private static final double LOW_WATER = 0.9;
    /** A bucket that was just made may be about to receive its first file. */
    private static final Duration YOUNG = Duration.ofMinutes(10);

    private final StateLayout layout;
    private volatile StoreSettings settings;
    private volatile @Nullable Supplier<Instant> clock;
    private final WorkerPool thread = new WorkerPool("retention", 1, 1);
    private final AtomicBoolean queued = new AtomicBoolean();
    private final AtomicLong bytes = new AtomicLong();
    private volatile long nextSweepNanos = System.nanoTime();

    private record Entry(Path file, Instant modified, long bytes) {}

    /** The total of one kind of file, and its oldest. */
    private static final class Kind {
        final PriorityQueue<Entry> newestFirst =
                new PriorityQueue<>(Comparator.comparing(Entry::modified).reversed());
        long bytes;

        void add(Entry entry) {
            bytes += entry.bytes();
            newestFirst.add(entry);
            if (newestFirst.size() > OLDEST_FILES) {
                newestFirst.remove();
            }
        }

        Iterator<Entry> oldestFirst() {
            return newestFirst.stream()
                    .sorted(Comparator.comparing(Entry::modified))
                    .iterator();
        }
    }

    Retention(StateLayout layout, StoreSettings settings) {
        this.layout = layout;
        this.settings = settings;
    }

    /** Nothing goes by age before this is called. The next stored job causes a sweep. */
    void expireBy(Supplier<Instant> trusted) {
        if (clock == null) {
            clock = trusted;
            nextSweepNanos = System.nanoTime();
        }
    }

    void use(StoreSettings reloaded) {
        settings = reloaded;
        nextSweepNanos = System.nanoTime();
        sweepIfDue();
    }

    long bytes() {
        return bytes.get();
    }

    void added(Path... files) throws IOException {
        for (Path file : files) {
            BasicFileAttributes found = DiskFiles.attributes(file);
            bytes.addAndGet(found == null ? 0 : onDisk(found.size()));
        }
        sweepIfDue();
    }

    /** In the background. */
    void sweepIfDue() {
        boolean due = bytes.get() > settings.maxBytes() || System.nanoTime() - nextSweepNanos >= 0;
        if (due && queued.compareAndSet(false, true)) {
            thread.offer(() -> {
                queued.set(false);
                try {
                    sweep();
                } catch (IOException e) {
                    Log.warn("cannot remove old records in " + layout.root() + ": " + DiskFiles.cause(e));
                }
            });
        }
    }

    void sweep() throws IOException {
        nextSweepNanos = System.nanoTime() + SWEEP_NANOS;
        long limit = settings.maxBytes();
        while (true) {
            long counted = bytes.get();
            Kind rows = new Kind();
            Kind records = new Kind();
            expire(rows, records);
            if (rows.bytes + records.bytes > limit) {
                limit = (long) (settings.maxBytes() * LOW_WATER);
                shrink(rows, records, limit);
            }
            bytes.addAndGet(rows.bytes + records.bytes - counted);
            if (rows.bytes + records.bytes <= limit) {
                return;
            }
        }
    }

    void close() {
        thread.close(Duration.ofSeconds(1));
    }

    private void expire(Kind rows, Kind records) throws IOException {
        Supplier<Instant> trusted = clock;
        Instant now = trusted == null ? Instant.EPOCH : trusted.get();
        Instant cutoff = now.minus(settings.maxAge());
        expire(layout.summaries(), cutoff, rows, records);
        expire(layout.damaged(), cutoff, rows, records);
        DiskFiles.list(layout.jobs(), name -> {
            Path bucket = layout.jobs().resolve(name);
            BasicFileAttributes found = DiskFiles.attributes(bucket);
            if (found == null || !found.isDirectory()) {
                return;
            }
            expire(bucket, cutoff, rows, records);
            if (found.lastModifiedTime().toInstant().plus(YOUNG).isBefore(now)) {
                try {
                    Files.delete(bucket);
                } catch (DirectoryNotEmptyException e) {
                    // Still in use.
                }
            }
        });
    }

    private static void expire(Path directory, Instant cutoff, Kind rows, Kind records) throws IOException {
        DiskFiles.list(directory, name -> {
            Path file = directory.resolve(name);
            BasicFileAttributes found = DiskFiles.attributes(file);
            if (found == null || !found.isRegularFile()) {
                return;
            }
            Instant modified = found.lastModifiedTime().toInstant();
            if (modified.isBefore(cutoff)) {
                Files.deleteIfExists(file);
            } else {
                (name.endsWith(RecordNames.ROWS) ? rows : records).add(new Entry(file, modified, onDisk(found.size())));
            }
        });
    }

    private static void shrink(Kind rows, Kind records, long limit) throws IOException {
        Iterator<Entry> oldRows = rows.oldestFirst();
        Iterator<Entry> oldRecords = records.oldestFirst();
        while (rows.bytes + records.bytes > limit) {
            boolean fromRows = rows.bytes >= records.bytes;
            Iterator<Entry> oldest = fromRows ? oldRows : oldRecords;
            if (!oldest.hasNext()) {
                return;
            }
            Entry entry = oldest.next();
            Files.deleteIfExists(entry.file());
            (fromRows ? rows : records).bytes -= entry.bytes();
        }
    }

    /** Whole blocks; an empty file is charged one, which bounds the number of files too. */
    private static long onDisk(long fileBytes) {
        return Math.max(1, (fileBytes + BLOCK_BYTES - 1) / BLOCK_BYTES) * BLOCK_BYTES;
    }
}
