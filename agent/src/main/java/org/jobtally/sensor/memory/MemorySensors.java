package org.jobtally.sensor.memory;

import java.nio.file.Path;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.sensor.Sensor;
import org.jobtally.sensor.SensorTarget;
import org.jobtally.support.WorkerPool;

/** What the memory sensors of a node share. */
public final class MemorySensors {
    private static final int THRESHOLD_THREADS = 2;
    /** Past it, a quiet cgroup stays on its timer and asks again later. */
    private static final int MAX_WAITING_THRESHOLDS = 1024;
    /** Readings that follow each other this closely share one of the node's counters. */
    private static final long SAME_MOMENT_NANOS = 1_000_000;

    final KernelLoop loop;
    final NodeMemory memory = NodeMemory.read();
    final ReadingBudget jobBudget = new ReadingBudget();
    /** Apart, so that no number of steps loosens a job's peak. */
    final ReadingBudget stepBudget = new ReadingBudget();

    private final WorkerPool thresholds = new WorkerPool("thresholds", THRESHOLD_THREADS, MAX_WAITING_THRESHOLDS);
    private final SystemTimeTriggers systemTime;
    private long hugeBytes;
    private long hugeReadNanos = System.nanoTime() - SAME_MOMENT_NANOS;

    public MemorySensors(KernelLoop loop) {
        this.loop = loop;
        systemTime = new SystemTimeTriggers(loop.executor());
    }

    public Sensor open(SensorTarget job) {
        return new MemorySensor(this, job, null);
    }

    long hugeBytesAllocated() {
        if (System.nanoTime() - hugeReadNanos >= SAME_MOMENT_NANOS) {
            hugeReadNanos = System.nanoTime();
            hugeBytes = memory.hugeBytesAllocated();
        }
        return hugeBytes;
    }

    /** @param levels 1 for a job's cgroup, and 2 for a step's */
    Trigger.Setter triggers(Cgroup cgroup, int levels) {
        Path directory = cgroup.directory("memory");
        return cgroup.isV2() || directory == null
                ? systemTime.setter(cgroup, levels)
                : new ThresholdSetter(directory, loop, thresholds);
    }
}
