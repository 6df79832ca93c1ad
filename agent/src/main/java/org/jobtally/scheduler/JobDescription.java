package org.jobtally.scheduler;

import java.util.BitSet;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jobtally.collect.JobFacts;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.model.Fact;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.history.Grouping;
import org.jobtally.scheduler.discovery.JobPlace;
import org.jobtally.scheduler.discovery.Layout;
import org.jobtally.scheduler.hooks.HookVariables;
import org.jobtally.support.CpuList;
import org.jspecify.annotations.Nullable;

/** Weighs what is learnt of a job: its cgroup and the prolog count before its environment, the owner's claim. */
final class JobDescription {
    private final JobFacts facts;
    private final NodeParts parts;
    private @Nullable SlurmVariables prolog;
    private @Nullable SlurmVariables claimed;
    private boolean knowsTimeLimit;
    private final Supplier<@Nullable Double> sitePercent;
    private @Nullable Double limitPercent;
    /** The limit that the job began with, which tells its request. Slurm can lower it later. */
    private @Nullable MemoryLimit firstLimit;

    private @Nullable MemoryLimit limit;
    private @Nullable Long savedRequestBytes;
    private boolean limitIsSet;
    private boolean foundRunning;
    private @Nullable Integer askedCpus;
    private @Nullable Boolean exclusive;
    private boolean restored;
    /** The controller's, which count before the environment's. */
    private @Nullable SlurmVariables confirmed;

    JobDescription(JobPlace place, String jobId, int attempt, NodeParts parts, Supplier<@Nullable Double> sitePercent) {
        this.parts = parts;
        this.sitePercent = place.isSlurm() ? sitePercent : () -> null;
        String cluster = Objects.requireNonNullElse(parts.cluster().known(), ClusterName.UNNAMED);
        facts = new JobFacts(place.scheduler(), cluster, parts.node(), jobId);
        facts.attempt = attempt;
        facts.uid = place.uid();
        facts.gpuNumbering = () -> parts.slurm().gpuNumbering();
        facts.set(Fact.SLUID, place.namedById() ? null : place.name());
        facts.set(Fact.ARRAY_JOB_ID, place.arrayJobId());
        facts.set(Fact.ARRAY_TASK_ID, place.arrayTaskId());
    }

    JobFacts facts() {
        return facts;
    }

    boolean isSlurm() {
        return facts.scheduler.equals(Layout.SLURM);
    }

    /** Whether it has every CPU, and the node cannot tell if it asked for them or for {@code --exclusive}. */
    boolean mayBeExclusive() {
        return exclusive == null && hasAllCpus() && !facts.is(Fact.WHOLE_NODE);
    }

    private boolean hasAllCpus() {
        return facts.allocatedCpus != null && parts.size().isAllCpus(facts.allocatedCpus);
    }

    boolean knowsTimeLimit() {
        return knowsTimeLimit;
    }

    /** Snakemake names all jobs of a run alike, and puts the rule in the comment. */
    boolean lacksRule() {
        return prolog == null
                && confirmed == null
                && facts.get(Fact.COMMENT) == null
                && Grouping.isRunId(facts.get(Fact.NAME));
    }

    boolean hasEnvironment() {
        return claimed != null;
    }

    void fromProlog(SlurmVariables variables) {
        prolog = variables;
        variables.describeComment(facts);
        variables.describeAllocation(facts);
        fromOwner(variables.uid());
        facts.user = variables.user();
        facts.set(Fact.GPU_INDEXES, variables.gpus());
        derive();
    }

    void fromEnvironment(SlurmVariables variables) {
        SlurmVariables own = variables.forComponent(facts.jobId);
        own.describeRequest(facts);
        if (!knowsTimeLimit) {
            takeTimeLimit(own);
        }
        own.describeAllocation(facts);
        if (prolog != null) {
            prolog.describeAllocation(facts);
        }
        facts.cluster = Objects.requireNonNullElse(own.cluster(), facts.cluster);
        facts.claimedGpus = own.gpus();
        claimed = own.resourcesOnly();
        askedCpus = own.askedCpus();
        if (confirmed != null) {
            confirmed.describeArray(facts);
        }
        derive();
    }

    /** Gives the status back if it is this job's, and {@link JobStatus#PURGED} if the id is now another user's. */
    JobStatus fromController(JobStatus status) {
        SlurmVariables variables = new SlurmVariables(status.variables());
        if (variables.uid() == null || (facts.uid != null && !facts.uid.equals(variables.uid()))) {
            return variables.uid() == null ? status : JobStatus.PURGED;
        }
        fromOwner(variables.uid());
        confirmed = variables;
        variables.describeComment(facts);
        if (claimed == null) {
            int attempt = facts.attempt;
            fromEnvironment(variables);
            // It may have been requeued since it was saved.
            facts.attempt = restored ? attempt : facts.attempt;
        }
        variables.describeArray(facts);
        takeTimeLimit(variables);
        fromSameSubmission(status);
        return status;
    }

    /** Takes what an array's tasks have in common from the status of any of them. */
    void fromSameSubmission(JobStatus status) {
        if (!knowsTimeLimit) {
            takeTimeLimit(new SlurmVariables(status.variables()));
        }
        exclusive = status.isExclusive();
        derive();
    }

    private void takeTimeLimit(SlurmVariables variables) {
        Long seconds = variables.timeLimitSeconds();
        if (seconds != null) {
            knowsTimeLimit = true;
            facts.set(Fact.TIME_LIMIT_SECONDS, seconds < SlurmVariables.UNLIMITED_SECONDS ? seconds : null);
        }
    }

    /** What an earlier agent knew stands until the job's cgroup or environment says otherwise. */
    void fromRecord(NodeRecord saved) {
        facts.cpuset = saved.cpuset() == null ? null : CpuList.parse(saved.cpuset());
        restored = true;
        facts.cluster = saved.cluster();
        savedRequestBytes = saved.memory().requestedBytes();
    }

    /** Its limit may have been lowered unseen. {@code resumed}: its facts now hold an earlier agent's request. */
    void foundRunning(boolean resumed) {
        foundRunning = !resumed;
        savedRequestBytes = resumed ? facts.requestedBytes : null;
    }

    /** Slurm has set the limits by the time that it starts a task. Until then they may be an earlier job's. */
    void taskStarted() {
        limitIsSet = true;
    }

    @Nullable
    MemoryLimit limit() {
        return limit;
    }

    long requestBehind(MemoryLimit given) {
        return given.requestBytes(Objects.requireNonNullElse(limitPercent, MemoryLimit.FULL_PERCENT));
    }

    void fromOwner(@Nullable Long uid) {
        if (facts.uid == null) {
            facts.uid = uid;
        }
    }

    /** A cgroup that has gone leaves the last values. */
    void fromCgroup(Cgroup cgroup) {
        BitSet cpuset = cgroup.cpuset();
        facts.cpuset = cpuset != null ? cpuset : facts.cpuset;
        takeLimit(MemoryLimit.of(cgroup));
        derive();
    }

    /** A slice's job has what its scopes have together, at the most. */
    void fromScopes(Cgroup slice) {
        BitSet cpus = facts.cpuset == null ? new BitSet() : (BitSet) facts.cpuset.clone();
        long bytes = 0;
        for (String name : slice.children()) {
            Cgroup scope = slice.child(name);
            if (scope.pids().length > 0) {
                Stream.ofNullable(scope.cpuset()).forEach(cpus::or);
                bytes += Objects.requireNonNullElse(scope.requestBytes(), 0L);
            }
        }
        facts.cpuset = cpus.isEmpty() ? null : cpus;
        takeLimit(bytes == 0 ? null : new MemoryLimit(bytes, null));
        derive();
    }

    private void takeLimit(@Nullable MemoryLimit read) {
        if (read != null) {
            limit = read;
            firstLimit =
                    limitIsSet && firstLimit != null && firstLimit.hardBytes() > read.hardBytes() ? firstLimit : read;
        }
    }

    /** Null if no limit tells of one. */
    private @Nullable Long requestByLimit(SlurmVariables asked) {
        if (firstLimit == null || parts.size().isAllMemory(firstLimit.hardBytes())) {
            return savedRequestBytes;
        }
        boolean usesGpus = facts.is(Fact.USES_GPUS);
        // With --mem=0 the limit is the node's RealMemory, whatever the percentage.
        boolean ofNode = claimed != null
                && !asked.namesMemory()
                && !usesGpus
                && parts.size().mayBeRealMemory(firstLimit.hardBytes());
        long bytes = ofNode ? firstLimit.requestBytes(MemoryLimit.FULL_PERCENT) : requestBehind(firstLimit);
        // Slurm also caps a limit at RealMemory. A job that asked per GPU may have inherited the variable.
        long claim = Objects.requireNonNullElse(asked.requestedBytes(null), 0L);
        boolean believed = !usesGpus && (foundRunning || claim <= firstLimit.hardBytes());
        return Math.max(bytes, Math.max(believed ? claim : 0, Objects.requireNonNullElse(savedRequestBytes, 0L)));
    }

    HookVariables forStartHooks() {
        return new HookVariables(facts.scheduler, facts.cluster, facts.node, facts.jobId, facts.attempt)
                .withAllocation(
                        facts.uid,
                        facts.user,
                        facts.cpuset == null ? null : CpuList.format(facts.cpuset),
                        facts.requestedBytes);
    }

    void derive() {
        SlurmVariables asked = Objects.requireNonNullElse(claimed, SlurmVariables.NONE);
        Integer inCpuset = facts.cpuset == null ? null : Integer.valueOf(facts.cpuset.cardinality());
        // Where a site does not confine jobs to their cores, every cpuset is the whole node.
        boolean confined = inCpuset != null && !parts.size().isAllCpus(inCpuset);
        facts.allocatedCpus = confined || asked.cpusOnNode() == null ? inCpuset : asked.cpusOnNode();
        // A running job keeps its limit when the site changes the percentage.
        limitPercent = limitPercent == null || claimed == null ? sitePercent.get() : limitPercent;
        if (firstLimit != null && limitPercent != null && limitPercent < MemoryLimit.FULL_PERCENT) {
            facts.set(Fact.ALLOWED_RAM_PERCENT, limitPercent.intValue());
        }
        Long limitBytes = requestByLimit(asked);
        facts.requestedBytes = limitBytes != null ? limitBytes : asked.requestedBytes(facts.allocatedCpus);
        facts.set(
                Fact.WHOLE_NODE,
                (Boolean.TRUE.equals(exclusive) && hasAllCpus())
                        || parts.size().isWhole(facts.allocatedCpus, askedCpus, facts.requestedBytes));
        if (claimed != null) {
            facts.set(Fact.MEM_PER_CPU_BYTES, claimed.bytesPerCpu(facts.allocatedCpus, limitBytes));
            // With --mem=0, or where memory is not scheduled, the limit is the node's RealMemory and no request.
            boolean askedForNone = !claimed.namesMemory() && !facts.is(Fact.USES_GPUS);
            if (askedForNone && !facts.is(Fact.WHOLE_NODE) && parts.size().mayBeRealMemory(facts.requestedBytes)) {
                facts.requestedBytes = null;
            }
        }
        facts.cluster = Objects.requireNonNullElse(parts.cluster().known(), facts.cluster);
    }
}
