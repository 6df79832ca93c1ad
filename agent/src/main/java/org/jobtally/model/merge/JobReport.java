package org.jobtally.model.merge;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.Gaps;
import org.jobtally.model.GpuUse;
import org.jobtally.model.Identified;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.JobRecord;
import org.jobtally.model.Lifetime;
import org.jobtally.model.OomVictim;
import org.jobtally.model.ProcessExit;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.model.Usage;
import org.jobtally.model.UsageLevel;
import org.jobtally.model.advice.Advice;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** One attempt of one job over all its nodes: the JSON report. A sum is null if any of its parts is unknown. */
public record JobReport(
        int schema,
        JobIdentity identity,
        Labels shown,
        Lifetime lifetime,
        Reporting reporting,
        boolean wholeNode,
        Usage usage,
        @Nullable OomVictim oomVictim,
        List<CommandUse> commands,
        Assessment assessment,
        Parts parts)
        implements Identified, JobRecord, Json.Inline {
    public static final int SCHEMA = 1;

    /**
     * What the scheduler calls the job. JSON has only the facts that are {@link Fact#isReported reported}.
     *
     * @param displayId the id as the scheduler shows it, such as {@code 100_3}
     */
    public record Labels(String displayId, JobDetails details) implements Json.Inline, Json.Keyed {
        @Override
        public Map<String, @Nullable Object> toJson() {
            Map<String, @Nullable Object> object = new LinkedHashMap<>();
            object.put("display_id", displayId);
            Fact.ALL.stream().filter(Fact::isReported).forEach(fact -> object.put(fact.name(), details.get(fact)));
            return object;
        }

        public static Labels fromJson(Map<?, ?> object) {
            return new Labels(
                    Json.field(String.class, object.get("display_id"), "display_id"), JobDetails.fromJson(object));
        }
    }

    /**
     * How much of the job the report covers.
     *
     * @param sampledAt the end; or, while the job runs, the time of its oldest figures
     */
    public record Reporting(
            Instant sampledAt,
            boolean complete,
            Gaps gaps,
            int nodesReported,
            int nodesExpected,
            List<String> missingNodes)
            implements Json.Inline {}

    /**
     * What is made of the figures.
     *
     * @param causeProgram the one that was killed for memory, ran when the job was stopped, or failed; in a job that
     *     completed, its main program if that failed
     * @param failures the weightiest first
     */
    public record Assessment(
            @Nullable ProcessExit causeProgram, List<ProcessExit> failures, Advice advice, List<Imbalance> imbalances)
            implements Json.Inline {}

    public record Parts(
            List<StepUse> steps, List<Node> nodes, @Nullable Timeline timeline) implements Json.Inline {}

    public record Node(
            String node,
            @Nullable String cpuset,
            Lifetime lifetime,
            Instant sampledAt,
            boolean complete,
            Gaps gaps,
            Usage usage,
            List<CommandUse> commands,
            List<StepUse> steps,
            @Nullable List<GpuUse> gpus)
            implements JobRecord {
        public Node {
            usage = usage.on(UsageLevel.JOB);
        }

        private Node withOnlyStep(String step) {
            return new Node(
                    node, cpuset, lifetime, sampledAt, complete, gaps, usage, commands, only(step, steps), gpus);
        }
    }

    public JobReport {
        usage = usage.on(UsageLevel.JOB);
    }

    public String displayId() {
        return shown.displayId();
    }

    public JobDetails labels() {
        return shown.details();
    }

    @Override
    public Gaps gaps() {
        return reporting.gaps();
    }

    public Instant sampledAt() {
        return reporting.sampledAt();
    }

    public int nodesReported() {
        return reporting.nodesReported();
    }

    public int nodesExpected() {
        return reporting.nodesExpected();
    }

    public List<String> missingNodes() {
        return reporting.missingNodes();
    }

    public Advice advice() {
        return assessment.advice();
    }

    public List<Imbalance> imbalances() {
        return assessment.imbalances();
    }

    public List<StepUse> steps() {
        return parts.steps();
    }

    public List<Node> nodes() {
        return parts.nodes();
    }

    public @Nullable Timeline timeline() {
        return parts.timeline();
    }

    /** The same report with one of its steps alone. The job's own figures stay. */
    public JobReport withOnlyStep(String step) {
        Parts narrowed = new Parts(
                only(step, steps()),
                nodes().stream().map(node -> node.withOnlyStep(step)).toList(),
                timeline());
        return new JobReport(
                schema,
                identity,
                shown,
                lifetime,
                reporting,
                wholeNode,
                usage,
                oomVictim,
                commands,
                assessment,
                narrowed);
    }

    private static List<StepUse> only(String step, List<StepUse> steps) {
        return steps.stream().filter(use -> use.step().equals(step)).toList();
    }
}
