package org.jobtally.sensor;

import org.jspecify.annotations.Nullable;

/** The job's part of a running total in its cgroup. It never falls. */
public final class KernelCounter {
    private final SensorTarget target;
    private long start;
    private long latest = -1;

    public KernelCounter(SensorTarget target) {
        this.target = target;
    }

    /** Takes a value just read from one of a controller's files, and says whether it was the job's. */
    public boolean update(@Nullable Long value, String controller) {
        if (value == null || (value != latest && !target.stillExists(controller))) {
            return false;
        }
        start = latest < 0 && !target.fresh ? value : start;
        latest = Math.max(latest, value);
        return true;
    }

    public @Nullable Long total() {
        return latest < 0 ? null : latest - start;
    }
}
