package org.jobtally.collect;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jobtally.collect.placement.JobProcesses;
import org.jobtally.collect.placement.ProcessRef;
import org.jobtally.collect.placement.TrackedProcess;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jspecify.annotations.Nullable;

/** Reads a job's running processes from {@code /proc} on the job's reader, and notes the figures on each. */
final class LiveReader {
    private final Collector collector;
    private final JobProcesses members;
    private final Account account;
    private CompletableFuture<Integer> latest = CompletableFuture.completedFuture(0);
    private boolean queued;
    private long arrivalsRead = -1;
    private long changesRead = -1;
    private long startedNanos;
    private long lastReadNanos;

    LiveReader(Collector collector, JobProcesses members, Account account) {
        this.collector = collector;
        this.members = members;
        this.account = account;
    }

    /**
     * Completes on the loop, with whether the figures are up to date. It reads nothing of a job that has neither run nor
     * forked, and waits no longer for all of a job's processes than for one read.
     */
    CompletableFuture<Boolean> refresh(long changes) {
        boolean unchanged = changes == changesRead && members.arrivals() == arrivalsRead;
        changesRead = changes;
        CompletableFuture<Boolean> fresh = (unchanged && !latest.isCompletedExceptionally() ? latest : read())
                .handle((awaited, failure) -> failure == null);
        if (fresh.isDone()) {
            return fresh;
        }
        long leftNanos = startedNanos + JobReader.DEADLINE.toNanos() - collector.context.nowNanos();
        Future<?> timer = collector.context.after(leftNanos, () -> fresh.complete(false));
        return fresh.whenComplete((unused, failure) -> timer.cancel(false));
    }

    /**
     * Completes on the loop, with the number of processes that are gone and whose records have yet to come. All who ask
     * during one round of reads share the next.
     */
    CompletableFuture<Integer> read() {
        if (!queued) {
            queued = true;
            latest = latest.exceptionally(failure -> 0).thenCompose(unused -> {
                queued = false;
                startedNanos = collector.context.nowNanos();
                arrivalsRead = members.arrivals();
                return readAll(collector.attributor.processesOf(members).stream()
                        .filter(process -> !process.ending())
                        .map(ProcessRef::new)
                        .toList());
            });
        }
        return latest;
    }

    private CompletableFuture<Integer> readAll(List<ProcessRef> processes) {
        ProcFiles proc = collector.context.proc();
        CompletableFuture<Integer> awaited = CompletableFuture.completedFuture(0);
        for (int from = 0; from < processes.size(); from += JobReader.PROCESSES_A_READ) {
            List<ProcessRef> part =
                    processes.subList(from, Math.min(processes.size(), from + JobReader.PROCESSES_A_READ));
            awaited = awaited.thenCompose(before ->
                    members.reader().read(() -> sample(proc, part)).thenApply(samples -> before + note(part, samples)));
        }
        return awaited;
    }

    private static @Nullable ProcessSample[] sample(ProcFiles proc, List<ProcessRef> processes) {
        @Nullable ProcessSample[] samples = new ProcessSample[processes.size()];
        for (int i = 0; i < samples.length; i++) {
            samples[i] = proc.sample(processes.get(i).pid());
        }
        return samples;
    }

    private int note(List<ProcessRef> processes, @Nullable ProcessSample[] samples) {
        int awaited = 0;
        for (int i = 0; i < samples.length; i++) {
            ProcessRef ref = processes.get(i);
            TrackedProcess process = ref.process();
            ProcessSample sample = samples[i];
            if (!ref.isCurrent() || process.ending()) {
                continue;
            }
            if (sample != null) {
                process.sampled(sample, collector.context.nowNanos());
            } else if (!collector.isListening()) {
                countAsLastSeen(process);
            } else if (process.forkSeen()) {
                awaited++;
            } else if (!collector.context.proc().exists(ref.pid())) {
                collector.attributor.vanished(process);
                collector.tickIfWaiting();
            }
        }
        lastReadNanos = collector.context.nowNanos();
        return awaited;
    }

    /** It ended at some time since the last reading; halfway is the best guess. */
    private void countAsLastSeen(TrackedProcess process) {
        collector.attributor.describe(process, (same, figures) -> {
            figures.alive = false;
            figures.elapsedNanos =
                    Math.max(0, figures.elapsedNanos - (collector.context.nowNanos() - lastReadNanos) / 2);
            account.exited(process, figures);
        });
        collector.attributor.drop(process);
    }
}
