package org.jobtally.sensor.memory;

import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.support.WorkerPool;

/** Sets one job's {@link ThresholdTrigger}s, off the loop, once its usage has stayed in one band for a while. */
final class ThresholdSetter implements Trigger.Setter {
    private static final long MIN_CALM_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long MAX_CALM_NANOS = TimeUnit.SECONDS.toNanos(16);
    /** A trigger that fires sooner was not worth setting, so the next one waits twice as long. */
    private static final long WORTHWHILE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Path memory;
    private final KernelLoop loop;
    private final WorkerPool threads;
    private long calmNeededNanos = MIN_CALM_NANOS;
    private long calmSinceNanos = System.nanoTime();
    private long calmUsageBytes;
    private boolean wasSet;

    ThresholdSetter(Path memory, KernelLoop loop, WorkerPool threads) {
        this.memory = memory;
        this.loop = loop;
        this.threads = threads;
    }

    @Override
    public boolean isQuiet(MemoryReading before, MemoryReading now, long roomBytes) {
        long calmNanos = System.nanoTime() - calmSinceNanos;
        if (wasSet) {
            calmNeededNanos =
                    calmNanos < WORTHWHILE_NANOS ? Math.min(2 * calmNeededNanos, MAX_CALM_NANOS) : MIN_CALM_NANOS;
        }
        if (wasSet || Math.abs(now.usageBytes() - calmUsageBytes) > roomBytes / 2) {
            wasSet = false;
            calmSinceNanos = System.nanoTime();
            calmUsageBytes = now.usageBytes();
            return false;
        }
        return calmNanos >= calmNeededNanos;
    }

    @Override
    public CompletableFuture<Trigger> set(MemoryReading now, long roomBytes, Runnable fired) {
        wasSet = true;
        calmSinceNanos = System.nanoTime();
        return threads.call(() -> new ThresholdTrigger(memory, now, roomBytes / 2))
                .whenCompleteAsync((trigger, failure) -> {}, loop.executor())
                .thenApply(trigger -> {
                    try {
                        trigger.listen(loop, fired);
                        return trigger;
                    } catch (RuntimeException e) {
                        trigger.close();
                        throw e;
                    }
                });
    }
}
