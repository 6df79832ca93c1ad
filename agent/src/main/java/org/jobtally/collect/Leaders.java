package org.jobtally.collect;

import java.util.HashSet;
import java.util.Set;
import org.jobtally.model.Outcome;
import org.jobtally.model.ProcessFigures;
import org.jspecify.annotations.Nullable;

/** The processes whose wait status is the job's: the batch script, or the tasks of a step. */
final class Leaders {
    private static final int MAX_WAITING = 4096;
    /** A short leader can be counted before it is named as one. */
    private static final int REMEMBERED_EXITS = 32;

    private final Set<Integer> waiting = new HashSet<>();
    private final int[] recentPids = new int[REMEMBERED_EXITS];
    private final int[] recentStatuses = new int[REMEMBERED_EXITS];
    private int nextRecent;
    private @Nullable Integer waitStatus;

    void add(int pid) {
        for (int i = 0; i < REMEMBERED_EXITS; i++) {
            if (recentPids[i] == pid) {
                take(recentStatuses[i]);
                return;
            }
        }
        if (waiting.size() < MAX_WAITING) {
            waiting.add(pid);
        }
    }

    void exited(ProcessFigures process) {
        recentPids[nextRecent] = process.pid;
        recentStatuses[nextRecent] = process.waitStatus;
        nextRecent = (nextRecent + 1) % REMEMBERED_EXITS;
        if (!waiting.isEmpty() && waiting.remove(process.pid)) {
            take(process.waitStatus);
        }
    }

    @Nullable
    Outcome outcome() {
        if (waitStatus == null) {
            return null;
        }
        return signal(waitStatus) != 0 ? Outcome.KILLED : waitStatus != 0 ? Outcome.FAILED : Outcome.COMPLETED;
    }

    /** As a shell gives it: 128 and the number for a signal. */
    @Nullable
    Integer exitCode() {
        if (waitStatus == null) {
            return null;
        }
        return signal(waitStatus) != 0 ? 128 + signal(waitStatus) : waitStatus >> 8 & 0xff;
    }

    /** A signal outranks a failure, and a failure success. */
    private void take(int status) {
        if (waitStatus == null || waitStatus == 0 || (signal(waitStatus) == 0 && signal(status) != 0)) {
            waitStatus = status;
        }
    }

    private static int signal(int waitStatus) {
        return waitStatus & 0x7f;
    }
}
