package org.jobtally.collect;

import java.nio.file.Path;
import java.time.Clock;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ReaderThreads;
import org.jobtally.support.WorkerPool;

/**
 * All that the collector touches outside itself, so that a test can play the machine.
 *
 * @param views builds records, off the loop
 * @param readerThreads run the reads that can hang
 */
public record CollectorContext(
        ScheduledExecutorService loop,
        LongSupplier nanoClock,
        Clock wallClock,
        ProcFiles proc,
        Path cpuDirectory,
        Executor views,
        Executor readerThreads) {

    private static final int MAX_WAITING_VIEWS = 16_384;

    public static CollectorContext ofThisNode(ScheduledExecutorService loop) {
        return new CollectorContext(
                loop,
                System::nanoTime,
                Clock.systemUTC(),
                ProcFiles.SYSTEM,
                Path.of("/sys/devices/system/cpu"),
                new WorkerPool("views", 2, MAX_WAITING_VIEWS),
                new ReaderThreads(loop));
    }

    JobReader newReader() {
        return new JobReader(loop, readerThreads);
    }

    long nowNanos() {
        return nanoClock.getAsLong();
    }

    Future<?> after(long nanos, Runnable task) {
        return loop.schedule(task, nanos, TimeUnit.NANOSECONDS);
    }
}
