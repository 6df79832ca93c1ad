package org.jobtally.collect.placement;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Places processes in jobs: by membership of the job's cgroup, then by descent from a member, then by cpuset and owner.
 * An exited process that nothing places is held for a while, since its job may not be discovered yet.
 */
final class Lineage {
    static final long HOLD_NANOS = 2_000_000_000L;
    static final int MAX_HELD = 8192;

    private static final int MAX_DEPTH = 64;
    private static final int INIT_PID = 1;

    private final ProcessTable table;
    private final Namer namer;
    private final Consumer<Tracked> count;
    private final List<Members> jobs = new ArrayList<>();
    private final ArrayDeque<Tracked> held = new ArrayDeque<>();
    private boolean unsettled;
    private long ambiguous;

    /** @param count takes a held process once it has a job */
    Lineage(ProcessTable table, Namer namer, Consumer<Tracked> count) {
        this.table = table;
        this.namer = namer;
        this.count = count;
    }

    void open(Members job) {
        jobs.add(job);
    }

    /** What outlives a job belongs to the job around it, or to none. */
    void close(Members job) {
        jobs.remove(job);
        List<Tracked> survivors = new ArrayList<>();
        job.addAllTo(survivors);
        for (Tracked process : survivors) {
            job.remove(process);
            if (job.outer != null) {
                job.outer.add(process);
            }
        }
        for (Members inner : jobs) {
            if (inner.outer == job) {
                inner.outer = job.outer;
            }
        }
    }

    List<Tracked> processesOf(Members job, boolean hasInnerJobs) {
        List<Tracked> processes = new ArrayList<>();
        for (Members candidate : hasInnerJobs ? jobs : List.of(job)) {
            if (candidate.isWithin(job)) {
                candidate.addAllTo(processes);
            }
        }
        return processes;
    }

    void member(Tracked process, Members job, @Nullable String step, @Nullable Integer task) {
        if (process.job == null || !process.job.isWithin(job)) {
            if (process.job == null || !job.isWithin(process.job)) {
                process.step = null;
                process.task = Tracked.NO_TASK;
            }
            place(process, job);
        }
        if (step != null && !step.equals(process.step)) {
            process.step = step;
            process.task = Tracked.NO_TASK;
            unsettled |= process.hasChildren;
        }
        if (task != null && task != process.task) {
            process.task = task;
            unsettled |= process.hasChildren;
        }
    }

    void markHook(Tracked process) {
        process.underHook = true;
        unsettled = true;
    }

    /** Gives a child what it lacks of its parent's place. */
    void inherit(Tracked child, Tracked parent) {
        Members job = parent.job;
        if (job == null) {
            return;
        }
        if (child.job == null || (child.job != job && job.isWithin(child.job))) {
            job.add(child);
            unsettled |= child.hasChildren;
            if (child.command == null && (child.execs > 0 || !child.forkHeard)) {
                namer.want(child);
            }
        }
        if (child.job != null && child.job.isWithin(job)) {
            child.step = child.step == null ? parent.step : child.step;
            if (child.task == Tracked.NO_TASK && Objects.equals(child.step, parent.step)) {
                child.task = parent.task;
            }
            child.underUser |= parent.underUser;
            child.underHook |= parent.underHook;
        }
    }

    /** Passes what was learned late about some processes on to their descendants. */
    void settle(long nowNanos) {
        if (!unsettled) {
            return;
        }
        table.forEach(process -> inheritFromAncestors(process, nowNanos, MAX_DEPTH));
        held.forEach(process -> inheritFromAncestors(process, nowNanos, MAX_DEPTH));
        unsettled = false;
        for (int left = held.size(); left > 0; left--) {
            Tracked process = held.removeFirst();
            if (process.job == null) {
                held.addLast(process);
            } else {
                count.accept(process);
            }
        }
    }

    void hold(Tracked process) {
        table.remove(process);
        if (held.size() == MAX_HELD) {
            decide(held.removeFirst());
        }
        held.addLast(process);
    }

    void expire(long nowNanos) {
        while (!held.isEmpty() && nowNanos - held.getFirst().closingNanos >= HOLD_NANOS) {
            decide(held.removeFirst());
        }
    }

    /** Decides now on the held orphans that could be a job's, since the job is ending. */
    void decideFor(Members job) {
        for (int left = held.size(); left > 0; left--) {
            Tracked process = held.removeFirst();
            if (couldOwn(job, process)) {
                decide(process);
            } else {
                held.addLast(process);
            }
        }
    }

    boolean holdsAny() {
        return !held.isEmpty();
    }

    long ambiguous() {
        return ambiguous;
    }

    private void place(Tracked process, Members job) {
        job.add(process);
        unsettled |= process.hasChildren;
        namer.want(process);
    }

    private void inheritFromAncestors(Tracked process, long nowNanos, int depth) {
        Tracked parent = process.parent();
        // What a process forked long before it was moved into a job, as an ssh session is, stays outside.
        boolean forkedLongAgo = process.forkHeard && nowNanos - process.startNanos > HOLD_NANOS;
        if (parent != null && depth > 0 && !forkedLongAgo) {
            inheritFromAncestors(parent, nowNanos, depth - 1);
            inherit(process, parent);
        }
    }

    private void decide(Tracked process) {
        if (orphanAncestor(process) != null) {
            List<Members> candidates =
                    jobs.stream().filter(job -> couldOwn(job, process)).toList();
            if (candidates.size() == 1 && candidates.get(0).claimant.ownsItsCpus()) {
                candidates.get(0).add(process);
                count.accept(process);
                return;
            }
            ambiguous += candidates.isEmpty() ? 0 : 1;
            candidates.forEach(job -> job.claimant.ambiguous());
        }
        table.recycle(process);
    }

    private static boolean couldOwn(Members job, Tracked process) {
        Tracked orphan = orphanAncestor(process);
        return orphan != null
                && job.claimant.couldOwn(
                        process.threads.uid,
                        process.threads.cpu,
                        orphan.threads.lastRecordNanos - orphan.threads.elapsedNanos);
    }

    /**
     * The orphan of unknown descent that a process is or descends from. A chain of parents that ends anywhere else places
     * it outside all jobs.
     */
    private static @Nullable Tracked orphanAncestor(Tracked process) {
        Tracked at = process;
        for (int depth = 0; at != null && depth < MAX_DEPTH; depth++) {
            // The records of a live daemon's threads name init as their parent too.
            if (!at.forkHeard && at.threads.leaderHeard && at.threads.ppid == INIT_PID) {
                return at;
            }
            at = at.parent();
        }
        return null;
    }
}
