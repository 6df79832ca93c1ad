package org.jobtally.store.local;

import java.nio.ByteBuffer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.support.WorkerPool;

/** What a node's row writers share: the disk's thread, the bound on rows that wait for it, and spare buffers. */
final class RowBacklog {
    /** Past it, processes count in the totals but get no row, and the record says how many. */
    static final long MAX_WAITING_BYTES = 12L << 20;

    private static final int SPARE_BUFFERS = 8;

    final WorkerPool disk;
    final MemoryBackedDirectory memory;
    final AtomicLong waitingBytes = new AtomicLong();
    final AtomicLong lostRows = new AtomicLong();
    final AtomicLong failures = new AtomicLong();
    final ArrayBlockingQueue<byte[]> spares = new ArrayBlockingQueue<>(SPARE_BUFFERS);
    /** For the disk's thread alone. */
    final ByteBuffer frame = RowFrames.scratch();

    RowBacklog(WorkerPool disk) {
        this(disk, MemoryBackedDirectory.NONE);
    }

    RowBacklog(WorkerPool disk, MemoryBackedDirectory memory) {
        this.disk = disk;
        this.memory = memory;
    }
}
