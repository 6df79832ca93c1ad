package org.jobtally.collect;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a job's tasks do at one moment.
 *
 * @param loads null if its processes could not be read in time
 * @param stepLimitBytes of the steps that have a limit
 */
public record LiveTasks(
        List<LiveProcess> processes,
        @Nullable List<Load> loads,
        @Nullable String jobName,
        @Nullable Long limitBytes,
        Map<String, Long> stepLimitBytes) {

    /** The CPUs that a task kept busy just now. Its step is empty, and its task negative, for processes in none. */
    public record Load(String step, int task, double busyCpus) {}
}
