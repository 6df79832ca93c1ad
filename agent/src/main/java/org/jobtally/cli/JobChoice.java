package org.jobtally.cli;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.merge.FoundJobs;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which job an id means, where it has had several. */
final class JobChoice {
    @Option(
            names = "--attempt",
            paramLabel = "N",
            order = 51,
            description = "An earlier run of a requeued job, counted from 0. By default, the newest.")
    private @Nullable Integer attempt;

    @Option(names = "--cluster", paramLabel = "NAME", order = 52, description = "Only this cluster's jobs.")
    private @Nullable String cluster;

    static JobId parse(String typed) {
        try {
            return JobId.parse(typed);
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage(String.valueOf(e.getMessage()));
        }
    }

    /**
     * The job that this command runs in. An array's last task has the array's own id, so it goes by its index. In any
     * other job, the array's variables may be inherited from the task that submitted it.
     */
    static JobId enclosing(Map<String, String> environment) {
        String array = environment.get("SLURM_ARRAY_JOB_ID");
        String task = environment.get("SLURM_ARRAY_TASK_ID");
        if (array != null && task != null && array.equals(environment.getOrDefault("SLURM_JOB_ID", array))) {
            return parse(array + "_" + task);
        }
        return Stream.of("SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID", "FLUX_JOB_ID", "JOB_ID")
                .map(name -> environment.getOrDefault(name, ""))
                .filter(id -> !id.isBlank())
                .findFirst()
                .map(JobChoice::parse)
                .orElseThrow(
                        () -> CommandFailure.usage("name a job, such as 4211; only inside a job is there a default"));
    }

    FoundJobs find(JobId id, int searches, JobSource source, Viewer viewer) {
        FoundJobs found = new FoundJobs(
                id,
                record -> (attempt == null || attempt == record.attempt())
                        && (cluster == null || cluster.equals(record.cluster())),
                searches);
        try {
            source.find(id, viewer, found);
        } catch (IOException e) {
            throw CommandFailure.failed("cannot look for job " + id + ": " + e.getMessage());
        }
        return found;
    }

    /** The line for a search that found no job. */
    String notFound(JobId id, FoundJobs found, JobSource source, Viewer viewer) {
        return "no job " + id + (attempt == null ? "" : " with attempt " + attempt)
                + (cluster == null ? "" : " on cluster " + cluster) + (viewer.seesAll() ? "" : " of yours")
                + "; looked in " + source.location()
                + (found.problems().isEmpty() ? "" : "; " + found.problems().get(0));
    }

    /**
     * The name under which the id's step is listed: its own, or that of the sum of a job's later steps. Null if the id
     * names no step. Refuses a step that no record can hold.
     */
    static @Nullable String listedStep(JobId id, FoundJobs found) {
        List<NodeRecord> records = found.attempts().stream()
                .flatMap(attempt -> attempt.records().stream())
                .toList();
        String step = records.isEmpty() ? null : id.stepOf(records.get(0).jobId());
        List<String> listed = records.stream()
                .flatMap(record -> record.steps().stream())
                .map(StepUse::step)
                .toList();
        if (step == null || listed.contains(step)) {
            return step;
        }
        if (Character.isDigit(step.charAt(0)) && listed.contains(CommandUse.OTHER)) {
            return CommandUse.OTHER;
        }
        boolean whole = found.reports().stream().allMatch(job -> job.complete() && job.state() == State.ENDED);
        throw CommandFailure.failed("job " + records.get(0).jobId() + " has no step " + step
                + (whole ? "" : " on record, but is still running or incomplete"));
    }
}
