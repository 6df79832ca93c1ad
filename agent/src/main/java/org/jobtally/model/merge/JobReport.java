package org.jobtally.model.merge;

import java.time.Instant;
import java.util.List;
import org.jobtally.model.Activity;
import org.jobtally.model.CommandUse;
import org.jobtally.model.CpuUse;
import org.jobtally.model.OomVictim;
import org.jobtally.model.Outcome;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.Timeline;
import org.jobtally.model.advice.Advice;
import org.jobtally.support.Json;
import org.jobtally.support.RecordShape;
import org.jspecify.annotations.Nullable;

/**
 * One attempt of one job over all its nodes: the JSON report. A sum is null if any of its parts is unknown.
 *
 * @param displayId the id as the scheduler shows it, such as {@code 100_3}
 * @param sampledAt the end; or, while the job runs, the time of its oldest figures
 * @param imbalances sentences on nodes that did much less than others
 */
public record JobReport(
        int schema,
        String cluster,
        String jobId,
        int attempt,
        @Nullable Long uid,
        @Nullable String user,
        String displayId,
        Labels labels,
        State state,
        @Nullable Outcome outcome,
        @Nullable Integer exitCode,
        Instant start,
        @Nullable Instant end,
        double elapsedSeconds,
        Instant sampledAt,
        boolean complete,
        List<String> incompleteReasons,
        long lostRecords,
        long ambiguousRecords,
        int nodesReported,
        int nodesExpected,
        List<String> missingNodes,
        boolean wholeNode,
        @Nullable Long processes,
        CpuUse cpu,
        JobMemory memory,
        Activity activity,
        @Nullable Long oomKills,
        @Nullable OomVictim oomVictim,
        List<CommandUse> commands,
        Advice advice,
        List<String> imbalances,
        List<StepUse> steps,
        List<Node> nodes,
        @Nullable Timeline timeline) {

    public static final int SCHEMA = 1;

    /** What the scheduler or the job's environment says. */
    public record Labels(
            String scheduler,
            @Nullable String name,
            @Nullable String account,
            @Nullable String partition,
            @Nullable String arrayJobId,
            @Nullable String arrayTaskId,
            @Nullable String hetJobId,
            @Nullable Integer hetJobOffset)
            implements Json.Inline {}

    public record Node(
            String node,
            @Nullable String cpuset,
            State state,
            @Nullable Outcome outcome,
            Instant start,
            @Nullable Instant end,
            double elapsedSeconds,
            Instant sampledAt,
            boolean complete,
            List<String> incompleteReasons,
            long lostRecords,
            @Nullable Long processes,
            CpuUse cpu,
            JobMemory memory,
            Activity activity,
            @Nullable Long oomKills,
            List<CommandUse> commands,
            List<StepUse> steps) {}

    /** The same report with one of its steps alone. The job's own figures stay. */
    public JobReport withOnlyStep(String step) {
        List<Node> narrowed = nodes.stream()
                .map(node -> RecordShape.with(Node.class, node, "steps", only(step, node.steps())))
                .toList();
        JobReport report = RecordShape.with(JobReport.class, this, "steps", only(step, steps));
        return RecordShape.with(JobReport.class, report, "nodes", narrowed);
    }

    private static List<StepUse> only(String step, List<StepUse> steps) {
        return steps.stream().filter(use -> use.step().equals(step)).toList();
    }
}
