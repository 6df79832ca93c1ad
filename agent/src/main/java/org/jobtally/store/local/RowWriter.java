package org.jobtally.store.local;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessSink;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;

/**
 * Writes one job's rows to a file. The kernel loop packs them into blocks; the disk's thread compresses and appends
 * those. While the disk is slow or fails, blocks wait within a bound, and rows past it are counted as lost.
 */
public final class RowWriter implements ProcessSink {
    private static final int MAX_WAITING_WRITES = 1024;

    private final Path file;
    private final RowBacklog backlog;
    private final long maxBytes;
    private final RowEncoder encoder = new RowEncoder();
    private final Queue<RowEncoder.Block> waiting = new ConcurrentLinkedQueue<>();
    private final AtomicLong lostRows = new AtomicLong();
    private long acceptedRows;
    private long sealedBlocks;
    private volatile long cutBlocks;

    // The disk's thread owns these.
    private long doneBlocks;
    private long bytes;
    private long cutBytes;
    private boolean synced = true;

    /** A writer with a thread of its own. The file is made, for its owner alone, at the first write. */
    public RowWriter(Path file) {
        this(file, new RowBacklog(new WorkerPool("rows", 1, MAX_WAITING_WRITES)), Long.MAX_VALUE, 0, 0);
    }

    /** Continues after the first {@code bytes} of the file, and overwrites any that follow. */
    RowWriter(Path file, RowBacklog backlog, long maxBytes, long bytes, long lostRows) {
        this.file = file;
        this.backlog = backlog;
        this.maxBytes = maxBytes;
        this.bytes = bytes;
        this.lostRows.set(lostRows);
    }

    @Override
    public void accept(ProcessFigures process) {
        encoder.add(process);
        acceptedRows++;
        if (encoder.full()) {
            long blocks = seal();
            backlog.disk.offer(() -> writeOrWait(blocks));
        }
    }

    /**
     * Writes every row so far, and gives the number that were lost. Call it on the thread that adds rows, or after the
     * last row. With no rows, no file is made.
     */
    public CompletableFuture<Long> flush() {
        long blocks = seal();
        return backlog.disk.call(() -> {
            write(blocks);
            return lostRows();
        });
    }

    public long lostRows() {
        return lostRows.get();
    }

    Path file() {
        return file;
    }

    long acceptedRows() {
        return acceptedRows;
    }

    /** Ends the current block, and returns the count of blocks to pass to {@link #write}. */
    long seal() {
        if (encoder.rows() == 0) {
            return sealedBlocks;
        }
        RowEncoder.Block block = encoder.take(encoder.full() ? backlog.spares.poll() : null);
        // Each job may keep one block waiting, so that another's storm cannot take the place of a small job's rows.
        if (!waiting.isEmpty() && backlog.waitingBytes.get() >= RowBacklog.MAX_WAITING_BYTES) {
            lose(block);
            return sealedBlocks;
        }
        backlog.waitingBytes.addAndGet(block.bytes().capacity());
        waiting.add(block);
        return ++sealedBlocks;
    }

    /** On the disk's thread: writes up to that many blocks, and returns the file's length. */
    long write(long blocks) throws IOException {
        if (doneBlocks >= blocks || waiting.isEmpty()) {
            return bytes;
        }
        try (FileChannel channel = DiskFiles.open(file, StandardOpenOption.CREATE)) {
            channel.truncate(bytes).position(bytes);
            try {
                for (; doneBlocks < blocks && !waiting.isEmpty(); doneBlocks++) {
                    if (doneBlocks == cutBlocks) {
                        cutBytes = bytes;
                    }
                    append(channel, waiting.element());
                    release();
                }
            } catch (IOException e) {
                channel.truncate(bytes);
                throw e;
            }
        }
        return bytes;
    }

    /** Marks the rows so far as those that the next checkpoint covers. */
    void cut() {
        cutBlocks = seal();
    }

    /** On the disk's thread: makes the rows before the cut survive a power failure, and returns where they end. */
    long syncCut() throws IOException {
        write(cutBlocks);
        if (!synced) {
            DiskFiles.sync(file);
            synced = true;
        }
        return doneBlocks == cutBlocks ? bytes : cutBytes;
    }

    /** On the disk's thread, after the last seal: gives the number of rows that still wait. */
    long writeWhatFits() {
        writeOrWait(doneBlocks + waiting.size());
        return waitingRows();
    }

    /** On the disk's thread: leaves a synced file of exactly the blocks written, even if there are none. */
    void settle() throws IOException {
        try (FileChannel channel = DiskFiles.open(file, StandardOpenOption.CREATE)) {
            channel.truncate(bytes).force(false);
        }
    }

    /** Once the disk's thread has stopped: writes elsewhere what the file holds and what still waits. */
    void copyTo(FileChannel out) throws IOException {
        if (bytes > 0) {
            try (FileChannel written = FileChannel.open(file)) {
                DiskFiles.copy(written, bytes, out);
            }
        }
        ByteBuffer frame = RowFrames.scratch();
        for (RowEncoder.Block block : waiting) {
            DiskFiles.writeAll(out, RowFrames.pack(block.bytes(), frame));
        }
    }

    long waitingRows() {
        return waiting.stream().mapToLong(RowEncoder.Block::rows).sum();
    }

    /** After the last row, on any thread: counts what still waits as lost. */
    void abandon() {
        for (RowEncoder.Block block = waiting.poll(); block != null; block = waiting.poll()) {
            backlog.waitingBytes.addAndGet(-block.bytes().capacity());
            lose(block);
        }
    }

    private void writeOrWait(long blocks) {
        try {
            write(blocks);
        } catch (IOException e) {
            backlog.failures.incrementAndGet();
            Log.warn("cannot write process rows in " + file.getParent() + ": " + DiskFiles.cause(e));
        }
    }

    private void append(FileChannel channel, RowEncoder.Block block) throws IOException {
        if (bytes >= maxBytes || backlog.memory.isFull()) {
            lose(block);
            return;
        }
        DiskFiles.writeAll(channel, RowFrames.pack(block.bytes(), backlog.frame));
        bytes = channel.position();
        synced = false;
    }

    private void release() {
        byte[] buffer = waiting.remove().bytes().array();
        backlog.waitingBytes.addAndGet(-buffer.length);
        if (buffer.length == RowEncoder.BLOCK_BYTES) {
            backlog.spares.offer(buffer);
        }
    }

    private void lose(RowEncoder.Block block) {
        lostRows.addAndGet(block.rows());
        backlog.lostRows.addAndGet(block.rows());
    }
}
