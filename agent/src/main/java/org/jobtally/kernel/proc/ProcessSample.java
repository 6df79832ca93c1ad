package org.jobtally.kernel.proc;

import org.jspecify.annotations.Nullable;

/**
 * A live process at one moment, all its threads together.
 *
 * @param uid the real uid
 * @param startNanos on the clock of {@link System#nanoTime}, to a hundredth of a second
 */
public record ProcessSample(
        String name,
        int ppid,
        long uid,
        int threads,
        long startNanos,
        long userNanos,
        long systemNanos,
        long minorFaults,
        long rssBytes,
        long vmBytes,
        long peakRssBytes,
        long peakVmBytes) {

    /** USER_HZ is 100 on every architecture that matters here. */
    private static final long TICK_NANOS = 10_000_000;

    /**
     * Parses {@code stat} and {@code status}; null if they are torn or the process has no memory any more.
     *
     * @param bootNanos the time of boot on the clock of {@link System#nanoTime}
     */
    static @Nullable ProcessSample parse(String stat, @Nullable ProcessStatus status, long bootNanos) {
        // The name stands in brackets and may hold any byte, so the fields count from the last bracket.
        int open = stat.indexOf('(');
        int close = stat.lastIndexOf(')');
        if (status == null || open < 0 || close < open) {
            return null;
        }
        String[] fields = stat.substring(close + 1).strip().split(" ", 21);
        if (fields.length < 21) {
            return null;
        }
        try {
            return new ProcessSample(
                    stat.substring(open + 1, close),
                    Integer.parseInt(fields[1]),
                    status.uid(),
                    Integer.parseInt(fields[17]),
                    bootNanos + Long.parseLong(fields[19]) * TICK_NANOS,
                    Long.parseLong(fields[11]) * TICK_NANOS,
                    Long.parseLong(fields[12]) * TICK_NANOS,
                    Long.parseLong(fields[7]),
                    bytes(status, "VmRSS"),
                    bytes(status, "VmSize"),
                    bytes(status, "VmHWM"),
                    bytes(status, "VmPeak"));
        } catch (NumberFormatException e) {
            return null;
        }
    }

    private static long bytes(ProcessStatus status, String key) {
        Long bytes = status.bytes(key);
        if (bytes == null) {
            throw new NumberFormatException("no " + key);
        }
        return bytes;
    }
}
