package org.jobtally.store.clickhouse;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.RecordFile;
import org.jobtally.store.local.RecordNames;
import org.jobtally.store.local.RowReader;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that the server has not acknowledged: {@code END-ID.json} and {@code END-ID.rows}, in the store's formats.
 * They are hard links to the store's files, so that spooling writes no data and outlasts the store's retention. Any
 * thread may call; all but the counters may wait for the disk.
 */
final class Spool {
    /** Past it, the oldest are dropped and counted. */
    static final int MAX_JOBS = 50_000;

    private static final long BLOCK_BYTES = 4096;
    private static final String ENTRY = "\\p{XDigit}{8}-\\p{XDigit}{16}";

    record Entry(NodeRecord record, Path rowsFile) {
        /** None if they were dropped, which was counted then. */
        void rows(Consumer<ProcessRow> rows) throws IOException {
            if (DiskFiles.attributes(rowsFile) != null) {
                RowReader.read(rowsFile, record, rows);
            }
        }
    }

    private record Footprint(long recordBytes, long rowBytes) {
        long bytes() {
            return recordBytes + rowBytes;
        }
    }

    private final Path directory;
    private final long maxBytes;
    private final int maxJobs;
    /** By name, which is oldest first. */
    private final TreeMap<String, Footprint> entries = new TreeMap<>();

    private final AtomicLong jobs = new AtomicLong();
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong droppedJobs = new AtomicLong();
    private final AtomicLong droppedProcessRows = new AtomicLong();
    private boolean loaded;

    Spool(Path directory, long maxBytes, int maxJobs) {
        this.directory = directory;
        this.maxBytes = maxBytes;
        this.maxJobs = maxJobs;
    }

    /** The job is on disk when this returns. Adding it again changes nothing. */
    synchronized void add(StoredJob job) throws IOException {
        Path recordFile = job.file();
        Path rowsFile = job.rowsFile();
        if (recordFile == null || rowsFile == null) {
            throw new IOException("its record is not on disk");
        }
        load();
        String name = HexFormat.of().toHexDigits((int) Sql.seconds(job.record().sampledAt())) + "-"
                + HexFormat.of().toHexDigits(KeyedRecord.of(job.record()).recordId());
        if (entries.containsKey(name)) {
            return;
        }
        Files.createDirectories(directory, DiskFiles.PRIVATE_DIRECTORY);
        // Rows first: the record's presence makes the entry.
        boolean hasRows = DiskFiles.attributes(rowsFile) != null;
        if (hasRows) {
            link(rowsFile, rowsFile(name));
        }
        link(recordFile, recordFile(name));
        DiskFiles.sync(directory);
        index(name);
        countDropped(0, hasRows ? 0 : Objects.requireNonNullElse(job.record().processes(), 0L));
        makeRoom();
    }

    /** Oldest first. */
    synchronized List<String> names() throws IOException {
        load();
        return List.copyOf(entries.keySet());
    }

    /** Null if the entry is gone, or cannot be read; such a one is left on disk for the next start. */
    synchronized @Nullable Entry read(String name) {
        if (!entries.containsKey(name)) {
            return null;
        }
        try {
            return new Entry(RecordFile.read(recordFile(name)), rowsFile(name));
        } catch (IOException e) {
            Log.error("cannot send " + recordFile(name) + " to ClickHouse: " + DiskFiles.cause(e));
            droppedJobs.incrementAndGet();
            forget(name);
            return null;
        }
    }

    synchronized void remove(String name) throws IOException {
        Files.deleteIfExists(recordFile(name));
        Files.deleteIfExists(rowsFile(name));
        forget(name);
    }

    /** Counts what was lost outside of this class. */
    void countDropped(long jobCount, long processRows) {
        droppedJobs.addAndGet(jobCount);
        droppedProcessRows.addAndGet(processRows);
    }

    long jobs() {
        return jobs.get();
    }

    long bytes() {
        return bytes.get();
    }

    long droppedJobs() {
        return droppedJobs.get();
    }

    long droppedProcessRows() {
        return droppedProcessRows.get();
    }

    private void load() throws IOException {
        if (loaded) {
            return;
        }
        DiskFiles.list(directory, file -> {
            String name = file.split("\\.", 2)[0];
            if (!name.matches(ENTRY)) {
                return;
            }
            if (file.equals(name + RecordNames.RECORD)) {
                index(name);
            } else if (file.endsWith(DiskFiles.PARTIAL) || DiskFiles.attributes(recordFile(name)) == null) {
                Files.deleteIfExists(directory.resolve(file));
            }
        });
        loaded = true;
        makeRoom();
    }

    /** Drops the largest row files first, so that one job's storm costs no other job its rows; then the oldest jobs. */
    private void makeRoom() throws IOException {
        while (bytes.get() > maxBytes || entries.size() > maxJobs) {
            Map.Entry<String, Footprint> largest = Collections.max(
                    entries.entrySet(),
                    Comparator.comparingLong(entry -> entry.getValue().rowBytes()));
            if (entries.size() <= maxJobs && largest.getValue().rowBytes() > 0) {
                dropRows(largest.getKey());
                Log.error("the ClickHouse spool is full: dropping process rows; see clickhouse.spool_size");
            } else {
                String oldest = entries.firstKey();
                dropRows(oldest);
                remove(oldest);
                droppedJobs.incrementAndGet();
                Log.error("the ClickHouse spool is full: dropping the oldest jobs; see clickhouse.spool_size");
            }
        }
    }

    private void dropRows(String name) throws IOException {
        if (Files.deleteIfExists(rowsFile(name))) {
            droppedProcessRows.addAndGet(processCount(name));
        }
        index(name);
    }

    private long processCount(String name) {
        try {
            return Objects.requireNonNullElse(RecordFile.read(recordFile(name)).processes(), 0L);
        } catch (IOException e) {
            // The whole job is counted when it is read or dropped.
            return 0;
        }
    }

    private void index(String name) throws IOException {
        Footprint footprint = new Footprint(size(recordFile(name)), size(rowsFile(name)));
        Footprint before = entries.put(name, footprint);
        bytes.addAndGet(footprint.bytes() - (before == null ? 0 : before.bytes()));
        jobs.set(entries.size());
    }

    private void forget(String name) {
        Footprint footprint = entries.remove(name);
        if (footprint != null) {
            bytes.addAndGet(-footprint.bytes());
            jobs.set(entries.size());
        }
    }

    private static long size(Path file) throws IOException {
        BasicFileAttributes attributes = DiskFiles.attributes(file);
        return attributes == null ? 0 : (attributes.size() + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    }

    /** Copies where the file system has no hard links. */
    private static void link(Path source, Path target) throws IOException {
        Files.deleteIfExists(target);
        try {
            Files.createLink(target, source);
        } catch (FileSystemException e) {
            DiskFiles.replace(target, DiskFiles.PRIVATE_FILE, channel -> {
                Files.copy(source, Channels.newOutputStream(channel));
                channel.force(false);
            });
        }
    }

    private Path recordFile(String name) {
        return directory.resolve(name + RecordNames.RECORD);
    }

    private Path rowsFile(String name) {
        return directory.resolve(name + RecordNames.ROWS);
    }
}
