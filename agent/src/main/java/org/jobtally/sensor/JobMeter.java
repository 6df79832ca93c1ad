package org.jobtally.sensor;

/** A job's counters as the kernel keeps them. Every method is called on the kernel loop. */
public interface JobMeter extends AutoCloseable {

    /** Hears each reading of the memory that the job needs at that moment, cache left out. */
    @FunctionalInterface
    interface NeedListener {
        void need(long bytes);
    }

    /** Begins the readings that the meter makes on its own, by event or timer. */
    void start(NeedListener listener);

    /** Tells of the memory request, which can become known or change after the start. */
    void request(long bytes);

    /** Reads the counters now. It never throws: a cgroup that has gone leaves the last good values. */
    void sample();

    /** As {@link #sample}, but it may keep the last values of a job that has not run. It is not for a final reading. */
    default void glance() {
        sample();
    }

    /** The figures so far, with no I/O. It stays valid after {@link #close}. */
    MeterReading reading();

    @Override
    void close();
}
