package org.jobtally.bench;

import com.sun.management.OperatingSystemMXBean;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Phaser;
import org.jobtally.collect.Collector;
import org.jobtally.collect.CollectorContext;
import org.jobtally.collect.CollectorSettings;
import org.jobtally.collect.JobFacts;
import org.jobtally.collect.TrackedJob;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.model.NodeRecord;
import org.jobtally.store.local.RowWriter;

/**
 * Plays one job's storm as fast as it is taken, through the decoders, the collector and the row writer, and prints one
 * line of figures. It fails unless every process was counted and stored.
 *
 * <p>Its arguments are an empty scratch directory, the number of processes, and how many outlive each batch.
 */
public final class Replay {
    private final KernelLoop loop;
    private final Storm storm;
    private final Collector collector;
    private final Phaser reads = new Phaser(1);

    private Replay(KernelLoop loop, Storm storm, StandIns standIns) {
        this.loop = loop;
        this.storm = storm;
        CollectorContext node = CollectorContext.ofThisNode(loop.executor());
        collector = new Collector(
                new CollectorContext(
                        node.loop(),
                        storm::nowNanos,
                        node.wallClock(),
                        standIns.proc(),
                        node.cpuDirectory(),
                        node.views(),
                        task -> node.readerThreads().execute(counted(task))),
                CollectorSettings.DEFAULT);
    }

    public static void main(String[] args) throws Exception {
        Path scratch = Path.of(args[0]);
        try (KernelLoop loop = KernelLoop.start();
                StandIns standIns = new StandIns(scratch)) {
            new Replay(loop, new Storm(Integer.parseInt(args[2])), standIns)
                    .run(Long.parseLong(args[1]), scratch.resolve("rows"));
        }
    }

    private void run(long processes, Path rowsFile) throws Exception {
        RowWriter rows = new RowWriter(rowsFile);
        TrackedJob job = loop.executor().submit(() -> open(rows)).get();
        long cpuBefore = cpuNanos();
        long allocatedBefore = allocatedOnLoop();
        for (long played = 0; played < processes; played += Storm.PROCESSES_A_BATCH) {
            loop.runAndWait(() -> storm.batch(collector));
            // On a node the reads of /proc are done within the pause between two batches.
            reads.arriveAndAwaitAdvance();
        }
        long allocated = allocatedOnLoop() - allocatedBefore;
        long cpu = cpuNanos() - cpuBefore;
        long heap = liveHeapBytes();

        loop.runAndWait(() -> storm.end(collector));
        NodeRecord record = job.end(null).get();
        long lostRows = rows.flush().get();
        // The parent is the one process more.
        if (!Objects.equals(record.processes(), storm.exited() + 1) || !record.complete() || lostRows > 0) {
            throw new IllegalStateException(
                    "of " + storm.exited() + " processes and their parent, " + record.processes() + " were counted and "
                            + lostRows + " rows lost " + record.incompleteReasons());
        }
        double count = (double) storm.exited();
        System.out.printf(
                Locale.ROOT,
                "%10d %12.0f %12.2f %9.2f %11.1f %11.1f%n",
                storm.exited(),
                count / (cpu / 1e9),
                cpu / 1e3 / count,
                heap / (double) (1 << 20),
                allocated / count,
                Files.size(rowsFile) / count);
    }

    private Runnable counted(Runnable read) {
        reads.register();
        return () -> {
            read.run();
            reads.arriveAndDeregister();
        };
    }

    private TrackedJob open(RowWriter rows) {
        collector.listening(Storm.VERSION, true);
        JobFacts facts = new JobFacts("run", "bench", "node", "1");
        facts.uid = 1000L;
        facts.requestedBytes = 64L << 30;
        TrackedJob job = collector.open(facts);
        job.sink(rows);
        job.member(Storm.PARENT_PID, "0", 0);
        return job;
    }

    private long allocatedOnLoop() throws Exception {
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        return loop.executor().submit(threads::getCurrentThreadAllocatedBytes).get();
    }

    private static long cpuNanos() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    }

    private static long liveHeapBytes() {
        // Only every fourth full collection leaves no dead objects in place.
        for (int i = 0; i < 4; i++) {
            System.gc();
        }
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
