package org.jobtally.sensor.memory;

import java.nio.file.Path;
import java.time.Duration;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.sensor.JobMeter;
import org.jobtally.support.WorkerPool;

/** Makes the meters of a node's jobs, which share one budget of readings. It starts no thread or timer until they do. */
public final class CgroupMeters implements AutoCloseable {
    private static final int THRESHOLD_THREADS = 2;
    private static final int MAX_WAITING_ALARMS = 1024;

    private final KernelLoop loop;
    private final NodeMemory node = NodeMemory.read();
    private final ReadingBudget budget = new ReadingBudget();
    private final WorkerPool thresholds = new WorkerPool("thresholds", THRESHOLD_THREADS, MAX_WAITING_ALARMS);
    private final SystemTimeAlarms systemTime;

    public CgroupMeters(KernelLoop loop) {
        this.loop = loop;
        this.systemTime = new SystemTimeAlarms(loop.executor());
    }

    /**
     * From any thread. The meter reads nothing until it is started or sampled.
     *
     * @param fresh whether the cgroup was made for the job just now. If not, CPU time and out-of-memory kills count
     *     from the first reading, and the earlier high-water mark counts as need, since its cache is not known.
     */
    public JobMeter meter(Cgroup cgroup, boolean fresh) {
        Path memory = cgroup.directory("memory");
        Alarm.Setter alarms = cgroup.isV2() || memory == null
                ? systemTime.setter(cgroup)
                : new ThresholdSetter(memory, loop, thresholds);
        return new CgroupMeter(cgroup, fresh, node, loop.executor(), budget, alarms);
    }

    /** Close the meters first. */
    @Override
    public void close() {
        thresholds.close(Duration.ZERO);
    }
}
