package org.jobtally.collect.placement;

/**
 * A step daemon that has exited in no job, and had a task. Its start is on the monotonic clock.
 *
 * @param launcherPid the parent of the daemon's parent, which is slurmd; 0 if those forks were not seen
 * @param uid its first task's
 */
public record UnclaimedStep(int daemonPid, int launcherPid, long startNanos, long uid) {}
