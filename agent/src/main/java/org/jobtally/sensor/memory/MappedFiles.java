package org.jobtally.sensor.memory;

import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.KernelFile;

/**
 * Tells mapped files from mapped shared memory, which a cgroup counts as one figure. Where the difference matters, it
 * asks the processes.
 */
public final class MappedFiles {
    private static final long MATTERS_BYTES = 16 << 20;
    private static final long REFRESH_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int MAX_PROCESSES = 64;
    private static final Pattern RSS_FILE = Pattern.compile("\nRssFile:\\s+(\\d{1,12}) kB");

    private final Cgroup cgroup;
    private long largestBytes;
    private long mappedThenBytes;
    private long readNanos = System.nanoTime() - REFRESH_NANOS;

    MappedFiles(Cgroup cgroup) {
        this.cgroup = cgroup;
    }

    /** How much of the cache is known to be mapped. */
    long bytes(long mappedBytes, long sharedBytes, long cacheBytes) {
        long atLeast = Math.max(0, mappedBytes - sharedBytes);
        long atMost = Math.min(mappedBytes, cacheBytes);
        if (atMost - atLeast < MATTERS_BYTES) {
            return atLeast;
        }
        if (System.nanoTime() - readNanos >= REFRESH_NANOS || mappedBytes > mappedThenBytes + PeakBound.LAG_BYTES) {
            readNanos = System.nanoTime();
            mappedThenBytes = mappedBytes;
            largestBytes = IntStream.of(cgroup.pids())
                    .limit(MAX_PROCESSES)
                    .mapToLong(pid -> fileRssBytes(
                            KernelFile.read(Path.of("/proc/" + pid), "status").text()))
                    .max()
                    .orElse(0);
        }
        return Math.max(atLeast, Math.min(atMost, largestBytes));
    }

    public static long fileRssBytes(String status) {
        Matcher line = RSS_FILE.matcher(status);
        return line.find() ? Long.parseLong(line.group(1)) * 1024 : 0;
    }
}
