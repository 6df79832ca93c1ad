package org.jobtally.collect.placement;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jobtally.collect.naming.CommandRules;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.model.ProcessFigures;
import org.jobtally.netlink.TaskstatsRecord;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Follows every process from its fork event to its last exit record, and hands it to its job.
 *
 * <p>Events and records come on separate sockets, so a record can be read before the fork that led to it, and a
 * thread's record after its process's last one. A process is therefore counted one pass after it seems to have ended.
 */
public final class Attributor {
    /** How long a missing thread's record is waited for once the sockets are empty, and at most; then it is lost. */
    private static final long STRAGGLER_NANOS = 200_000_000;

    private static final long MAX_CLOSING_NANOS = 5_000_000_000L;
    private static final long NOTABLE_THREAD_CPU_NANOS = 10_000_000;

    private final ProcessTable table = new ProcessTable();
    private final ThreadGroups threadGroups = new ThreadGroups();
    private final ArrayDeque<TrackedProcess> closing = new ArrayDeque<>();
    private final ThreadTotals oneThread = new ThreadTotals();
    private final ProcessFigures figures = new ProcessFigures();
    private final Namer namer;
    private final Lineage lineage;
    private final ProcFiles proc;
    private final LongSupplier clock;

    private boolean recordsNameGroups = true;
    private boolean hasEvents;
    private long listeningSinceNanos;
    private int eventLosses;
    private long pass;
    private long caughtUpPass;
    private long untracked;
    private long skipped;
    private int innerJobs;
    private boolean wantsMembers;

    public Attributor(CommandRules rules, ProcFiles proc, LongSupplier clock) {
        this.proc = proc;
        this.clock = clock;
        this.namer = new Namer(rules, proc, clock, this::markHook);
        this.lineage = new Lineage(table, namer, proc, this::count);
    }

    public void listening(boolean withThreadGroups, boolean withEvents) {
        recordsNameGroups = withThreadGroups;
        hasEvents = withEvents;
        listeningSinceNanos = clock.getAsLong();
        namer.listening(withEvents);
    }

    public JobProcesses open(PlacedJob account, @Nullable JobProcesses outer, JobReader reader) {
        JobProcesses job = new JobProcesses(account, outer, reader);
        innerJobs += outer == null ? 0 : 1;
        table.jobs.add(job);
        return job;
    }

    public void close(JobProcesses job, boolean wasInner) {
        innerJobs -= wasInner ? 1 : 0;
        lineage.close(job);
    }

    /** Takes a process that was seen in the job's cgroup. Call {@link #settle} after a round of these. */
    public void member(JobProcesses job, int pid, @Nullable String step, @Nullable Integer task) {
        long nowNanos = clock.getAsLong();
        TrackedProcess process = table.newest(pid);
        process = process != null ? process : table.add(pid, nowNanos, job);
        if (process != null) {
            lineage.member(process, job, step, task, nowNanos);
            if (!hasEvents || process.command == null) {
                namer.want(process);
            }
        }
    }

    /** Takes a step daemon, alive or held, with all its descendants. Call {@link #settle} after it. */
    public void stepDaemon(JobProcesses job, int pid, String step) {
        long nowNanos = clock.getAsLong();
        TrackedProcess daemon = table.newest(pid);
        daemon = daemon != null ? daemon : lineage.findHeld(pid);
        daemon = daemon != null ? daemon : table.add(pid, nowNanos, job);
        if (daemon != null) {
            lineage.member(daemon, job, step, null, nowNanos);
            lineage.markStepDaemon(daemon);
        }
    }

    public List<UnclaimedStep> unclaimedSteps() {
        return lineage.unclaimedSteps();
    }

    public void hook(JobProcesses job, int pid) {
        member(job, pid, null, null);
        TrackedProcess process = table.newest(pid);
        if (process != null) {
            lineage.markHook(process);
        }
    }

    public @Nullable PlacedJob jobOf(int pid) {
        TrackedProcess process = table.newest(pid);
        return process == null || process.job == null ? null : process.job.account;
    }

    /** The job's processes that are not counted yet, with those of the jobs within it. */
    public List<TrackedProcess> processesOf(JobProcesses job) {
        return lineage.processesOf(job, innerJobs > 0);
    }

    public void fork(int parentTgid, int childPid, int childTgid, long nanos) {
        if (childPid != childTgid) {
            threadForked(childPid, childTgid, nanos);
            return;
        }
        threadGroups.reused(childPid);
        table.forgetSkipped(childPid);
        TrackedProcess parent = table.newestOrAdd(parentTgid, nanos);
        TrackedProcess child = table.newest(childPid);
        if (child == null || child.forkSeen || child.knownSinceNanos - nanos < 0) {
            if (child != null) {
                superseded(child);
            }
            JobProcesses skipping = parent == null ? table.skippedBy(parentTgid) : null;
            if (skipping != null) {
                table.skip(childPid, skipping);
                return;
            }
            child = table.add(childPid, nanos, parent == null ? null : parent.job);
        }
        if (child == null) {
            return;
        }
        child.forkSeen = true;
        child.startNanos = nanos;
        child.parentPid = parentTgid;
        child.lossesAtFork = eventLosses;
        if (parent != null) {
            child.setParent(parent);
            child.keepsParentWaiting = true;
            parent.children.forked(nanos);
            child.grandparentPid = parent.parentPid;
            child.parentExecsAtFork = parent.execs;
            child.takeName(parent);
            lineage.inherit(child, parent);
        }
    }

    public void exec(int tgid, long nanos) {
        TrackedProcess process = table.newest(tgid);
        if (process != null) {
            namer.exec(process, nanos);
        }
    }

    public void exit(int pid, int tgid, long nanos) {
        if (pid != tgid && !recordsNameGroups && !threadGroups.onExit(pid)) {
            threadForked(pid, tgid, nanos);
            threadGroups.onExit(pid);
        }
        TrackedProcess process = table.newest(tgid);
        if (process != null) {
            process.exitEvents++;
            process.lastExitNanos = nanos;
            closeIfEnded(process);
        }
    }

    public void record(int cpu, TaskstatsRecord record) {
        long nowNanos = clock.getAsLong();
        TrackedProcess process = recordsNameGroups ? null : threadGroups.onRecord(record.pid());
        int tgid = recordsNameGroups ? record.tgid() : record.pid();
        boolean leader = process == null && record.pid() == tgid;
        if (process == null) {
            process = awaitingRecord(tgid, record, nowNanos);
        }
        if (process == null) {
            lose(tgid, record);
            return;
        }
        oneThread.set(record, leader, cpu, nowNanos);
        EarlierProgram earlier = process.lastEarlierProgram();
        if (earlier != null && !leader && nowNanos - record.elapsedNanos() - earlier.endNanos < 0) {
            earlier.takePeak(oneThread);
        }
        if (SlurmProgram.TASK_PROLOG.is(oneThread) || SlurmProgram.TASK_EPILOG.is(oneThread)) {
            lineage.markHook(process);
        }
        long cpuNanos = oneThread.userNanos + oneThread.systemNanos;
        if (!leader && process.job != null && cpuNanos >= NOTABLE_THREAD_CPU_NANOS) {
            oneThread.reportedCpuNanos = cpuNanos;
            for (JobProcesses job = process.job; job != null; job = job.outer) {
                job.account.threadExited(nowNanos - record.elapsedNanos(), nowNanos, cpuNanos);
            }
        }
        process.threads.add(oneThread);
        if (!process.forkSeen && process.parent == null) {
            descendFromParentId(process, nowNanos);
        }
        if (process.job != null) {
            process.reached(oneThread.peakRssBytes);
            BorrowedMemory.readParent(process, proc, nowNanos);
        }
        closeIfEnded(process);
    }

    /** Execs may be among the lost events, so every name is read again. */
    public void eventsLost() {
        eventLosses++;
        wantsMembers = true;
        table.forEach(namer::readAgain);
    }

    /** Ends a pass over the sockets; {@code caughtUp} says that it left them all empty. */
    public void endPass(boolean caughtUp) {
        pass++;
        caughtUpPass += caughtUp ? 1 : 0;
        countEnded();
    }

    /** Counts the ended processes of which nothing more is awaited. */
    public void countEnded() {
        long nowNanos = clock.getAsLong();
        settle();
        for (int left = closing.size(); left > 0; left--) {
            TrackedProcess process = closing.removeFirst();
            if (process.closingPass >= pass - 1) {
                process.closingNanos = nowNanos;
            }
            if (!process.seenGone && !seemsEnded(process)) {
                process.closing = false;
            } else if (isReady(process, nowNanos)) {
                finish(process);
            } else {
                closing.addLast(process);
            }
        }
        lineage.expire(nowNanos);
    }

    /** Passes new members' places on to their descendants, and names those that are alive. */
    public void settle() {
        lineage.settle(clock.getAsLong());
        namer.readWaiting();
    }

    /** Decides on the held processes that could be an ending job's. */
    public void decideFor(JobProcesses job) {
        lineage.decideFor(job);
    }

    /** Closes a process that {@code /proc} no longer shows, though neither its exit event nor its record came. */
    public void vanished(TrackedProcess process) {
        process.seenGone = true;
        startClosing(process);
    }

    /** Drops a process at once, for where nothing listens and so no record can come. */
    public void drop(TrackedProcess process) {
        table.recycle(process);
    }

    /** Finds what lost events and records left behind. */
    public void sweep(JobReader reader) {
        List<ProcessRef> suspects = new ArrayList<>();
        table.forEach(process -> {
            if (!process.closing && (!process.forkSeen || process.lossesAtFork != eventLosses)) {
                suspects.add(new ProcessRef(process));
            }
        });
        threadGroups.sweep();
        table.trim();
        Log.ifFails(
                "looking for vanished processes",
                reader.read(() -> suspects.stream()
                                .filter(ref -> !proc.exists(ref.pid()))
                                .toList())
                        .thenAccept(gone ->
                                gone.stream().filter(ProcessRef::isCurrent).forEach(ref -> vanished(ref.process()))));
    }

    /** Gives the figures of each program of a process that is not counted yet, if anything is known of it. */
    public void describe(TrackedProcess process, BiConsumer<TrackedProcess, ProcessFigures> each) {
        ProcessFigures into = new ProcessFigures();
        if (process.job != null && process.closing && process.threads.records > 0) {
            FigureFiller.ofExited(process, into);
            namer.nameExited(process, process.job, into);
        } else if (process.sample != null) {
            FigureFiller.ofSampled(process, process.sample, clock.getAsLong(), into);
            namer.nameSampled(process, process.sample, into);
        } else {
            return;
        }
        EarlierProgram.split(process, into, each);
    }

    /** Whether parents could not be placed, so that the jobs' cgroups should be listed. Asking clears it. */
    public boolean takeWantsMembers() {
        boolean wanted = wantsMembers;
        wantsMembers = false;
        return wanted;
    }

    public boolean isClosingAny() {
        return !closing.isEmpty();
    }

    public boolean holdsAny() {
        return lineage.holdsAny();
    }

    public long ambiguous() {
        return lineage.ambiguous();
    }

    /** Records that found no room in the table, and could be any job's. */
    public long untracked() {
        return untracked;
    }

    /** Records of processes past their job's share of the table. */
    public long skipped() {
        return skipped;
    }

    public int followed() {
        return table.size();
    }

    private void markHook(TrackedProcess process) {
        lineage.markHook(process);
    }

    private void lose(int tgid, TaskstatsRecord record) {
        JobProcesses own = table.skippedBy(tgid);
        untracked += own == null ? 1 : 0;
        skipped += own == null ? 0 : 1;
        recordsMissing(own, 1);
        if (!recordsNameGroups || record.lastOfGroup()) {
            table.forgetSkipped(tgid);
        }
    }

    private static void recordsMissing(@Nullable JobProcesses own, int count) {
        for (JobProcesses job = own; job != null; job = job.outer) {
            job.account.recordsMissing(count);
        }
    }

    private void threadForked(int tid, int tgid, long nanos) {
        TrackedProcess process = table.newestOrAdd(tgid, nanos);
        if (process == null) {
            JobProcesses skipping = recordsNameGroups ? null : table.skippedBy(tgid);
            if (skipping != null) {
                table.skip(tid, skipping);
            }
            return;
        }
        process.threadsForked++;
        if (!recordsNameGroups) {
            // An old record that came before this event was taken for a process of its own.
            TrackedProcess early = table.newest(tid);
            boolean hasRecord = early != null && !early.forkSeen && early.threads.records > 0;
            if (early != null && hasRecord) {
                early.threads.hasLeader = false;
                process.threads.add(early.threads);
                early.threads.reset();
                early.seenGone = true;
                closeIfEnded(process);
            }
            threadGroups.forked(tid, process, hasRecord);
        }
    }

    /** Its pid is in use again, so it has ended. Only one whose exit was seen can still have a record on its way. */
    private void superseded(TrackedProcess process) {
        process.seenGone = true;
        startClosing(process);
        if (process.exitEvents == 0) {
            table.remove(process);
        }
    }

    /** Each CPU has its own socket, so the records of a reused pid come in any order. The best fit takes each. */
    private @Nullable TrackedProcess awaitingRecord(int tgid, TaskstatsRecord record, long nowNanos) {
        TrackedProcess best = table.newest(tgid);
        if (best == null) {
            return table.newestOrAdd(tgid, nowNanos);
        }
        for (TrackedProcess older = table.older(best); older != null; older = table.older(older)) {
            if (!hasAllRecords(older) && (hasAllRecords(best) || misfit(older, record) <= misfit(best, record))) {
                best = older;
            }
        }
        return best;
    }

    /** Another parent counts against a process more than any difference in the length of its life. */
    private static double misfit(TrackedProcess process, TaskstatsRecord record) {
        boolean timed = process.forkSeen && process.exitEvents > 0;
        double gapNanos = (double) Math.abs(process.lastExitNanos - process.startNanos - record.elapsedNanos());
        return (process.forkSeen && process.parentPid == record.ppid() ? 0 : 2)
                + (timed ? gapNanos / (gapNanos + 1e9) : 1);
    }

    private void closeIfEnded(TrackedProcess process) {
        if (seemsEnded(process)) {
            startClosing(process);
        }
    }

    private void startClosing(TrackedProcess process) {
        TrackedProcess parent = process.parent();
        if (parent != null && process.keepsParentWaiting) {
            process.keepsParentWaiting = false;
            parent.children.ended(
                    process.startNanos, process.exitEvents > 0 ? process.lastExitNanos : clock.getAsLong());
        }
        if (!process.closing) {
            process.closing = true;
            process.closingPass = pass;
            process.closingCaughtUpPass = caughtUpPass;
            closing.addLast(process);
        }
    }

    private boolean seemsEnded(TrackedProcess process) {
        boolean allExitsSeen = process.forkSeen
                && process.lossesAtFork == eventLosses
                && process.exitEvents >= process.expectedRecords();
        return allExitsSeen || (recordsNameGroups ? process.threads.hasLast : hasAllRecords(process));
    }

    private boolean hasAllRecords(TrackedProcess process) {
        ThreadTotals threads = process.threads;
        return threads.records >= process.expectedRecords()
                && (recordsNameGroups ? threads.hasLast : threads.hasLeader);
    }

    private boolean isReady(TrackedProcess process, long nowNanos) {
        long waitedNanos = nowNanos - process.closingNanos;
        if (Namer.isPending(process) && waitedNanos < MAX_CLOSING_NANOS) {
            return false;
        }
        boolean whole = hasAllRecords(process);
        if (whole && process.forkSeen) {
            return pass > process.closingPass + 1;
        }
        boolean socketsEmptied = caughtUpPass > process.closingCaughtUpPass + 1;
        return (socketsEmptied && (whole || waitedNanos >= STRAGGLER_NANOS)) || waitedNanos >= MAX_CLOSING_NANOS;
    }

    private void finish(TrackedProcess process) {
        ThreadTotals threads = process.threads;
        if (process.forkSeen && threads.records < process.expectedRecords()) {
            recordsMissing(process.job, process.expectedRecords() - threads.records);
        }
        if (threads.records == 0) {
            table.recycle(process);
            return;
        }
        if (process.job == null) {
            wantsMembers |=
                    !process.forkSeen && threads.lastRecordNanos - threads.elapsedNanos - listeningSinceNanos > 0;
            lineage.hold(process);
        } else {
            count(process);
        }
    }

    private void descendFromParentId(TrackedProcess process, long nowNanos) {
        ThreadTotals threads = process.threads;
        TrackedProcess parent = threads.ppid > 0 ? table.newestOrAdd(threads.ppid, nowNanos) : null;
        if (parent != null && parent != process) {
            process.setParent(parent);
            lineage.inherit(process, parent);
        }
    }

    private void count(TrackedProcess process) {
        JobProcesses own = process.job;
        for (JobProcesses job = own; own != null && job != null; job = job.outer) {
            FigureFiller.ofExited(process, figures);
            namer.nameExited(process, own, figures);
            if (process.earlierPrograms.isEmpty()) {
                job.account.exited(process, figures);
            } else {
                EarlierProgram.split(process, figures, job.account::exited);
            }
        }
        table.recycle(process);
    }
}
