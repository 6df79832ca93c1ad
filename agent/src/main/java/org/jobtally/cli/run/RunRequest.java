package org.jobtally.cli.run;

import org.jobtally.collect.JobFacts;
import org.jobtally.model.Fact;
import org.jobtally.model.JobDetails;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/**
 * What a run's job is judged against. It limits nothing.
 *
 * @param name the base name of the command
 * @param rows whether each process is to be kept
 */
public record RunRequest(
        String name, @Nullable Long memoryBytes, @Nullable Integer cpus, boolean rows) {
    public static final int MAX_CPUS = 65_536;

    private static final int MAX_NAME_LENGTH = 64;

    /** The facts of the job whose first process has that pid. */
    JobFacts facts(String cluster, String node, int pid, long uid) {
        JobFacts facts = new JobFacts(JobDetails.RUN, cluster, node, "run-" + pid);
        facts.set(Fact.NAME, SafeText.truncate(name, MAX_NAME_LENGTH));
        facts.uid = uid;
        facts.requestedBytes = memoryBytes;
        facts.allocatedCpus = cpus;
        facts.set(Fact.NODE_COUNT, 1);
        facts.cpuset = ProcessTree.allowedCpus(pid);
        return facts;
    }
}
