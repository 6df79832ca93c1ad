package org.jobtally.cli.run;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.Figure;
import org.jobtally.model.NodeRecord;
import org.jobtally.server.runs.Ending;

/** What can be seen of a job without exit records: its live processes now and then, and the totals of {@code wait4}. */
final class TreeSampler {
    private static final int SET_CHILD_SUBREAPER = 36;
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long USUAL_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    /** A job of many processes is sampled less often, so that sampling takes about 2% of a core at most. */
    private static final int PAUSE_PER_WORK = 50;
    /** A sample leaves out any more. */
    private static final int MAX_DESCENDANTS = 32_768;

    private final String reason;
    private final IntPredicate notOfTheJob;
    private volatile boolean finished;

    /** @param reason the report's line on why there are no exact figures, and how to get them */
    TreeSampler(String reason, IntPredicate notOfTheJob) {
        this.reason = reason;
        this.notOfTheJob = notOfTheJob;
        // Orphans then stay our descendants, and their CPU time reaches our wait4.
        Posix.PRCTL.call(SET_CHILD_SUBREAPER, 1);
    }

    void start(ScheduledExecutorService loop, TrackedJob job) {
        job.incomplete(reason);
        sampleAfter(FIRST_PAUSE_NANOS, loop, job);
    }

    private void sampleAfter(long pauseNanos, ScheduledExecutorService loop, TrackedJob job) {
        Runnable sample = () -> {
            if (finished) {
                return;
            }
            long began = System.nanoTime();
            for (int pid : descendants()) {
                if (!notOfTheJob.test(pid)) {
                    job.member(pid, null, null);
                }
            }
            job.sample();
            long affordable = Math.min((System.nanoTime() - began) * PAUSE_PER_WORK, 2 * pauseNanos);
            sampleAfter(Math.max(Math.min(2 * pauseNanos, USUAL_PAUSE_NANOS), affordable), loop, job);
        };
        var unused = loop.schedule(sample, pauseNanos, TimeUnit.NANOSECONDS);
    }

    /** Of this process. Parents come before their children. */
    private static List<Integer> descendants() {
        if (!new File("/proc/thread-self/children").exists()) {
            // Without CONFIG_PROC_CHILDREN it takes a scan of every process.
            return ProcessHandle.current()
                    .descendants()
                    .limit(MAX_DESCENDANTS)
                    .map(process -> (int) process.pid())
                    .toList();
        }
        List<Integer> found =
                new ArrayList<>(List.of((int) ProcessHandle.current().pid()));
        for (int i = 0; i < found.size() && found.size() < MAX_DESCENDANTS; i++) {
            File[] threads = new File("/proc/" + found.get(i) + "/task").listFiles();
            for (File thread : threads == null ? new File[0] : threads) {
                try {
                    Stream.of(Files.readString(thread.toPath().resolve("children"))
                                    .split(" ", -1))
                            .filter(child -> !child.isEmpty())
                            .forEach(child -> found.add(Integer.valueOf(child)));
                } catch (IOException gone) {
                    // It has no children any more.
                }
            }
        }
        return found.subList(1, found.size());
    }

    /** The record, with the CPU time that {@code wait4} knows better than the samples. */
    NodeRecord finish(NodeRecord record, Ending ending) {
        finished = true;
        double sampledSeconds = Objects.requireNonNullElse(record.cpu().seconds(), 0.0);
        double seconds = Math.max(ending.cpuNanos() / 1e9, sampledSeconds);
        return record.withUsage(record.usage()
                .with(Figure.CPU_SECONDS, seconds)
                .with(Figure.UNATTRIBUTED_SECONDS, seconds - sampledSeconds));
    }
}
