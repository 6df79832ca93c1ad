package org.jobtally.model;

/** Where a job's peak comes from, best first. */
public enum PeakSource {
    CGROUP,
    /** The sum of the peaks of processes alive together: it counts forked pages again and misses tmpfs files. */
    PROCESSES,
    /** Polling, which misses short processes and spikes. */
    SAMPLES
}
