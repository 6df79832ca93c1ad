package org.jobtally.collect.placement;

import java.util.ArrayDeque;
import java.util.List;
import java.util.function.LongSupplier;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.model.ProcessFigures;
import org.jobtally.netlink.TaskstatsRecord;
import org.jspecify.annotations.Nullable;

/**
 * Follows every process from its fork event to its last exit record, and hands it to its job.
 *
 * <p>Events and records come on separate sockets, so a record can be read before the fork that led to it, and a
 * thread's record after its process's last one. A process is therefore counted one pass after it seems to have ended.
 */
public final class Attributor {
    /** How long a missing thread's record is waited for once the sockets are empty, and at most. */
    private static final long STRAGGLER_NANOS = 200_000_000;

    private static final long MAX_CLOSING_NANOS = 5_000_000_000L;
    private static final long NOTABLE_THREAD_CPU_NANOS = 10_000_000;

    private final ProcessTable table = new ProcessTable();
    private final ThreadGroups threadGroups = new ThreadGroups();
    private final ArrayDeque<Tracked> closing = new ArrayDeque<>();
    private final ThreadTotals oneThread = new ThreadTotals();
    private final ProcessFigures figures = new ProcessFigures();
    private final Namer namer;
    private final Lineage lineage;
    private final LongSupplier clock;

    private boolean recordsNameGroups = true;
    private boolean eventsHeard;
    private long listeningSinceNanos;
    private int eventLosses;
    private long pass;
    private long caughtUpPass;
    private long untracked;
    private int innerJobs;
    private boolean wantsMembers;

    public Attributor(Namer namer, LongSupplier clock) {
        this.namer = namer;
        this.clock = clock;
        this.lineage = new Lineage(table, namer, this::count);
    }

    public void listening(boolean withThreadGroups, boolean withEvents) {
        recordsNameGroups = withThreadGroups;
        eventsHeard = withEvents;
        listeningSinceNanos = clock.getAsLong();
        namer.execsHeard(withEvents);
    }

    public Members open(Claimant claimant, @Nullable Members outer) {
        Members job = new Members(claimant, outer);
        innerJobs += outer == null ? 0 : 1;
        lineage.open(job);
        return job;
    }

    public void close(Members job, boolean wasInner) {
        innerJobs -= wasInner ? 1 : 0;
        lineage.close(job);
    }

    /** Takes a process that was seen in the job's cgroup. Call {@link #settle} after a round of these. */
    public void member(Members job, int pid, @Nullable String step, @Nullable Integer task) {
        Tracked process = table.newestOrAdd(pid, clock.getAsLong());
        if (process != null) {
            lineage.member(process, job, step, task);
            if (!eventsHeard || process.command == null) {
                namer.want(process);
            }
        }
    }

    public void hook(Members job, int pid) {
        member(job, pid, null, null);
        Tracked process = table.newest(pid);
        if (process != null) {
            lineage.markHook(process);
        }
    }

    public @Nullable Claimant jobOf(int pid) {
        Tracked process = table.newest(pid);
        return process == null || process.job == null ? null : process.job.claimant;
    }

    /** The job's processes that are not counted yet, with those of the jobs within it. */
    public List<Tracked> processesOf(Members job) {
        return lineage.processesOf(job, innerJobs > 0);
    }

    public void fork(int parentTgid, int childPid, int childTgid, long nanos) {
        if (childPid != childTgid) {
            threadForked(childPid, childTgid, nanos);
            return;
        }
        threadGroups.reused(childPid);
        Tracked child = table.newest(childPid);
        if (child == null || child.forkHeard || child.knownSinceNanos - nanos < 0) {
            if (child != null) {
                superseded(child);
            }
            child = table.add(childPid, nanos);
        }
        Tracked parent = table.newestOrAdd(parentTgid, nanos);
        if (child == null) {
            return;
        }
        child.forkHeard = true;
        child.startNanos = nanos;
        child.parentPid = parentTgid;
        child.lossesAtFork = eventLosses;
        if (parent != null) {
            child.setParent(parent);
            child.parentExecsAtFork = parent.execs;
            child.command = parent.command;
            child.script = parent.script;
            lineage.inherit(child, parent);
        }
    }

    public void exec(int tgid) {
        Tracked process = table.newest(tgid);
        if (process != null) {
            process.execs++;
            process.forgetName();
            namer.want(process);
        }
    }

    public void exit(int pid, int tgid, long nanos) {
        if (pid != tgid && !recordsNameGroups && !threadGroups.exitHeard(pid)) {
            threadForked(pid, tgid, nanos);
            threadGroups.exitHeard(pid);
        }
        Tracked process = table.newest(tgid);
        if (process != null) {
            process.exitEvents++;
            process.lastExitNanos = nanos;
            closeIfEnded(process);
        }
    }

    public void record(int cpu, TaskstatsRecord record) {
        long nowNanos = clock.getAsLong();
        Tracked process = recordsNameGroups ? null : threadGroups.recordHeard(record.pid());
        int tgid = recordsNameGroups ? record.tgid() : record.pid();
        boolean leader = process == null && record.pid() == tgid;
        if (process == null) {
            process = awaitingRecord(tgid, record, nowNanos);
        }
        if (process == null) {
            untracked++;
            return;
        }
        oneThread.set(record, leader, cpu, nowNanos);
        long cpuNanos = oneThread.userNanos + oneThread.systemNanos;
        if (!leader && process.job != null && cpuNanos >= NOTABLE_THREAD_CPU_NANOS) {
            oneThread.reportedCpuNanos = cpuNanos;
            for (Members job = process.job; job != null; job = job.outer) {
                job.claimant.threadExited(nowNanos - record.elapsedNanos(), nowNanos, cpuNanos);
            }
        }
        process.threads.add(oneThread);
        if (!process.forkHeard && process.parent == null) {
            descendFromParentId(process, nowNanos);
        }
        closeIfEnded(process);
    }

    /** Execs may be among the lost events, so every name is read again. */
    public void eventsLost() {
        eventLosses++;
        wantsMembers = true;
        table.forEach(process -> {
            process.forgetName();
            process.execs++;
            namer.want(process);
        });
    }

    /** Ends a pass over the sockets; {@code caughtUp} says that it left them all empty. */
    public void endPass(boolean caughtUp) {
        long nowNanos = clock.getAsLong();
        pass++;
        caughtUpPass += caughtUp ? 1 : 0;
        settle();
        for (int left = closing.size(); left > 0; left--) {
            Tracked process = closing.removeFirst();
            if (process.closingPass == pass - 1) {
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
        namer.lookAtWaiting();
    }

    /** Decides on the held processes that could be an ending job's. */
    public void decideFor(Members job) {
        lineage.decideFor(job);
    }

    /** Closes a process that {@code /proc} no longer shows, though neither its exit event nor its record came. */
    public void vanished(Tracked process) {
        process.seenGone = true;
        startClosing(process);
    }

    /** Drops a process at once, for where nothing listens and so no record can come. */
    public void drop(Tracked process) {
        table.recycle(process);
    }

    /** Finds what lost events and records left behind. */
    public void sweep(ProcFiles proc) {
        table.forEach(process -> {
            boolean suspect = !process.forkHeard || process.lossesAtFork != eventLosses;
            if (suspect && !process.closing && !proc.exists(process.pid)) {
                vanished(process);
            }
        });
        threadGroups.sweep();
    }

    /** The figures of a process that is not counted yet; false if nothing is known of it. */
    public boolean describe(Tracked process, ProcessFigures into) {
        if (process.job != null && process.closing && process.threads.records > 0) {
            Figures.ofExited(process, into);
            namer.nameExited(process, process.job, into);
        } else if (process.sample != null) {
            Figures.ofSampled(process, process.sample, clock.getAsLong(), into);
            namer.nameSampled(process, process.sample, into);
        } else {
            return false;
        }
        return true;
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

    /** Records that found the table of processes full. */
    public long untracked() {
        return untracked;
    }

    public int followed() {
        return table.size();
    }

    private void threadForked(int tid, int tgid, long nanos) {
        Tracked process = table.newestOrAdd(tgid, nanos);
        if (process == null) {
            return;
        }
        process.threadsForked++;
        if (!recordsNameGroups) {
            // An old record that came before this event was taken for a process of its own.
            Tracked early = table.newest(tid);
            boolean recordHeard = early != null && !early.forkHeard && early.threads.records > 0;
            if (early != null && recordHeard) {
                early.threads.leaderHeard = false;
                process.threads.add(early.threads);
                early.threads.reset();
                early.seenGone = true;
                closeIfEnded(process);
            }
            threadGroups.forked(tid, process, recordHeard);
        }
    }

    /** Its pid is in use again, so it has ended. Only one whose exit was heard can still have a record on its way. */
    private void superseded(Tracked process) {
        process.seenGone = true;
        startClosing(process);
        if (process.exitEvents == 0) {
            table.remove(process);
        }
    }

    /** Each CPU has its own socket, so the records of a reused pid come in any order. The best fit takes each. */
    private @Nullable Tracked awaitingRecord(int tgid, TaskstatsRecord record, long nowNanos) {
        Tracked best = table.newest(tgid);
        if (best == null) {
            return table.add(tgid, nowNanos);
        }
        for (Tracked older = table.older(best); older != null; older = table.older(older)) {
            if (!hasAllRecords(older) && (hasAllRecords(best) || misfit(older, record) <= misfit(best, record))) {
                best = older;
            }
        }
        return best;
    }

    /** Another parent counts against a process more than any difference in the length of its life. */
    private static double misfit(Tracked process, TaskstatsRecord record) {
        boolean timed = process.forkHeard && process.exitEvents > 0;
        double gapNanos = (double) Math.abs(process.lastExitNanos - process.startNanos - record.elapsedNanos());
        return (process.forkHeard && process.parentPid == record.ppid() ? 0 : 2)
                + (timed ? gapNanos / (gapNanos + 1e9) : 1);
    }

    private void closeIfEnded(Tracked process) {
        if (seemsEnded(process)) {
            startClosing(process);
        }
    }

    private void startClosing(Tracked process) {
        if (!process.closing) {
            process.closing = true;
            process.closingPass = pass;
            process.closingCaughtUpPass = caughtUpPass;
            closing.addLast(process);
        }
    }

    private boolean seemsEnded(Tracked process) {
        boolean allExitsHeard = process.forkHeard
                && process.lossesAtFork == eventLosses
                && process.exitEvents >= process.expectedRecords();
        return allExitsHeard || (recordsNameGroups ? process.threads.lastHeard : hasAllRecords(process));
    }

    private boolean hasAllRecords(Tracked process) {
        ThreadTotals threads = process.threads;
        return threads.records >= process.expectedRecords()
                && (recordsNameGroups ? threads.lastHeard : threads.leaderHeard);
    }

    private boolean isReady(Tracked process, long nowNanos) {
        boolean whole = hasAllRecords(process);
        if (whole && process.forkHeard) {
            return pass > process.closingPass + 1;
        }
        long waitedNanos = nowNanos - process.closingNanos;
        boolean socketsEmptied = caughtUpPass > process.closingCaughtUpPass + 1;
        return (socketsEmptied && (whole || waitedNanos >= STRAGGLER_NANOS)) || waitedNanos >= MAX_CLOSING_NANOS;
    }

    private void finish(Tracked process) {
        ThreadTotals threads = process.threads;
        if (process.job != null && process.forkHeard && threads.records < process.expectedRecords()) {
            for (Members job = process.job; job != null; job = job.outer) {
                job.claimant.recordsMissing(process.expectedRecords() - threads.records);
            }
        }
        if (threads.records == 0) {
            table.recycle(process);
            return;
        }
        if (process.job == null) {
            wantsMembers |=
                    !process.forkHeard && threads.lastRecordNanos - threads.elapsedNanos - listeningSinceNanos > 0;
            lineage.hold(process);
        } else {
            count(process);
        }
    }

    private void descendFromParentId(Tracked process, long nowNanos) {
        ThreadTotals threads = process.threads;
        Tracked parent = threads.ppid > 0 ? table.newestOrAdd(threads.ppid, nowNanos) : null;
        if (parent != null && parent != process) {
            process.setParent(parent);
            lineage.inherit(process, parent);
        }
    }

    private void count(Tracked process) {
        Members own = process.job;
        for (Members job = own; own != null && job != null; job = job.outer) {
            Figures.ofExited(process, figures);
            namer.nameExited(process, own, figures);
            job.claimant.exited(process, figures);
        }
        table.recycle(process);
    }
}
