package org.jobtally.store.local;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jobtally.collect.Collector;
import org.jobtally.collect.CollectorContext;
import org.jobtally.collect.CollectorSettings;
import org.jobtally.collect.JobFacts;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.Outcome;
import org.jobtally.testing.FakeKernel;
import org.jobtally.testing.Shell;

/** One life of an agent's collector and recorder, on a fake kernel. */
final class RecordingNode implements AutoCloseable {
    /** Above the kernel's largest pid, so that no real process is read in their place. */
    private static final int FIRST_PID = 5_000_000;

    final Recorder recorder;
    final List<StoredJob> announced = new CopyOnWriteArrayList<>();

    /** Set it, and the next record that is asked of a job never comes. */
    final AtomicBoolean hangNextView = new AtomicBoolean();

    private final ScheduledExecutorService loop = Executors.newSingleThreadScheduledExecutor();
    private final Collector collector = new Collector(surroundings(), CollectorSettings.DEFAULT);
    private final FakeKernel kernel;
    private int nextPid = FIRST_PID;

    RecordingNode(Path state, String bootId, String userLookup) throws IOException {
        StoreSettings settings =
                new StoreSettings(state, Duration.ofDays(30), 1L << 30, 1L << 28, Duration.ofMillis(50));
        recorder = new Recorder(loop, settings, bootId, new UserNames(List.of("sh", "-c", userLookup)));
        recorder.onStored(announced::add);
        kernel = onLoop(() -> new FakeKernel(collector, 13, true));
    }

    TrackedJob start(String jobId, String instance) {
        return onLoop(() -> {
            JobFacts facts = new JobFacts("slurm", "hpc", "n1", jobId);
            facts.uid = 1001L;
            TrackedJob job = collector.open(facts);
            recorder.track(job, () -> List.of(instance));
            return job;
        });
    }

    /** That many processes come and go in the job. */
    void run(TrackedJob job, int processes) {
        onLoop(() -> {
            for (int i = 0; i < processes; i++) {
                int pid = nextPid++;
                kernel.fork(1, pid, System.nanoTime());
                job.member(pid, "batch", 0);
                Duration brief = Duration.ofNanos(1000);
                kernel.exit(0, FakeKernel.process(pid, 1, "sort", brief, brief, 1 << 20), System.nanoTime());
            }
            kernel.settle();
            return processes;
        });
    }

    StoredJob finish(TrackedJob job) {
        return onLoop(() -> recorder.finish(job, Outcome.COMPLETED)).join();
    }

    /** Ends the job under an owner who is learned only meanwhile, and returns as soon as the collector has let go of it. */
    void finishAsNewOwner(TrackedJob job) {
        onLoop(() -> {
            CompletableFuture<StoredJob> stored = recorder.finish(job, Outcome.COMPLETED);
            job.facts().uid = 1002L;
            return stored;
        });
        job.end(null).join();
        onLoop(collector::jobs);
    }

    void finishAtOnce(List<TrackedJob> jobs) {
        onLoop(() -> jobs.stream()
                        .map(job -> recorder.finish(job, Outcome.COMPLETED))
                        .toList())
                .forEach(CompletableFuture::join);
    }

    void closeAbandoned() {
        onLoop(() -> {
            recorder.closeAbandoned();
            return true;
        });
    }

    StoredJob awaitAnnounced() throws Exception {
        Shell.await("a stored job", () -> !announced.isEmpty());
        return announced.get(0);
    }

    @Override
    public void close() throws IOException {
        recorder.close();
        loop.shutdownNow();
    }

    private CollectorContext surroundings() {
        CollectorContext real = CollectorContext.ofThisNode(loop);
        Executor views = task -> {
            if (!hangNextView.getAndSet(false)) {
                real.views().execute(task);
            }
        };
        return new CollectorContext(
                loop,
                real.nanoClock(),
                real.wallClock(),
                real.proc(),
                real.cpuDirectory(),
                views,
                real.readerThreads());
    }

    private <T> T onLoop(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, loop).join();
    }
}
