package org.jobtally.collect;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.netlink.fake.FakeThread;
import org.jobtally.support.CpuList;
import org.jobtally.support.Sizes;
import org.jobtally.testing.FakeKernel;

/** A collector on a node whose kernel, clock and {@code /proc} the test plays. */
final class FakeNode {
    static final long MS = 1_000_000;
    static final long SECOND = 1000 * MS;
    static final Instant BOOT = Instant.parse("2026-01-05T09:00:00Z");

    final Collector collector;
    final FakeKernel kernel;
    final List<ProcessRow> rows = new ArrayList<>();
    long now = SECOND;
    Executor views = Runnable::run;
    Executor readers = Runnable::run;

    private final EmbeddedChannel loop = new EmbeddedChannel();
    private final Path proc;

    FakeNode(Path proc, int recordVersion, boolean processEvents) {
        this.proc = proc;
        loop.freezeTime();
        CollectorContext context = new CollectorContext(
                loop.eventLoop(),
                () -> now,
                Clock.fixed(BOOT, ZoneOffset.UTC),
                new ProcFiles(proc),
                proc,
                task -> views.execute(task),
                task -> readers.execute(task));
        collector = new Collector(context, CollectorSettings.DEFAULT);
        kernel = new FakeKernel(collector, recordVersion, processEvents);
    }

    /** A Slurm job of uid 1000 on CPU 0, with a request of 8 GiB. */
    TrackedJob job(String id) {
        JobFacts facts = new JobFacts("slurm", "c", "n1", id);
        facts.uid = 1000L;
        facts.cpuset = CpuList.parse("0");
        facts.requestedBytes = 8 * Sizes.GIB;
        TrackedJob job = collector.open(facts);
        job.sink(process -> rows.add(process.toRow("c", id, 0, "n1", BOOT)));
        return job;
    }

    static FakeThread process(int pid, int ppid, String name, long elapsedNanos) {
        return FakeKernel.process(
                pid, ppid, name, Duration.ofNanos(elapsedNanos), Duration.ofNanos(elapsedNanos / 2), 10 * Sizes.MIB);
    }

    void fork(int parent, int child) {
        kernel.fork(parent, child, now);
    }

    void exit(FakeThread thread) {
        kernel.exit(0, thread, now);
    }

    /** A whole life of a millisecond. */
    void child(int parent, int pid, String name) {
        fork(parent, pid);
        now += MS;
        exit(process(pid, parent, name, MS));
    }

    void pass(long nanos) {
        for (long left = nanos; left > 0; left -= 10 * MS) {
            now += 10 * MS;
            loop.advanceTimeBy(10, TimeUnit.MILLISECONDS);
            loop.runPendingTasks();
            loop.runPendingTasks();
        }
    }

    <T> T await(CompletableFuture<T> future) {
        for (int i = 0; i < 1000 && !future.isDone(); i++) {
            pass(10 * MS);
        }
        assertThat(future).isDone();
        return future.join();
    }

    NodeRecord end(TrackedJob job) {
        kernel.settle();
        return await(job.end(null));
    }

    /** Shows a live process of uid 1000 in {@code /proc}, with 2 s of CPU time and a peak of 100 MiB. */
    void show(int pid, String name, String executable, String... arguments) throws IOException {
        Path directory = Files.createDirectories(proc.resolve(Integer.toString(pid)));
        Files.writeString(
                directory.resolve("stat"),
                pid + " (" + name + ") S 1 1 1 0 -1 0 0 0 0 0 150 50 0 0 20 0 1 0 0 0 0 0\n");
        Files.writeString(
                directory.resolve("status"),
                "Name:\tx\nPPid:\t1\nUid:\t1000\t1000\nVmPeak:\t 409600 kB\nVmSize:\t 204800 kB\nVmHWM:\t 102400 kB\nVmRSS:\t 51200 kB\n");
        Files.writeString(directory.resolve("comm"), name + "\n");
        Files.writeString(directory.resolve("cmdline"), String.join("\0", arguments) + "\0");
        Files.deleteIfExists(directory.resolve("exe"));
        Files.createSymbolicLink(directory.resolve("exe"), Path.of(executable));
    }
}
