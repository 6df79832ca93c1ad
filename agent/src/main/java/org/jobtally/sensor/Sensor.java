package org.jobtally.sensor;

import java.io.IOException;
import java.util.function.Function;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.Usage;
import org.jspecify.annotations.Nullable;

/**
 * Measures one thing for one job. It is opened with the job's cgroup, read at each sample and after the job's last
 * process, and closed with the cgroup. If it throws or hangs, it is closed and its figures are unknown; the job's other
 * sensors go on. Only {@link #read} may block.
 */
public interface Sensor {

    /**
     * A line of the list in {@link Sensors}.
     *
     * @param name as in messages and metrics
     * @param onLoop whether it is read on the kernel loop, which is only for reads that cannot hang and cannot wait
     */
    record Type(String name, boolean onLoop, Function<SensorTarget, Sensor> open) {}

    /**
     * Reads now, one read at a time.
     *
     * @param idle whether the job has used no CPU time since the last read, and this is not its final one
     * @return false if what it reads is not there, which leaves the last good figures
     * @throws IOException with the reason for the job's record
     */
    boolean read(boolean idle) throws IOException;

    /** A read for a scrape, which may leave what has no metric to the next {@link #read}. On the loop. */
    default void glance(boolean idle) throws IOException {
        read(idle);
    }

    /** The figures so far, with no I/O. On the loop, also during a read and after {@link #close}. */
    Usage usage();

    /** On the loop, for each of the job's processes. It must not allocate for one that did little. */
    default void exited(ProcessFigures process) {}

    /** A sensor for one of the job's steps; null if steps lack this figure. */
    default @Nullable Sensor openStep(SensorTarget step) {
        return null;
    }

    /** On the loop. A read that hung may still be under way. */
    default void close() {}
}
