package org.jobtally.model;

import org.jspecify.annotations.Nullable;

/**
 * Processes of one program that ended alike, other than with exit code 0, and were not run again with success. With
 * neither {@code exitCode} nor {@code signal}, they still ran.
 *
 * @param failed false for what healthy scripts do, such as a {@code grep} that finds nothing
 * @param endSeconds of the last, from the record's start
 * @param elapsedSeconds of the longest
 */
public record ProcessExit(
        String command,
        @Nullable String script,
        @Nullable Integer exitCode,
        @Nullable Integer signal,
        boolean launcher,
        boolean failed,
        long processes,
        double endSeconds,
        double elapsedSeconds,
        double cpuSeconds,
        long peakRssBytes) {

    public static final int SIGKILL = 9;

    /** A shell gives a death by a signal as this plus its number. */
    public static final int SIGNAL_BASE = 128;

    /** {@code python train.py}. */
    public String program() {
        return script == null ? command : command + " " + script;
    }

    /** As a shell gives it; 0 for processes that still ran. */
    public int status() {
        return signal != null ? SIGNAL_BASE + signal : exitCode != null ? exitCode : 0;
    }

    /** Whether someone told it to end: SIGHUP, SIGINT, SIGKILL or SIGTERM. */
    public static boolean isStop(int status) {
        int signal = status - SIGNAL_BASE;
        return signal == 1 || signal == 2 || signal == SIGKILL || signal == 15;
    }

    /** On the clock of a record that started so much earlier. */
    public ProcessExit later(double seconds) {
        return new ProcessExit(
                command,
                script,
                exitCode,
                signal,
                launcher,
                failed,
                processes,
                endSeconds + seconds,
                elapsedSeconds,
                cpuSeconds,
                peakRssBytes);
    }
}
