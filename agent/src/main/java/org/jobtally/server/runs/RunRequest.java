package org.jobtally.server.runs;

import org.jobtally.collect.Collector;
import org.jobtally.collect.JobFacts;
import org.jobtally.collect.TrackedJob;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.model.Fact;
import org.jobtally.model.JobDetails;
import org.jobtally.model.ProcessSink;
import org.jobtally.support.SafeText;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/**
 * What a run's job is judged against. It limits nothing.
 *
 * @param name the base name of the command
 * @param gpus indexes, such as {@code 0,2}
 * @param rows whether each process is to be kept
 */
public record RunRequest(
        String name,
        @Nullable Long memoryBytes,
        @Nullable Integer cpus,
        @Nullable String gpus,
        @Nullable Long seconds,
        boolean rows) {
    public static final int MAX_CPUS = 65_536;

    private static final int MAX_NAME_LENGTH = 64;
    private static final int MAX_GPU_LIST_LENGTH = 1024;

    /** Opens the job whose first process has that pid, within any job that the process is in. On the kernel loop. */
    public TrackedJob open(Collector collector, Config config, int pid, long uid, ProcessSink sink) {
        String cluster = config.get(SiteKeys.CLUSTER).orElse("local");
        JobFacts facts = new JobFacts(JobDetails.RUN, cluster, SiteKeys.node(config), "run-" + pid);
        facts.set(Fact.NAME, SafeText.truncate(name, MAX_NAME_LENGTH));
        facts.uid = uid;
        facts.requestedBytes = memoryBytes;
        facts.allocatedCpus = cpus;
        facts.set(Fact.TIME_LIMIT_SECONDS, seconds);
        facts.set(Fact.NODE_COUNT, 1);
        facts.set(Fact.USES_GPUS, gpus != null);
        facts.set(Fact.GPU_INDEXES, gpus == null ? null : SafeText.truncate(gpus, MAX_GPU_LIST_LENGTH));
        ProcessStatus status = ProcFiles.SYSTEM.status(pid);
        facts.cpuset = status == null ? null : status.allowedCpus();
        TrackedJob job = collector.openWithin(collector.jobOf(pid), facts);
        job.factsChanged();
        if (rows) {
            job.sink(sink);
        }
        job.onExit(process -> {
            // The time that the caller takes to notice and report the end is not the job's.
            if (process.pid == pid) {
                job.stopAt(job.start().plusNanos(process.startOffsetNanos + process.elapsedNanos));
            }
        });
        return job;
    }
}
