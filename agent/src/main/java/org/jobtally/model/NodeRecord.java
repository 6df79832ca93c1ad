package org.jobtally.model;

import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/**
 * One attempt of one job on one node. Cluster, job id, node and start identify it.
 *
 * @param format the stored format's version
 */
public record NodeRecord(
        int format,
        JobIdentity identity,
        String node,
        @Nullable String cpuset,
        JobDetails details,
        Lifetime lifetime,
        Gaps gaps,
        Usage usage,
        Breakdown breakdown)
        implements Identified, JobRecord {
    public static final int FORMAT = 1;

    /**
     * The usage by process, command, step and time.
     *
     * @param oomVictim the largest process that died of SIGKILL in a job with out-of-memory kills
     * @param commands sorted by waste, then CPU time
     */
    public record Breakdown(
            @Nullable OomVictim oomVictim,
            List<CommandUse> commands,
            List<StepUse> steps,
            @Nullable Timeline timeline,
            @Nullable List<GpuUse> gpus,
            @Nullable List<ProcessExit> exits)
            implements Json.Inline {

        /** With no GPUs or exits. */
        public Breakdown(
                @Nullable OomVictim oomVictim,
                List<CommandUse> commands,
                List<StepUse> steps,
                @Nullable Timeline timeline) {
            this(oomVictim, commands, steps, timeline, null, null);
        }
    }

    public NodeRecord {
        usage = usage.on(UsageLevel.NODE);
    }

    public @Nullable OomVictim oomVictim() {
        return breakdown.oomVictim();
    }

    public List<CommandUse> commands() {
        return breakdown.commands();
    }

    public List<StepUse> steps() {
        return breakdown.steps();
    }

    public @Nullable Timeline timeline() {
        return breakdown.timeline();
    }

    public List<ProcessExit> exits() {
        return Objects.requireNonNullElse(breakdown.exits(), List.of());
    }

    public List<GpuUse> gpus() {
        return Objects.requireNonNullElse(breakdown.gpus(), List.of());
    }

    /** The moment up to which this record's figures run. */
    public Instant sampledAt() {
        Instant end = end();
        return end != null ? end : start().plusNanos((long) (elapsedSeconds() * 1e9));
    }

    public NodeRecord withUser(@Nullable String user) {
        JobIdentity owned = new JobIdentity(cluster(), jobId(), attempt(), uid(), user);
        return new NodeRecord(format, owned, node, cpuset, details, lifetime, gaps, usage, breakdown);
    }

    public NodeRecord withDetails(JobDetails changed) {
        return new NodeRecord(format, identity, node, cpuset, changed, lifetime, gaps, usage, breakdown);
    }

    public NodeRecord withLifetime(Lifetime changed) {
        return new NodeRecord(format, identity, node, cpuset, details, changed, gaps, usage, breakdown);
    }

    public NodeRecord withIncompleteReason(String reason) {
        Gaps more = gaps.plus(new Gaps(List.of(reason), 0, 0));
        return new NodeRecord(format, identity, node, cpuset, details, lifetime, more, usage, breakdown);
    }

    public NodeRecord withUsage(Usage changed) {
        return new NodeRecord(format, identity, node, cpuset, details, lifetime, gaps, changed, breakdown);
    }

    public NodeRecord withBreakdown(Breakdown changed) {
        return new NodeRecord(format, identity, node, cpuset, details, lifetime, gaps, usage, changed);
    }

    public NodeRecord withCommands(List<CommandUse> commands) {
        return withBreakdown(
                new Breakdown(oomVictim(), commands, steps(), timeline(), breakdown.gpus(), breakdown.exits()));
    }

    public NodeRecord withTimeline(@Nullable Timeline timeline) {
        return withBreakdown(
                new Breakdown(oomVictim(), commands(), steps(), timeline, breakdown.gpus(), breakdown.exits()));
    }

    public NodeRecord withGpus(List<GpuUse> gpus) {
        return withBreakdown(new Breakdown(oomVictim(), commands(), steps(), timeline(), gpus, breakdown.exits()));
    }
}
