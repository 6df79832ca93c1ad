package org.jobtally.collect.placement;

import org.jobtally.kernel.proc.ProcessSample;
import org.jspecify.annotations.Nullable;

/** One process from the first that is heard of it until it is counted. It is reused; {@link #serial} tells when. */
public final class Tracked {
    static final int NO_TASK = -1;

    int serial;
    int pid;
    /** When this entry was made. A fork event from before then is this process's own; a later one reuses its pid. */
    long knownSinceNanos;

    boolean forkHeard;
    long startNanos;

    @Nullable
    Tracked parent;

    int parentPid;
    int parentSerial;
    boolean hasChildren;

    @Nullable
    Members job;

    @Nullable
    String step;

    int task;
    /** It, or an ancestor in the job, ran as a user other than root. */
    boolean underUser;

    boolean underHook;

    /** The command by its executable, once that is known. */
    @Nullable
    String command;

    @Nullable
    String script;
    /** The kernel's name when the executable was read; kept only where exec events are not heard. */
    @Nullable
    String nameWhenRead;

    int execs;
    int parentExecsAtFork;
    boolean awaitsName;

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
    Tracked nextInTable;

    @Nullable
    Tracked previousInJob;

    @Nullable
    Tracked nextInJob;

    void reset(int newPid, long nowNanos) {
        pid = newPid;
        knownSinceNanos = nowNanos;
        forkHeard = false;
        hasChildren = false;
        step = null;
        task = NO_TASK;
        underUser = false;
        underHook = false;
        forgetName();
        execs = 0;
        awaitsName = false;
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
        nameWhenRead = null;
    }

    void setParent(Tracked newParent) {
        parent = newParent;
        parentSerial = newParent.serial;
        newParent.hasChildren = true;
    }

    /** The parent, unless it was counted and its entry reused. */
    @Nullable
    Tracked parent() {
        return parent != null && parent.serial == parentSerial ? parent : null;
    }

    int expectedRecords() {
        return 1 + threadsForked;
    }

    public int serial() {
        return serial;
    }

    public int pid() {
        return pid;
    }

    public @Nullable String step() {
        return step;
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

    public boolean forkHeard() {
        return forkHeard;
    }

    public @Nullable ProcessSample sample() {
        return sample;
    }

    public void sampled(ProcessSample latest) {
        sample = latest;
        underUser |= latest.uid() != 0;
    }

    /** The CPU time of threads that were already reported one by one. */
    public long reportedThreadCpuNanos() {
        return threads.reportedCpuNanos;
    }
}
