package org.jobtally.collect.placement;

/**
 * A step daemon that has exited in no job, and had a task. Times are on the monotonic clock.
 *
 * @param launcherPid the parent of the daemon's parent, which is slurmd; 0 if those forks were not seen
 * @param uid its first task's
 * @param batch whether that task still had the batch script's name at its exit
 */
public record UnclaimedStep(int daemonPid, int launcherPid, long startNanos, long endNanos, long uid, boolean batch) {}
