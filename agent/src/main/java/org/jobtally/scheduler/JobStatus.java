package org.jobtally.scheduler;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobtally.model.Outcome;
import org.jobtally.support.SlurmTime;
import org.jspecify.annotations.Nullable;

/**
 * What {@code scontrol show job} says of a job.
 *
 * @param variables its details, under the names that they have in a job's environment
 */
record JobStatus(
        String state, String reason, int restarts, @Nullable Integer waitStatus, Map<String, String> variables) {
    /** A job that ended so long ago that the controller has dropped it. */
    static final JobStatus PURGED = new JobStatus("PURGED", "", 0, null, Map.of());

    private static final Set<String> RUNNING =
            Set.of("RUNNING", "SUSPENDED", "STOPPED", "RESIZING", "SIGNALING", "CONFIGURING");
    private static final Pattern FIELD = Pattern.compile("(?<!\\S)([\\w/]+)=((?<=JobName=).*|\\S*)");
    private static final Pattern OWNER = Pattern.compile("\n   UserId=\\S*");
    /** From here on, nearly all is the owner's text. */
    private static final String OWNERS_TEXT = "\n   Command=";

    private static final Pattern COMMENT = Pattern.compile("\n   Comment=(.*)");
    private static final Set<String> OF_FIRST_LINE = Set.of("ArrayJobId", "ArrayTaskId", "HetJobId", "HetJobOffset");
    private static final String EXCLUSIVE = "SLURM_JOB_EXCLUSIVE";
    private static final Pattern EXIT_CODE = Pattern.compile("(\\d{1,3}):(\\d{1,3})");
    private static final Pattern SIZE = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?)([MGT])");
    private static final Map<String, String> VARIABLES = Map.of(
            "JobId", "SLURM_JOB_ID",
            "JobName", "SLURM_JOB_NAME",
            "ArrayJobId", "SLURM_ARRAY_JOB_ID",
            "ArrayTaskId", "SLURM_ARRAY_TASK_ID",
            "HetJobId", "SLURM_JOB_ID_HET_GROUP_0",
            "Account", "SLURM_JOB_ACCOUNT",
            "Partition", "SLURM_JOB_PARTITION",
            "NodeList", "SLURM_JOB_NODELIST",
            "NumNodes", "SLURM_JOB_NUM_NODES",
            "CPUs/Task", "SLURM_CPUS_PER_TASK");

    /**
     * Null if the job is not there, or its owner's text imitates a job: Slurm prints that text as it is, line breaks
     * too. The id of an array or a heterogeneous job lists all its jobs, and there one job can imitate another of the
     * same owner.
     */
    static @Nullable JobStatus parse(String jobId, String output) {
        Map<String, String> first = fields(output.lines().findFirst().orElse(""));
        boolean isList = jobId.equals(first.get("ArrayJobId")) || jobId.equals(first.get("HetJobId"));
        List<String> jobs = Stream.of(isList ? output.split("\n\n(?=JobId=)", -1) : new String[] {output})
                .filter(job -> job.startsWith("JobId=" + jobId + " "))
                .toList();
        if (jobs.size() != 1
                || OWNER.matcher(output)
                                .results()
                                .map(MatchResult::group)
                                .distinct()
                                .count()
                        != 1) {
            return null;
        }
        String job = jobs.get(0);
        List<MatchResult> owners = OWNER.matcher(job).results().toList();
        int end = job.lastIndexOf(OWNERS_TEXT);
        if (owners.size() != 1 || end < owners.get(0).start()) {
            return null;
        }
        Map<String, String> fields = fields(job.substring(owners.get(0).start(), end));
        fields.keySet().removeAll(OF_FIRST_LINE);
        fields.putAll(fields(job.substring(0, job.indexOf('\n'))));
        COMMENT.matcher(job.substring(end)).results().forEach(line -> fields.put("Comment", line.group(1)));
        return fields.containsKey("JobState") ? of(jobId, fields) : null;
    }

    /** One that stands twice is left out. */
    private static Map<String, String> fields(String text) {
        Map<String, String> fields = new HashMap<>();
        FIELD.matcher(text).results().forEach(field -> fields.merge(field.group(1), field.group(2), (a, b) -> ""));
        fields.values().removeIf(value -> value.isEmpty() || value.equals("(null)"));
        return fields;
    }

    boolean isOf(String jobId) {
        return jobId.equals(variables.get("SLURM_JOB_ID"));
    }

    boolean isExclusive() {
        return "NODE".equals(variables.get(EXCLUSIVE));
    }

    boolean isRunning(int attempt) {
        return RUNNING.contains(state) && restarts <= attempt;
    }

    boolean isCompleting() {
        return state.equals("COMPLETING");
    }

    boolean isFinal() {
        return !RUNNING.contains(state) && !isCompleting();
    }

    /** Null unless it was Slurm that ended that attempt. */
    @Nullable
    Outcome imposedOutcome(int attempt) {
        return switch (restarts > attempt ? "REQUEUED" : state) {
            case "TIMEOUT", "DEADLINE" -> Outcome.TIMEOUT;
            case "COMPLETING" -> reason.equals("TimeLimit") ? Outcome.TIMEOUT : null;
            case "CANCELLED" -> Outcome.CANCELLED;
            case "OUT_OF_MEMORY" -> Outcome.OUT_OF_MEMORY;
            case "REQUEUED", "PENDING", "PREEMPTED", "NODE_FAIL" -> Outcome.KILLED;
            default -> null;
        };
    }

    private static JobStatus of(String jobId, Map<String, String> fields) {
        Map<String, String> variables = new HashMap<>();
        fields.forEach((name, value) -> {
            if (VARIABLES.containsKey(name)) {
                variables.put(VARIABLES.get(name), value);
            }
        });
        String state = fields.getOrDefault("JobState", "");
        String count = fields.getOrDefault("Restarts", "");
        int restarts = count.matches("\\d{1,6}") ? Integer.parseInt(count) : 0;
        variables.put("SLURM_RESTART_COUNT", Integer.toString(state.equals("PENDING") ? restarts - 1 : restarts));
        variables.put("SLURM_JOB_COMMENT", fields.getOrDefault("Comment", "").strip());
        variables.put("SLURM_JOB_UID", fields.getOrDefault("UserId", "").replaceAll(".*\\(|\\)", ""));
        variables.put("SLURM_MEM_PER_NODE", mebibytes(fields.getOrDefault("MinMemoryNode", "")));
        variables.put("SLURM_MEM_PER_CPU", mebibytes(fields.getOrDefault("MinMemoryCPU", "")));
        variables.put("SLURM_JOB_ID_HET_GROUP_" + fields.getOrDefault("HetJobOffset", "none"), jobId);
        if (fields.getOrDefault("AllocTRES", fields.getOrDefault("TRES", "")).contains("gres/gpu")) {
            variables.put("SLURM_JOB_GPUS", "some");
        }
        // Before 26.05, one field tells of both.
        variables.put(
                EXCLUSIVE, fields.getOrDefault("Exclusive", "NO".equals(fields.get("OverSubscribe")) ? "NODE" : "NO"));
        // The totals are this node's only if it is the only one.
        boolean oneNode = "1".equals(fields.get("NumNodes"));
        variables.put("SLURM_CPUS_ON_NODE", oneNode ? fields.getOrDefault("NumCPUs", "") : "");
        variables.put("SLURM_TASKS_PER_NODE", oneNode ? fields.getOrDefault("NumTasks", "") : "");
        variables.put("SLURM_NTASKS", fields.getOrDefault("NumTasks", ""));
        String limit = fields.getOrDefault("TimeLimit", "");
        if (limit.matches("UNLIMITED|(\\d{1,5}-)?\\d\\d:\\d\\d:\\d\\d")) {
            long seconds = Objects.requireNonNullElse(SlurmTime.parse(limit), SlurmVariables.UNLIMITED_SECONDS);
            variables.put("SLURM_JOB_START_TIME", "0");
            variables.put("SLURM_JOB_END_TIME", Long.toString(seconds));
        }
        Matcher exit = EXIT_CODE.matcher(fields.getOrDefault("ExitCode", ""));
        Integer waitStatus = exit.matches()
                ? Integer.valueOf(Integer.parseInt(exit.group(1)) << 8 | Integer.parseInt(exit.group(2)))
                : null;
        return new JobStatus(state, fields.getOrDefault("Reason", ""), restarts, waitStatus, variables);
    }

    private static String mebibytes(String text) {
        Matcher size = SIZE.matcher(text);
        return size.matches()
                ? Long.toString(
                        Math.round(Double.parseDouble(size.group(1)) * (1 << (10 * "MGT".indexOf(size.group(2))))))
                : "";
    }
}
