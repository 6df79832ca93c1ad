package org.jobtally.collect;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jobtally.kernel.cgroup.KernelFile;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.kernel.proc.ForkedProcess;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.model.ProcessFigures;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a sum of peaks from counting again the pages that forked children share with their parent, for a job that has
 * no memory cgroup. It errs high: a child that was never read counts whole, and each page fault since its last reading
 * counts as a page that it copied. On the kernel loop.
 */
final class ForkedPages {
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long SHORTEST_REREAD_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** A process is read again after this many times what its reading took. */
    private static final int REREAD_PER_WORK = 1000;
    /** A job of more is looked at less often, since listing its processes takes the loop's time. */
    private static final int PROCESSES_PER_TICK = 1000;

    private static final long PAGE_BYTES = NodeMemory.read().pageBytes();

    private final CollectorContext context;
    private final JobReader reader;
    private final Supplier<@Nullable Set<Integer>> livePids;
    private final Map<Integer, Reading> readings = new HashMap<>();
    private int liveCount;

    /** @param ownBytes the most that any reading found it to hold beyond what it inherited */
    private record Reading(@Nullable ForkedProcess process, long ownBytes, long dueNanos) {}

    /** @param livePids null once the job is closed */
    ForkedPages(Collector collector, Supplier<@Nullable Set<Integer>> livePids) {
        this.context = collector.context;
        this.reader = collector.newReader();
        this.livePids = livePids;
        tickLater();
    }

    /** The part of the process's peak that its parent's peak holds too. */
    long inheritedBytes(ProcessFigures figures) {
        Reading last = readings.get(figures.pid);
        ForkedProcess then = last == null ? null : last.process();
        // Another name means an exec since.
        if (last == null || then == null || figures.replaced || !then.name().equals(figures.processName)) {
            return 0;
        }
        long copied = figures.hasActivity ? (figures.minorFaults - then.minorFaults()) * PAGE_BYTES : 0;
        long ownNow =
                then.rssBytes() - then.inheritedBytes() + Math.max(copied, figures.peakRssBytes - then.rssBytes());
        return Math.max(0, figures.peakRssBytes - Math.max(last.ownBytes(), ownNow));
    }

    private void tickLater() {
        var unused = context.after(TICK_NANOS * (1 + liveCount / PROCESSES_PER_TICK), this::tick);
    }

    private void tick() {
        Set<Integer> live = livePids.get();
        if (live == null) {
            return;
        }
        liveCount = live.size();
        readings.keySet().retainAll(live);
        long now = context.nowNanos();
        List<Integer> due = live.stream()
                .filter(pid ->
                        !readings.containsKey(pid) || now - readings.get(pid).dueNanos() >= 0)
                .toList();
        if (due.isEmpty()) {
            tickLater();
            return;
        }
        var unused = reader.read(() -> read(due, live, now)).whenComplete((found, failure) -> {
            tickLater();
            if (found != null) {
                found.forEach((pid, reading) -> readings.merge(pid, reading, ForkedPages::later));
            } else if (!(failure instanceof TimeoutException)) {
                Log.error("reading forked processes failed", failure);
            }
        });
    }

    /** Off the loop. After half a second the rest wait, so that large processes do not pass for stuck ones. */
    private static Map<Integer, Reading> read(List<Integer> due, Set<Integer> job, long nowNanos) {
        Map<Integer, Reading> found = new HashMap<>();
        Map<Integer, KernelFile> parents = new HashMap<>();
        long first = System.nanoTime();
        for (int i = 0; i < due.size() && System.nanoTime() - first < 5 * TICK_NANOS; i++) {
            long began = System.nanoTime();
            ForkedProcess process = ForkedProcess.read(due.get(i), parents);
            long dueNanos = nowNanos + Math.max(SHORTEST_REREAD_NANOS, (System.nanoTime() - began) * REREAD_PER_WORK);
            // An orphan's pages are counted by no parent.
            long ownBytes = process == null
                    ? 0
                    : process.rssBytes() - (job.contains(process.ppid()) ? process.inheritedBytes() : 0);
            found.put(due.get(i), new Reading(process, ownBytes, dueNanos));
        }
        return found;
    }

    private static Reading later(Reading before, Reading now) {
        ForkedProcess process = now.process() != null ? now.process() : before.process();
        return new Reading(process, Math.max(before.ownBytes(), now.ownBytes()), now.dueNanos());
    }
}
