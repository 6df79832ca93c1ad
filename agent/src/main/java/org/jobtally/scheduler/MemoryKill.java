package org.jobtally.scheduler;

/**
 * Tells a step's out-of-memory kill from its exit records. On cgroup v1 the kernel counts one only in the task's
 * directory, which Slurm may remove before the agent has looked.
 */
final class MemoryKill {
    private static final int SIGKILL = 9;
    /** The kernel's own memory and the step daemon's are charged to the step too. */
    private static final double AT_LIMIT = 0.85;

    private long killedNanos = Long.MIN_VALUE;
    private long bytesAtKill;
    private long mostBytes;

    /** Takes the step's processes in the order of their ends. */
    void exited(long startNanos, long endNanos, int waitStatus, long peakRssBytes) {
        if (startNanos <= killedNanos) {
            bytesAtKill += peakRssBytes;
        } else if ((waitStatus & 0x7f) == SIGKILL) {
            killedNanos = endNanos;
            bytesAtKill = peakRssBytes;
        }
        mostBytes = Math.max(mostBytes, bytesAtKill);
    }

    boolean anyKilled() {
        return killedNanos != Long.MIN_VALUE;
    }

    /** Whether a process was killed while it and those beside it filled that limit. */
    boolean happenedUnder(long limitBytes) {
        return mostBytes >= AT_LIMIT * limitBytes;
    }
}
