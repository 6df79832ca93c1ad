package org.jobtally.collect.placement;

import java.util.List;
import org.jobtally.collect.naming.Invocation;
import org.jobtally.kernel.proc.ProcessSample;
import org.jspecify.annotations.Nullable;

/** One process from its first event until it is counted. It is reused; {@link #serial} tells when. */
public final class TrackedProcess {
    static final int NO_TASK = -1;

    int serial;
    int pid;
    /** When this entry was made. A fork event from before then is this process's own; a later one reuses its pid. */
    long knownSinceNanos;

    boolean forkSeen;
    long startNanos;

    @Nullable
    TrackedProcess parent;

    int parentPid;
    int grandparentPid;
    int parentSerial;
    boolean hasChildren;
    final Children children = new Children();
    /** Whether its parent's {@link #children} has it as alive. */
    boolean keepsParentWaiting;

    @Nullable
    JobProcesses job;

    @Nullable
    String step;

    int task;
    /** It, or an ancestor in the job, ran as a user other than root. */
    boolean underUser;

    boolean underHook;
    /** It is a step daemon, or descends from one. */
    boolean underStepDaemon;

    /** For a step daemon that a job has claimed: the end of its first task to end. */
    @Nullable
    Long firstTaskEndNanos;

    boolean isStepDaemon;
    boolean nameChecked;
    long settledRound;

    /** The command by its executable, once that is known. */
    @Nullable
    String command;

    @Nullable
    String script;

    boolean loaded;
    /** What {@link #poolScript} of its parent gave at the fork. R's workers are orphans by the time they are named. */
    @Nullable
    String poolScriptAtFork;
    /** The kernel's name when the executable was read; kept only where there are no exec events. */
    @Nullable
    String nameWhenRead;

    int execs;
    int parentExecsAtFork;
    boolean awaitsName;
    boolean beingRead;
    /** Since when it has run its present program in its job, and the largest RSS read of that. */
    long programSinceNanos;

    long programPeakBytes;
    long nextSizeReadNanos;
    long peakReadNanos;
    List<EarlierProgram> earlierPrograms = List.of();

    final ThreadTotals threads = new ThreadTotals();
    int threadsForked;
    int exitEvents;
    long lastExitNanos;
    int lossesAtFork;

    @Nullable
    ProcessSample sample;

    boolean closing;
    long closingPass;
    long closingCaughtUpPass;
    long closingNanos;
    boolean seenGone;
    boolean inTable;

    @Nullable
    TrackedProcess nextInTable;

    @Nullable
    TrackedProcess previousInJob;

    @Nullable
    TrackedProcess nextInJob;

    void reset(int newPid, long nowNanos) {
        pid = newPid;
        knownSinceNanos = nowNanos;
        forkSeen = false;
        hasChildren = false;
        children.reset(nowNanos);
        keepsParentWaiting = false;
        nextSizeReadNanos = nowNanos;
        step = null;
        task = NO_TASK;
        underUser = false;
        underHook = false;
        underStepDaemon = false;
        isStepDaemon = false;
        firstTaskEndNanos = null;
        parentPid = 0;
        grandparentPid = 0;
        nameChecked = false;
        forgetName();
        poolScriptAtFork = null;
        execs = 0;
        awaitsName = false;
        beingRead = false;
        programSinceNanos = nowNanos;
        programPeakBytes = 0;
        peakReadNanos = nowNanos;
        earlierPrograms = List.of();
        threads.reset();
        threadsForked = 0;
        exitEvents = 0;
        sample = null;
        closing = false;
        seenGone = false;
    }

    void forgetName() {
        command = null;
        script = null;
        loaded = false;
        nameWhenRead = null;
    }

    /** A fork runs its parent's program. */
    void takeName(TrackedProcess from) {
        command = from.command;
        script = from.script;
        loaded = from.loaded;
        poolScriptAtFork = from.poolScript();
    }

    /** The script that a pool worker which descends from this process works for. */
    @Nullable
    String poolScript() {
        return Invocation.startsPools(command) ? script : poolScriptAtFork;
    }

    void setParent(TrackedProcess newParent) {
        parent = newParent;
        parentSerial = newParent.serial;
        newParent.hasChildren = true;
    }

    /** The parent, unless it was counted and its entry reused. */
    @Nullable
    TrackedProcess parent() {
        return parent != null && parent.serial == parentSerial ? parent : null;
    }

    /** The parent, if both still run the program that it forked from. */
    @Nullable
    TrackedProcess unchangedParent() {
        TrackedProcess same = parent();
        return same != null && forkSeen && execs == 0 && same.execs == parentExecsAtFork ? same : null;
    }

    /** Tells its ancestors of a size that it reached. */
    void reached(long bytes) {
        for (TrackedProcess at = parent(); at != null && at.children.peakBytes < bytes; at = at.parent()) {
            at.children.peakBytes = bytes;
        }
    }

    int expectedRecords() {
        return 1 + threadsForked;
    }

    /** The program that its latest exec replaced, if that is kept apart. */
    @Nullable
    EarlierProgram lastEarlierProgram() {
        return earlierPrograms.isEmpty() ? null : earlierPrograms.get(earlierPrograms.size() - 1);
    }

    /** Whether it is one of its step's tasks, which a step daemon starts together, and before any epilog. */
    public boolean endAsTask(long fromNanos, long toNanos) {
        TrackedProcess daemon = parent();
        if (daemon == null || !daemon.isStepDaemon) {
            return false;
        }
        Long firstEndNanos = daemon.firstTaskEndNanos;
        daemon.firstTaskEndNanos = firstEndNanos == null ? toNanos : Math.min(firstEndNanos, toNanos);
        return firstEndNanos == null || fromNanos < firstEndNanos;
    }

    public @Nullable Integer task() {
        return task == NO_TASK ? null : task;
    }

    public boolean underUser() {
        return underUser;
    }

    public boolean underHook() {
        return underHook;
    }

    /** Whether its last record or event is in, so that it only waits to be counted. */
    public boolean ending() {
        return closing;
    }

    public boolean forkSeen() {
        return forkSeen;
    }

    public @Nullable ProcessSample sample() {
        return sample;
    }

    /** The time tells later whether an exec had come first, whose event was still unread. */
    void readPeak(@Nullable Long bytes, long nowNanos) {
        if (bytes != null && bytes > programPeakBytes) {
            programPeakBytes = bytes;
            peakReadNanos = nowNanos;
        }
    }

    public void sampled(ProcessSample latest, long nowNanos) {
        sample = latest;
        readPeak(latest.peakRssBytes(), nowNanos);
        reached(latest.peakRssBytes());
        underUser |= latest.uid() != 0;
    }
}
