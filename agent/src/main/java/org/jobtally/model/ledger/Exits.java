package org.jobtally.model.ledger;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jobtally.model.ProcessExit;
import org.jobtally.model.ProcessFigures;
import org.jspecify.annotations.Nullable;

/** The processes that did not end with exit code 0, by program and status. Adding one allocates nothing. */
final class Exits {
    /** Past it, a routine exit gives way, or else the briefest failure. */
    static final int MAX_KINDS = 16;

    private static final int RUNNING = -1;
    private static final int CLOSED_PIPE = ProcessExit.SIGNAL_BASE + 13;
    private static final int TIMEOUT_EXPIRED = 124;
    private static final int XARGS_CHILD_FAILED = 123;
    private static final int CANNOT_RUN = 126;
    private static final int NOT_FOUND = 127;

    /** Their exit code 1 is an answer. {@code yes} gives it at a closed pipe, where SIGPIPE is ignored. */
    private static final Set<String> ANSWERING = Set.of(
            "grep",
            "egrep",
            "fgrep",
            "zgrep",
            "rg",
            "test",
            "[",
            "diff",
            "cmp",
            "expr",
            "which",
            "pgrep",
            "pkill",
            "pidof",
            "kill",
            "tty",
            "readlink",
            "yes");

    private static final Set<String> SHELLS = Set.of("sh", "bash", "zsh", "ksh", "csh", "tcsh", "fish");

    private static final class Slot {
        String command = "";

        @Nullable
        String script;

        int waitStatus;
        int ppid;
        boolean launcher;
        boolean failed;
        long processes;
        long endNanos;
        long elapsedNanos;
        long cpuNanos;
        long peakRssBytes;

        boolean givesWayTo(Slot other) {
            return failed != other.failed ? other.failed : elapsedNanos < other.elapsedNanos;
        }
    }

    private final Slot[] slots = new Slot[MAX_KINDS];
    private int used;

    Exits() {
        for (int i = 0; i < MAX_KINDS; i++) {
            slots[i] = new Slot();
        }
    }

    /** False for a program that answers by its exit code, met a closed pipe, or was told to end. */
    static boolean isFailure(ProcessFigures process) {
        int status = process.signal() != 0 ? ProcessExit.SIGNAL_BASE + process.signal() : process.waitStatus >> 8;
        if (!process.exited || status == 0 || status == CLOSED_PIPE) {
            return false;
        }
        if (ProcessExit.isStop(status)) {
            return process.signal() == ProcessExit.SIGKILL;
        }
        // A subshell passes on the status of a test or of its child, unless it could not start a command.
        if (process.forkedWithoutExec && SHELLS.contains(process.command)) {
            return status == CANNOT_RUN || status == NOT_FOUND;
        }
        return !(status == 1 && ANSWERING.contains(process.command))
                && !(status == TIMEOUT_EXPIRED && process.command.equals("timeout"))
                && !(status == XARGS_CHILD_FAILED && process.command.equals("xargs"));
    }

    void add(ProcessFigures process, boolean launcher, long fromNanos, long toNanos) {
        if (process.exited && process.waitStatus == 0) {
            succeeded(process, launcher, fromNanos);
        } else if (process.exited || process.alive) {
            // The flag for a core dump makes no other kind.
            int waitStatus = !process.exited ? RUNNING : process.signal() != 0 ? process.signal() : process.waitStatus;
            boolean failed = isFailure(process) && process.signal() != ProcessExit.SIGKILL;
            Slot slot = slotFor(process.command, process.script, waitStatus);
            slot.ppid = process.ppid;
            slot.launcher = launcher;
            slot.failed |= failed;
            slot.processes++;
            slot.endNanos = Math.max(slot.endNanos, toNanos);
            slot.elapsedNanos = Math.max(slot.elapsedNanos, toNanos - fromNanos);
            slot.cpuNanos += process.cpuNanos();
            slot.peakRssBytes = Math.max(slot.peakRssBytes, process.peakRssBytes);
        }
    }

    private void succeeded(ProcessFigures process, boolean launcher, long fromNanos) {
        for (int i = used - 1; i >= 0; i--) {
            Slot slot = slots[i];
            // Slurm kills what a script leaves behind, and programs their workers. Only a script that went on lost it.
            slot.failed |= slot.waitStatus == ProcessExit.SIGKILL
                    && launcher
                    && slot.ppid == process.pid
                    && !slot.command.equals(process.command);
            boolean retry = fromNanos >= slot.endNanos
                    && 2 * process.peakRssBytes >= slot.peakRssBytes
                    && slot.command.equals(process.command)
                    && (slot.script == null || slot.script.equals(process.script))
                    && !(slot.launcher && slot.waitStatus >> 8 == NOT_FOUND);
            if (retry) {
                slots[i] = slots[--used];
                slots[used] = slot;
            }
        }
    }

    private Slot slotFor(String command, @Nullable String script, int waitStatus) {
        Slot least = slots[0];
        for (int i = 0; i < used; i++) {
            Slot slot = slots[i];
            if (slot.waitStatus == waitStatus && slot.command.equals(command) && Objects.equals(slot.script, script)) {
                return slot;
            }
            least = slot.givesWayTo(least) ? slot : least;
        }
        Slot slot = used < MAX_KINDS ? slots[used++] : least;
        slot.command = command;
        slot.script = script;
        slot.waitStatus = waitStatus;
        slot.failed = false;
        slot.processes = 0;
        slot.endNanos = 0;
        slot.elapsedNanos = 0;
        slot.cpuNanos = 0;
        slot.peakRssBytes = 0;
        return slot;
    }

    List<ProcessExit> list() {
        List<ProcessExit> exits = new ArrayList<>();
        for (int i = 0; i < used; i++) {
            Slot slot = slots[i];
            int signal = slot.waitStatus == RUNNING ? 0 : slot.waitStatus & 0x7f;
            exits.add(new ProcessExit(
                    slot.command,
                    slot.script,
                    slot.waitStatus == RUNNING || signal != 0 ? null : Integer.valueOf(slot.waitStatus >> 8),
                    signal == 0 ? null : Integer.valueOf(signal),
                    slot.launcher,
                    slot.failed,
                    slot.processes,
                    slot.endNanos / 1e9,
                    slot.elapsedNanos / 1e9,
                    slot.cpuNanos / 1e9,
                    slot.peakRssBytes));
        }
        return List.copyOf(exits);
    }

    /** Takes what {@link #list} gave; null from a checkpoint that has none. */
    void restore(@Nullable List<ProcessExit> exits) {
        for (ProcessExit exit : Objects.requireNonNullElse(exits, List.<ProcessExit>of())) {
            int waitStatus =
                    exit.signal() != null ? exit.signal() : exit.exitCode() != null ? exit.exitCode() << 8 : RUNNING;
            Slot slot = slotFor(exit.command(), exit.script(), waitStatus);
            slot.launcher = exit.launcher();
            slot.failed = exit.failed();
            slot.processes = exit.processes();
            slot.endNanos = Math.round(exit.endSeconds() * 1e9);
            slot.elapsedNanos = Math.round(exit.elapsedSeconds() * 1e9);
            slot.cpuNanos = Math.round(exit.cpuSeconds() * 1e9);
            slot.peakRssBytes = exit.peakRssBytes();
        }
    }
}
