package org.jobtally.sensor.memory;

import java.util.Objects;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.model.Figure;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/** Whether a cgroup's limit makes it read the same file data from storage again and again. */
final class Starvation {
    /** Less is a few libraries, or what went before the limit was reached. */
    private static final long NOTABLE_BYTES = 16 << 20;
    /** To read this part of its limit again slows a job; so does less, if it stalls for that part of the time. */
    private static final int PARTS_OF_LIMIT = 2;

    private static final int PARTS_OF_TIME = 10;
    /** A limit above the cgroup also holds others, such as {@code jobtally run} itself. */
    private static final long OTHERS_BYTES = 256 << 20;

    private final Cgroup cgroup;
    private final long startNanos = System.nanoTime();
    private @Nullable Long limitBytes;
    private @Nullable MemoryReading last;
    private long atLimitBytes;
    private long belowLimitBytes;
    private boolean stalled;

    Starvation(Cgroup cgroup) {
        this.cgroup = cgroup;
    }

    /** Reads what changes slowly. A scheduler can set the limit after it has made the cgroup. */
    void sample() {
        Long limit = cgroup.enforcedLimitBytes();
        // A cgroup that has just gone shows none.
        limitBytes = limit != null || cgroup.exists() ? limit : limitBytes;
        if (isRefaulting() && cgroup.isV2()) {
            // "some avg10=0.00 avg60=0.00 avg300=0.00 total=MICROSECONDS"
            String some = cgroup.file("memory", "memory.pressure").text().split("\n", 2)[0];
            String micros = some.substring(some.lastIndexOf('=') + 1);
            stalled = !micros.isEmpty()
                    && Long.parseLong(micros) * 1000 * PARTS_OF_TIME >= System.nanoTime() - startNanos;
        }
    }

    void add(MemoryReading now) {
        if (last != null) {
            Long rise = MemoryReading.rise(
                    last.flows().refaultedBytes(), now.flows().refaultedBytes());
            long bytes = Objects.requireNonNullElse(rise, 0L);
            if (bytes > 0 && limitBytes == null && belowLimitBytes < NOTABLE_BYTES) {
                sample();
            }
            atLimitBytes += isAtLimit(last) ? bytes : 0;
            belowLimitBytes += isAtLimit(last) ? 0 : bytes;
        }
        last = now;
    }

    boolean isRefaulting() {
        return limitBytes != null && atLimitBytes + belowLimitBytes >= NOTABLE_BYTES;
    }

    /**
     * The kernel also counts as a refault the first read of what an earlier job's limit pushed out, which shows as
     * refaults below the limit, and the first read of what the job wrote. Neither is data read twice.
     */
    Usage usage(FileReuse files) {
        Usage usage = Usage.UNKNOWN.with(Figure.LIMIT_BYTES, limitBytes);
        if (last == null || last.flows().refaultedBytes() == null) {
            return usage;
        }
        long firstReads = files.writtenBytes() + (belowLimitBytes >= NOTABLE_BYTES / 4 ? files.onePassBytes() : 0);
        long bytes = Math.max(0, atLimitBytes - firstReads);
        boolean starved =
                limitBytes != null && bytes >= NOTABLE_BYTES && (stalled || bytes >= limitBytes / PARTS_OF_LIMIT);
        return usage.with(Figure.REFAULT_BYTES, bytes).with(Figure.STARVED, starved);
    }

    private boolean isAtLimit(MemoryReading reading) {
        return limitBytes != null
                && reading.usageBytes() > Math.max(limitBytes / 3, limitBytes - limitBytes / 10 - OTHERS_BYTES);
    }
}
