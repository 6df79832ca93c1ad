package org.jobtally.sensor.memory;

import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.support.Log;

/**
 * Tells mapped files from mapped shared memory, which a cgroup counts as one figure. Where the difference matters, it
 * asks the processes, off the loop: to list them takes as long as they are many.
 */
final class MappedFiles {
    private static final long MATTERS_BYTES = 16 << 20;
    private static final long REFRESH_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** Files that only later processes map count as part of those processes' own peaks. */
    private static final int MAX_PROCESSES = 64;

    private final Cgroup cgroup;
    private final JobReader reader;
    private final Runnable grew;
    private long largestBytes;
    private long mappedThenBytes;
    private long askedNanos = System.nanoTime() - REFRESH_NANOS;
    private boolean asking;

    /** @param grew runs on the loop, perhaps within {@link #bytes}, when the processes map more than was known */
    MappedFiles(Cgroup cgroup, JobReader reader, Runnable grew) {
        this.cgroup = cgroup;
        this.reader = reader;
        this.grew = grew;
    }

    /** How much of the cache is known to be mapped. */
    long bytes(long mappedBytes, long sharedBytes, long cacheBytes) {
        long atLeast = Math.max(0, mappedBytes - sharedBytes);
        long atMost = Math.min(mappedBytes, cacheBytes);
        if (atMost - atLeast < MATTERS_BYTES) {
            return atLeast;
        }
        boolean stale = System.nanoTime() - askedNanos >= REFRESH_NANOS;
        if (!asking && (stale || mappedBytes > mappedThenBytes + NodeMemory.LEAST_LAG_BYTES)) {
            asking = true;
            askedNanos = System.nanoTime();
            mappedThenBytes = mappedBytes;
            // Without an answer, all that can be a mapped file counts as one.
            Log.ifFails(
                    "noting mapped files",
                    reader.read(this::largestFileRss)
                            .exceptionally(failure -> atMost)
                            .thenAccept(this::answered));
        }
        return Math.max(atLeast, Math.min(atMost, largestBytes));
    }

    private void answered(long bytes) {
        boolean more = bytes > largestBytes;
        largestBytes = bytes;
        asking = false;
        if (more) {
            grew.run();
        }
    }

    private long largestFileRss() {
        return IntStream.of(cgroup.pids())
                .limit(MAX_PROCESSES)
                .mapToObj(ProcFiles.SYSTEM::status)
                .mapToLong(status -> status == null ? 0 : Objects.requireNonNullElse(status.bytes("RssFile"), 0L))
                .max()
                .orElse(0);
    }
}
