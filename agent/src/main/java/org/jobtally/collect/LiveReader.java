package org.jobtally.collect;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jobtally.collect.placement.Members;
import org.jobtally.collect.placement.Tracked;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.model.ProcessFigures;
import org.jspecify.annotations.Nullable;

/** Reads a job's running processes from {@code /proc}, off the loop, and notes the figures on each. */
final class LiveReader {
    private final Collector collector;
    private final Members members;
    private final Account account;
    private long arrivalsRead = -1;
    private long changesRead = -1;
    private long lastReadNanos;

    LiveReader(Collector collector, Members members, Account account) {
        this.collector = collector;
        this.members = members;
        this.account = account;
    }

    /** Skips the reading for a job that has neither run nor forked since the last one. */
    CompletableFuture<Integer> readIfChanged(long changes) {
        if (changes == changesRead && members.arrivals() == arrivalsRead) {
            return CompletableFuture.completedFuture(0);
        }
        changesRead = changes;
        return read();
    }

    /** Completes on the loop, with the number of processes that are gone and whose records have yet to come. */
    CompletableFuture<Integer> read() {
        arrivalsRead = members.arrivals();
        List<Tracked> processes = collector.attributor.processesOf(members);
        processes.removeIf(Tracked::ending);
        if (processes.isEmpty()) {
            return CompletableFuture.completedFuture(0);
        }
        int[] pids = new int[processes.size()];
        int[] serials = new int[pids.length];
        for (int i = 0; i < pids.length; i++) {
            pids[i] = processes.get(i).pid();
            serials[i] = processes.get(i).serial();
        }
        Surroundings around = collector.around;
        return CompletableFuture.supplyAsync(() -> sample(around.proc(), pids), around.views())
                .thenApplyAsync(samples -> note(processes, serials, samples), around.loop());
    }

    private static @Nullable ProcessSample[] sample(ProcFiles proc, int[] pids) {
        @Nullable ProcessSample[] samples = new ProcessSample[pids.length];
        for (int i = 0; i < pids.length; i++) {
            samples[i] = proc.sample(pids[i]);
        }
        return samples;
    }

    private int note(List<Tracked> processes, int[] serials, @Nullable ProcessSample[] samples) {
        int awaited = 0;
        for (int i = 0; i < samples.length; i++) {
            Tracked process = processes.get(i);
            ProcessSample sample = samples[i];
            if (process.serial() != serials[i] || process.ending()) {
                continue;
            }
            if (sample != null) {
                process.sampled(sample);
            } else if (!collector.isListening()) {
                countAsLastSeen(process);
            } else if (process.forkHeard()) {
                awaited++;
            } else if (!collector.around.proc().exists(process.pid())) {
                collector.attributor.vanished(process);
                collector.tickIfWaiting();
            }
        }
        lastReadNanos = collector.around.nowNanos();
        return awaited;
    }

    /** It ended at some time since the last reading; halfway is the best guess. */
    private void countAsLastSeen(Tracked process) {
        ProcessFigures figures = new ProcessFigures();
        if (collector.attributor.describe(process, figures)) {
            figures.alive = false;
            figures.elapsedNanos =
                    Math.max(0, figures.elapsedNanos - (collector.around.nowNanos() - lastReadNanos) / 2);
            account.exited(process, figures);
        }
        collector.attributor.drop(process);
    }
}
