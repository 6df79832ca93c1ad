package org.jobtally.sensor;

import java.util.concurrent.CompletableFuture;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.proc.JobReader;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.Usage;

/** One job's sensors, over its successive cgroups: on a node without the batch step, Slurm removes it between steps. */
public final class JobSensors {

    /** What sensors need of their job, and tell it. On the loop. */
    public interface Job {
        /** Zero while it is not known. */
        long requestBytes();

        JobReader newReader();

        /** Each reading of the memory that the job needs at that moment, cache left out. */
        void memoryNeeded(long bytes);

        /**
         * Each reading of the cgroup's peak.
         *
         * @param beganNanos by {@link System#nanoTime}; a reading that waits for a CPU misses what happens meanwhile
         * @param first whether it is the first of this cgroup
         */
        void peakRead(long beganNanos, long unmappedSharedBytes, boolean first);

        void sensorFailed(String reason);
    }

    private final Sensors node;
    private final Job job;
    private SensorSet current;
    private Usage earlier = Usage.UNKNOWN;
    private boolean attached;

    public JobSensors(Sensors node, Job job) {
        this.node = node;
        this.job = job;
        current = new SensorSet(node);
    }

    /**
     * Opens the sensors on a cgroup, whose directories may still be in the making, unless they are open.
     *
     * @param fresh whether the cgroup was made for the job just now
     */
    public void attach(Cgroup cgroup, boolean fresh) {
        if (!attached) {
            attached = true;
            earlier = usage();
            current = SensorSet.open(node, new SensorTarget(job, cgroup, fresh));
            current.read();
        }
    }

    /** Ends the present cgroup's part. Another may be attached. */
    public void detach() {
        attached = false;
        current.close();
    }

    /** Sensors for a step of the present cgroup, which the caller reads and closes. */
    public SensorSet openStep(Cgroup cgroup) {
        SensorSet step = attached ? current.openStep(new SensorTarget(job, cgroup, true)) : new SensorSet(node);
        step.read();
        return step;
    }

    /** In a routine read, sensors may keep their last figures if the job has been idle. */
    public void read(boolean routine) {
        current.read(routine);
    }

    /** Brings the figures that have a metric up to date. */
    public void glance() {
        current.glance();
    }

    /** Also after the cgroup has gone, since a record can come later. */
    public void exited(ProcessFigures process) {
        current.exited(process);
    }

    /** Completes on the loop when the reads begun so far have returned or failed. */
    public CompletableFuture<Void> readsDone() {
        return current.readsDone();
    }

    /** The figures so far, with no I/O. */
    public Usage usage() {
        return earlier.followedBy(current.usage());
    }
}
