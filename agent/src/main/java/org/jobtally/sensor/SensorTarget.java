package org.jobtally.sensor;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jobtally.kernel.cgroup.Cgroup;

/** What a sensor measures: one cgroup of a job, or of one of its steps. The cgroup also lists the processes. */
public final class SensorTarget {
    public final JobSensors.Job job;
    public final Cgroup cgroup;
    /** Whether the cgroup holds nothing from before the job. If it does, counters start from their first reading. */
    public final boolean fresh;

    private final Map<String, Object> identities = new ConcurrentHashMap<>();

    SensorTarget(JobSensors.Job job, Cgroup cgroup, boolean fresh) {
        this.job = job;
        this.cgroup = cgroup;
        this.fresh = fresh;
    }

    /** Ask after reading a controller's file. A later cgroup of the same name, as after a requeue, counts as gone. */
    public boolean stillExists(String controller) {
        Object identity = cgroup.identity(controller);
        return identity != null && identity.equals(identities.computeIfAbsent(controller, unused -> identity));
    }
}
