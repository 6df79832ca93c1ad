package org.jobtally.model.history;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.Identified;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.Lifetime;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.advice.CpuAdvice;
import org.jobtally.model.advice.Evidence;
import org.jobtally.model.merge.JobReport;
import org.jobtally.model.merge.Merge;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/**
 * One attempt of one job: a line of {@code jobs}, and all that advice from history needs. Its JSON is flat.
 *
 * @param runSeconds the time that counted against its limit; null unless a node saw all of it
 */
public record JobRow(
        JobIdentity identity,
        Naming naming,
        Lifetime lifetime,
        @Nullable Long timeLimitSeconds,
        boolean complete,
        MemoryColumns memory,
        CpuColumns cpu,
        GpuColumns gpu,
        @Nullable Double wastedByteSeconds,
        @Nullable String topCommand,
        @Nullable Double runSeconds)
        implements Identified {

    /** The group is null for a job whose name says nothing of what it runs. */
    public record Naming(
            String displayId,
            @Nullable String name,
            @Nullable String group,
            @Nullable String comment,
            @Nullable String account,
            @Nullable String arrayJobId)
            implements Json.Inline {}

    /**
     * Of the fullest node.
     *
     * @param memoryNeedBytes the least request that holds the run; null unless the run shows it. After a kill for
     *     memory, the one that was too little.
     * @param memoryPerCpuBytes set where the job asked that way
     */
    public record MemoryColumns(
            @Nullable Long memoryRequestedBytes,
            @Nullable Long memoryPeakBytes,
            @Nullable Long memoryNeedBytes,
            @Nullable Long memoryPerCpuBytes)
            implements Json.Inline {}

    /**
     * Of the whole job.
     *
     * @param tasks on the fullest node
     * @param cpusPerTaskNeeded as the job's own report advises; null unless the run shows it
     */
    public record CpuColumns(
            @Nullable Integer cpuAllocated,
            @Nullable Double cpuSeconds,
            @Nullable Double cpuBusiestCpus,
            @Nullable Integer nodes,
            @Nullable Integer tasks,
            @Nullable Integer cpusPerTask,
            @Nullable Integer cpusPerTaskNeeded)
            implements Json.Inline {}

    public record GpuColumns(
            @Nullable Integer gpuAllocated,
            @Nullable Integer gpuUsed,
            @Nullable Double gpuBusySeconds) implements Json.Inline {}

    /** From the records of one attempt. Their timelines, and all commands but the first, may have been dropped. */
    public static JobRow of(List<NodeRecord> records, Grouping grouping) {
        JobReport job = Merge.of(records);
        Evidence evidence = Merge.evidenceOf(records);
        JobDetails details = job.labels();
        NodeRecord fullest = evidence.nodes().stream()
                .max(Comparator.comparingLong(
                        node -> Objects.requireNonNullElse(node.memory().peakBytes(), 0L)))
                .orElseThrow();
        Long needBytes = evidence.needBytes(fullest);
        CpuAdvice cpus = job.advice().cpus();
        boolean showsCpus = cpus != null && cpus.isMeasured();
        Integer cpusPerTask = showsCpus ? Evidence.cpusPerTask(fullest) : details.cpusPerTask();
        Integer cpusNeeded = cpus != null && cpus.perTask() != null ? cpus.perTask() : showsCpus ? cpusPerTask : null;
        return new JobRow(
                        job.identity(),
                        new Naming(
                                job.displayId(),
                                details.name(),
                                null,
                                details.get(Fact.COMMENT),
                                details.account(),
                                details.arrayJobId()),
                        job.lifetime(),
                        details.get(Fact.TIME_LIMIT_SECONDS),
                        job.complete(),
                        new MemoryColumns(
                                fullest.memory().requestedBytes(),
                                fullest.memory().peakBytes(),
                                needBytes,
                                details.memPerCpuBytes()),
                        new CpuColumns(
                                job.cpu().allocated(),
                                job.cpu().seconds(),
                                job.cpu().busiestCpus(),
                                job.nodesExpected(),
                                fullest.details().tasks(),
                                cpusPerTask,
                                cpusNeeded),
                        new GpuColumns(
                                job.usage().get(Figure.GPUS_ALLOCATED),
                                job.usage().get(Figure.GPUS_USED),
                                job.usage().get(Figure.GPU_BUSY_SECONDS)),
                        job.memory().wastedByteSeconds(),
                        job.commands().stream()
                                .findFirst()
                                .map(CommandUse::command)
                                .orElse(null),
                        evidence.runSeconds())
                .groupedBy(grouping);
    }

    /** A stored row is grouped again when it is read, since the site's patterns may have changed. */
    public JobRow groupedBy(Grouping grouping) {
        Grouping.Group group = grouping.of(naming.name(), naming.comment(), naming.arrayJobId());
        Naming named = new Naming(
                naming.displayId(),
                naming.name(),
                group == null ? null : group.name(),
                naming.comment(),
                naming.account(),
                naming.arrayJobId());
        return new JobRow(
                identity,
                named,
                lifetime,
                timeLimitSeconds,
                complete,
                memory,
                cpu,
                gpu,
                wastedByteSeconds,
                topCommand,
                runSeconds);
    }
}
