package org.jobtally.scheduler;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.collect.Collector;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.scheduler.hooks.SiteHooks;
import org.jobtally.sensor.Sensors;
import org.jobtally.support.Log;

/**
 * What all of a node's jobs share.
 *
 * @param startedAt when the agent did
 */
record NodeParts(
        String node,
        ClusterName cluster,
        NodeSize size,
        Instant startedAt,
        KernelLoop loop,
        CgroupMounts mounts,
        Collector collector,
        Sensors sensors,
        JobStore store,
        SiteHooks hooks,
        LocalSlurm slurm,
        MissedSteps missedSteps) {

    ScheduledFuture<?> after(Duration delay, Runnable task) {
        return loop.executor().schedule(Log.guarded("a job's timer", task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }
}
