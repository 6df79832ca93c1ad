package org.jobtally.collect.placement;

import java.util.List;
import java.util.function.BiConsumer;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.model.ProcessFigures;
import org.jspecify.annotations.Nullable;

/**
 * A program that a process ran before an exec. The kernel's one record names the last program alone, so the process's
 * time and CPU time are split here. Its I/O, faults and context switches stay with the last.
 */
final class EarlierProgram {
    /** A program counts if it used this much CPU time or lasted a second. The usual fork and exec is far below both. */
    static final long MIN_CPU_NANOS = 100_000_000;

    /** For one process. Later ones count with the last. */
    static final int MAX_PROGRAMS = 16;

    private static final long MIN_NANOS = 1_000_000_000;
    /** A later reading is taken to be all the next program's since the exec. */
    private static final long PROMPT_NANOS = 250_000_000;
    /** What the timer ticks and {@code /proc}'s hundredths of a second can add to a program's CPU time. */
    private static final double CPU_ERROR = 1.2;

    final long endNanos;

    private final String command;
    private final @Nullable String script;
    private final long sinceNanos;
    private final int threadsForked;
    private final long childNanos;
    private final long descendantPeakBytes;
    private long peakRssBytes;
    private boolean unread = true;
    private long cpuReadNanos = -1;
    private long cpuAtLeastNanos;
    private long cpuLikelyNanos;

    EarlierProgram(TrackedProcess process, String command, @Nullable String script, long endNanos) {
        this.command = command;
        this.script = script;
        this.endNanos = endNanos;
        sinceNanos = process.programSinceNanos;
        threadsForked = process.threadsForked;
        childNanos = process.children.nanosUntil(endNanos);
        descendantPeakBytes = process.children.peakBytes;
        // While the agent is behind, a sample can be of the next program already.
        peakRssBytes = process.peakReadNanos - endNanos > 0 ? 0 : process.programPeakBytes;
    }

    /** The records of threads that ended before the exec, or by it, hold this program's peak and not the next one's. */
    void takePeak(ThreadTotals threads) {
        peakRssBytes = Math.max(peakRssBytes, threads.peakRssBytes);
        threads.peakRssBytes = 0;
    }

    /** True once, since only the first reading after the exec tells what this program used. */
    boolean takeUnread() {
        boolean first = unread;
        unread = false;
        return first;
    }

    /** Takes a reading from just after the exec, which holds what the next program has used since. */
    void readAfter(ProcessSample sample, long nowNanos) {
        cpuReadNanos = sample.userNanos() + sample.systemNanos();
        cpuAtLeastNanos = cpuReadNanos - (nowNanos - endNanos) * sample.threads();
        cpuLikelyNanos = nowNanos - endNanos <= PROMPT_NANOS ? cpuReadNanos : cpuAtLeastNanos;
    }

    /** Gives the figures of a whole process as those of each of its programs in turn. */
    static void split(TrackedProcess process, ProcessFigures figures, BiConsumer<TrackedProcess, ProcessFigures> each) {
        List<EarlierProgram> programs = process.earlierPrograms;
        long lastEndNanos = figures.startOffsetNanos + figures.elapsedNanos;
        long fromNanos = figures.startOffsetNanos;
        long cpuFromNanos = 0;
        long peakBytes = 0;
        for (EarlierProgram program : programs) {
            long toNanos = Math.max(fromNanos, Math.min(program.endNanos, lastEndNanos));
            long laterAtMostNanos = (lastEndNanos - toNanos) * (1 + process.threadsForked - program.threadsForked);
            long atLeastNanos = Math.max(program.cpuAtLeastNanos, figures.cpuNanos() - laterAtMostNanos);
            peakBytes = Math.max(peakBytes, program.peakRssBytes);
            if (atLeastNanos - cpuFromNanos < MIN_CPU_NANOS && toNanos - program.sinceNanos < MIN_NANOS) {
                continue;
            }
            long cpuToNanos = Math.min(
                    figures.cpuNanos(), Math.max(cpuFromNanos, Math.max(atLeastNanos, program.cpuLikelyNanos)));
            ProcessFigures part = program.partOf(figures, cpuToNanos - cpuFromNanos);
            part.startOffsetNanos = fromNanos;
            part.elapsedNanos = toNanos - fromNanos;
            // One mean covers all earlier programs, so it goes to the one that did most of their work.
            boolean busiest = 2 * part.cpuNanos() > programs.get(programs.size() - 1).cpuLikelyNanos;
            part.peakRssBytes = Math.max(peakBytes, busiest ? meanRssBytes(process, figures, atLeastNanos) : 0);
            part.peakVmBytes = part.peakRssBytes;
            each.accept(process, part);
            fromNanos = toNanos;
            cpuFromNanos = cpuToNanos;
            peakBytes = 0;
        }
        long systemNanos = share(figures.systemNanos, figures, cpuFromNanos);
        figures.cpuWaitNanos -= share(figures.cpuWaitNanos, figures, cpuFromNanos);
        figures.userNanos -= cpuFromNanos - systemNanos;
        figures.systemNanos -= systemNanos;
        figures.threadCpuNanos = Math.max(0, figures.threadCpuNanos - cpuFromNanos);
        figures.startOffsetNanos = fromNanos;
        figures.elapsedNanos = lastEndNanos - fromNanos;
        figures.peakRssBytes = Math.max(figures.peakRssBytes, peakBytes);
        each.accept(process, figures);
    }

    private ProcessFigures partOf(ProcessFigures whole, long cpuNanos) {
        ProcessFigures part = new ProcessFigures();
        part.replaced = true;
        part.step = whole.step;
        part.task = whole.task;
        part.pid = whole.pid;
        part.ppid = whole.ppid;
        part.uid = whole.uid;
        part.command = command;
        part.processName = command;
        part.script = script;
        part.childNanos = childNanos;
        part.descendantPeakBytes = descendantPeakBytes;
        part.threads = 1 + threadsForked;
        part.systemNanos = share(whole.systemNanos, whole, cpuNanos);
        part.userNanos = cpuNanos - part.systemNanos;
        part.cpuWaitNanos = share(whole.cpuWaitNanos, whole, cpuNanos);
        part.threadCpuNanos = Math.min(whole.threadCpuNanos, cpuNanos);
        return part;
    }

    /** The part of a total that goes with so much of the process's CPU time. */
    private static long share(long totalNanos, ProcessFigures whole, long cpuNanos) {
        return cpuNanos == 0 ? 0 : Math.round((double) cpuNanos / (double) whole.cpuNanos() * (double) totalNanos);
    }

    /**
     * An exec forgets the peak, but not the mean RSS on the CPU. Less the most that the last program can have added to
     * it, that is a size which an earlier one reached.
     */
    private static long meanRssBytes(TrackedProcess process, ProcessFigures whole, long cpuAtLeastNanos) {
        long readNanos = process.earlierPrograms.get(process.earlierPrograms.size() - 1).cpuReadNanos;
        if (!whole.exited || process.threads.records > 1 || cpuAtLeastNanos < MIN_CPU_NANOS) {
            return 0;
        }
        double cpuNanos = (double) whole.cpuNanos();
        double surplusBytes = process.threads.meanRssBytes - (double) whole.peakRssBytes;
        // The earlier programs' share of the CPU time, at whichever of its bounds gives the smaller size.
        double share = surplusBytes < 0
                ? (double) cpuAtLeastNanos / CPU_ERROR / cpuNanos
                : readNanos < 0 ? 1 : Math.min(1, CPU_ERROR * (double) readNanos / cpuNanos);
        return whole.peakRssBytes + (long) (surplusBytes / share);
    }
}
