package org.jobtally.collect.placement;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jobtally.kernel.proc.ProcFiles;
import org.jspecify.annotations.Nullable;

/**
 * Places processes in jobs: by membership of the job's cgroup, then by descent from a member, then by cpuset and owner.
 * An exited process that nothing places is held for a while, since its job may not be discovered yet.
 */
final class Lineage {
    private static final long HOLD_NANOS = 2_000_000_000L;
    /** What descends from a step daemon is some job's, which a busy node can be slow to find. */
    private static final long STEP_HOLD_NANOS = 30_000_000_000L;
    /** In each of the two queues. Past it or its time, an orphan is placed by cpuset and owner, and any other dropped. */
    private static final int MAX_HELD = 8192;

    private static final int MAX_DEPTH = 64;
    private static final int INIT_PID = 1;

    private final ProcessTable table;
    private final Namer namer;
    private final ProcFiles proc;
    private final Consumer<TrackedProcess> count;
    private final List<JobProcesses> jobs;
    private final ArrayDeque<TrackedProcess> held = new ArrayDeque<>();
    private final ArrayDeque<TrackedProcess> heldForStep = new ArrayDeque<>();
    private boolean unsettled;
    private long round;
    private long ambiguous;

    /** @param count takes a held process once it has a job */
    Lineage(ProcessTable table, Namer namer, ProcFiles proc, Consumer<TrackedProcess> count) {
        this.table = table;
        this.namer = namer;
        this.proc = proc;
        this.count = count;
        this.jobs = table.jobs;
    }

    /** What outlives a job belongs to the job around it, or to none. */
    void close(JobProcesses job) {
        table.close(job);
        List<TrackedProcess> survivors = new ArrayList<>();
        job.addAllTo(survivors);
        for (TrackedProcess process : survivors) {
            job.remove(process);
            if (job.outer != null) {
                job.outer.add(process);
            }
        }
        for (JobProcesses inner : jobs) {
            if (inner.outer == job) {
                inner.outer = job.outer;
            }
        }
    }

    List<TrackedProcess> processesOf(JobProcesses job, boolean hasInnerJobs) {
        List<TrackedProcess> processes = new ArrayList<>();
        for (JobProcesses candidate : hasInnerJobs ? jobs : List.of(job)) {
            if (candidate.isWithin(job)) {
                candidate.addAllTo(processes);
            }
        }
        return processes;
    }

    void member(
            TrackedProcess process, JobProcesses job, @Nullable String step, @Nullable Integer task, long nowNanos) {
        if (process.job == null || !process.job.isWithin(job)) {
            if (process.job == null || !job.isWithin(process.job)) {
                process.step = null;
                process.task = TrackedProcess.NO_TASK;
            }
            job.add(process);
            process.programSinceNanos = nowNanos;
            unsettled |= process.hasChildren;
            namer.want(process);
        }
        if (step != null && !step.equals(process.step)) {
            process.step = step;
            process.task = TrackedProcess.NO_TASK;
            unsettled |= process.hasChildren;
        }
        if (task != null && task != process.task) {
            process.task = task;
            unsettled |= process.hasChildren;
        }
    }

    void markHook(TrackedProcess process) {
        unsettled |= !process.underHook && process.hasChildren;
        process.underHook = true;
    }

    void markStepDaemon(TrackedProcess process) {
        process.isStepDaemon = true;
        process.underStepDaemon = true;
        unsettled = true;
    }

    /** Oldest first. */
    List<UnclaimedStep> unclaimedSteps() {
        Map<TrackedProcess, UnclaimedStep> steps = new HashMap<>();
        allHeld().forEach(task -> {
            TrackedProcess daemon = task.parent();
            if (daemon != null
                    && daemon.job == null
                    && !daemon.inTable
                    && daemon.threads.uid == 0
                    && SlurmProgram.STEP_DAEMON.is(daemon.threads)
                    && !SlurmProgram.STEP_DAEMON.is(task.threads)) {
                long endNanos = daemon.exitEvents > 0 ? daemon.lastExitNanos : daemon.threads.lastRecordNanos;
                UnclaimedStep step = new UnclaimedStep(
                        daemon.pid, daemon.grandparentPid, endNanos - daemon.threads.elapsedNanos, task.threads.uid);
                // Root's children of the daemon are its helpers, unless it has no others.
                steps.merge(daemon, step, (first, later) -> first.uid() == 0 && later.uid() != 0 ? later : first);
            }
        });
        return steps.values().stream()
                .sorted(Comparator.comparingLong(UnclaimedStep::startNanos))
                .toList();
    }

    /** The latest process of this pid that has exited and waits for a job. */
    @Nullable
    TrackedProcess findHeld(int pid) {
        return allHeld()
                .filter(process -> process.pid == pid)
                .reduce((earlier, later) -> later)
                .orElse(null);
    }

    /** Gives a child what it lacks of its parent's place. */
    void inherit(TrackedProcess child, TrackedProcess parent) {
        JobProcesses job = parent.job;
        if (job == null) {
            return;
        }
        if (child.job == null || (child.job != job && job.isWithin(child.job))) {
            job.add(child);
            unsettled |= child.hasChildren;
            if (child.command == null && (child.execs > 0 || !child.forkSeen)) {
                namer.want(child);
            }
        }
        if (child.job != null && child.job.isWithin(job)) {
            child.step = child.step == null ? parent.step : child.step;
            if (child.task == TrackedProcess.NO_TASK && Objects.equals(child.step, parent.step)) {
                child.task = parent.task;
            }
            child.underUser |= parent.underUser;
            child.underHook |= parent.underHook;
            child.underStepDaemon |= parent.underStepDaemon;
        }
    }

    /** Passes what was learned late about some processes on to their descendants. */
    void settle(long nowNanos) {
        if (!unsettled) {
            return;
        }
        round++;
        Consumer<TrackedProcess> inherit = process -> inheritFromAncestors(process, nowNanos, MAX_DEPTH);
        table.forEach(inherit);
        heldForStep.forEach(inherit);
        held.forEach(inherit);
        unsettled = false;
        countPlaced(heldForStep);
        countPlaced(held);
    }

    void hold(TrackedProcess process) {
        table.remove(process);
        if (held.size() == MAX_HELD) {
            release(held.removeFirst());
        }
        held.addLast(process);
    }

    void expire(long nowNanos) {
        while (!held.isEmpty() && nowNanos - held.getFirst().closingNanos >= HOLD_NANOS) {
            release(held.removeFirst());
        }
        while (!heldForStep.isEmpty() && nowNanos - heldForStep.getFirst().closingNanos >= STEP_HOLD_NANOS) {
            decide(heldForStep.removeFirst());
        }
    }

    /** Decides now on the held orphans that could be a job's, since the job is ending. */
    void decideFor(JobProcesses job) {
        for (int left = held.size(); left > 0; left--) {
            TrackedProcess process = held.removeFirst();
            if (couldOwn(job, process)) {
                decide(process);
            } else {
                held.addLast(process);
            }
        }
    }

    boolean holdsAny() {
        return !held.isEmpty() || !heldForStep.isEmpty();
    }

    long ambiguous() {
        return ambiguous;
    }

    private Stream<TrackedProcess> allHeld() {
        return Stream.concat(heldForStep.stream(), held.stream());
    }

    private void countPlaced(ArrayDeque<TrackedProcess> queue) {
        for (int left = queue.size(); left > 0; left--) {
            TrackedProcess process = queue.removeFirst();
            if (process.job == null) {
                queue.addLast(process);
            } else {
                count.accept(process);
            }
        }
    }

    private void inheritFromAncestors(TrackedProcess process, long nowNanos, int depth) {
        TrackedProcess parent = process.parent();
        if (parent == null || depth == 0 || process.settledRound == round) {
            return;
        }
        process.settledRound = round;
        inheritFromAncestors(parent, nowNanos, depth - 1);
        // What a process forked long before it was moved into a job, as an ssh session is, stays outside.
        boolean forkedLongAgo = process.forkSeen && nowNanos - process.startNanos > HOLD_NANOS;
        if (!forkedLongAgo || parent.underStepDaemon || process.job == parent.job) {
            inherit(process, parent);
        }
    }

    private void release(TrackedProcess process) {
        if (!descendsFromStepDaemon(process)) {
            decide(process);
            return;
        }
        if (heldForStep.size() == MAX_HELD) {
            decide(heldForStep.removeFirst());
        }
        heldForStep.addLast(process);
    }

    /** A live ancestor's name is read once for each program that it runs. */
    private boolean descendsFromStepDaemon(TrackedProcess process) {
        TrackedProcess at = process;
        for (int depth = 0; at != null && depth < MAX_DEPTH; depth++) {
            if (!at.nameChecked && at.inTable && !at.closing) {
                at.nameChecked = true;
                at.underStepDaemon |= SlurmProgram.STEP_DAEMON.is(proc.name(at.pid));
            }
            if (at.underStepDaemon || SlurmProgram.STEP_DAEMON.is(at.threads)) {
                return true;
            }
            at = at.parent();
        }
        return false;
    }

    private void decide(TrackedProcess process) {
        if (orphanAncestor(process) != null) {
            List<JobProcesses> candidates =
                    jobs.stream().filter(job -> couldOwn(job, process)).toList();
            if (candidates.size() == 1 && candidates.get(0).account.ownsItsCpus()) {
                candidates.get(0).add(process);
                count.accept(process);
                return;
            }
            ambiguous += candidates.isEmpty() ? 0 : 1;
            candidates.forEach(job -> job.account.ambiguous());
        }
        table.recycle(process);
    }

    private static boolean couldOwn(JobProcesses job, TrackedProcess process) {
        TrackedProcess orphan = orphanAncestor(process);
        return orphan != null
                && job.account.couldOwn(
                        process.threads.uid,
                        process.threads.cpu,
                        orphan.threads.lastRecordNanos - orphan.threads.elapsedNanos);
    }

    /**
     * The orphan of unknown descent that a process is or descends from. A chain of parents that ends anywhere else places
     * it outside all jobs.
     */
    private static @Nullable TrackedProcess orphanAncestor(TrackedProcess process) {
        TrackedProcess at = process;
        for (int depth = 0; at != null && depth < MAX_DEPTH; depth++) {
            // The records of a live daemon's threads name init as their parent too.
            if (!at.forkSeen && at.threads.hasLeader && at.threads.ppid == INIT_PID) {
                return at;
            }
            at = at.parent();
        }
        return null;
    }
}
