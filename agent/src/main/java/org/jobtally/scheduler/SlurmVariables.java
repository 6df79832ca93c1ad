package org.jobtally.scheduler;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jobtally.collect.JobFacts;
import org.jobtally.model.Fact;
import org.jobtally.model.JobId;
import org.jobtally.support.SafeText;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** Slurm's variables, from a job's environment or a hook. A value that is malformed counts as unset. */
final class SlurmVariables {
    static final SlurmVariables NONE = new SlurmVariables(Map.of());

    static final long UNLIMITED_SECONDS = 365 * 86_400L;

    private static final int MAX_LABEL_CHARS = 256;
    private static final int MAX_NODE_LIST_CHARS = 16 << 10;
    private static final int MAX_COUNT = 1 << 24;
    private static final long MAX_UID = 0xffff_fffeL;
    private static final long MAX_MEBIBYTES = 1L << 32;
    private static final String MEM_PER_CPU = "SLURM_MEM_PER_CPU";
    private static final String MEM_PER_NODE = "SLURM_MEM_PER_NODE";
    private static final List<String> MEMORY = List.of(MEM_PER_CPU, MEM_PER_NODE);
    private static final Pattern REPEATED_COUNT = Pattern.compile("(\\d{1,6})(?:\\(x(\\d{1,6})\\))?");
    private static final Pattern HET_GROUP_ID = Pattern.compile("SLURM_JOB_ID_HET_GROUP_(\\d{1,4})");

    /**
     * A job that an array's task submits inherits that task's ids.
     *
     * @param submission the same for all of an array's tasks: who submitted it, where, and under what name
     */
    record ArrayClaim(String array, String task, String submission) {}

    private final Map<String, String> variables;

    SlurmVariables(Map<String, String> variables) {
        this.variables = variables;
    }

    @Nullable
    String jobId() {
        return id("SLURM_JOB_ID");
    }

    @Nullable
    String sluid() {
        return matching("SLURM_JOB_SLUID", JobId.SLUID);
    }

    @Nullable
    Long uid() {
        return number("SLURM_JOB_UID", 0, MAX_UID);
    }

    @Nullable
    String user() {
        return label("SLURM_JOB_USER");
    }

    @Nullable
    String cluster() {
        return matching("SLURM_CLUSTER_NAME", "\\w[\\w.-]{0,63}");
    }

    /** Slurm leaves it out of a first attempt's environment. */
    int attempt() {
        return Objects.requireNonNullElse(count("SLURM_RESTART_COUNT", 0), 0);
    }

    /** Given from Slurm 23.02. A job with no limit has {@link #UNLIMITED_SECONDS}. */
    @Nullable
    Long timeLimitSeconds() {
        Long start = number("SLURM_JOB_START_TIME", 0, Long.MAX_VALUE);
        Long end = number("SLURM_JOB_END_TIME", 0, Long.MAX_VALUE);
        return start == null || end == null || end <= start ? null : Long.valueOf(end - start);
    }

    @Nullable
    Integer waitStatus() {
        Long status = number("SLURM_JOB_EXIT_CODE", 0, 0xffff);
        return status == null ? null : Integer.valueOf(status.intValue());
    }

    @Nullable
    Integer cpusOnNode() {
        Integer cpus = count("SLURM_CPUS_ON_NODE", 1);
        return cpus != null ? cpus : onThisNode("SLURM_JOB_CPUS_PER_NODE");
    }

    /** Null also for {@code --mem=0}, which sets no limit, and where a request is named both ways. */
    @Nullable
    Long requestedBytes(@Nullable Integer cpus) {
        if (bytes(MEM_PER_CPU) == null) {
            return bytes(MEM_PER_NODE);
        }
        return bytes(MEM_PER_NODE) == null ? bytesOfCpus(cpus) : null;
    }

    boolean namesMemory() {
        return bytes(MEM_PER_CPU) != null || bytes(MEM_PER_NODE) != null;
    }

    /**
     * Null unless the job asked per CPU. A job that another job submitted inherits that one's variable beside its own,
     * and then only the limit tells which is which.
     */
    @Nullable
    Long bytesPerCpu(@Nullable Integer cpus, @Nullable Long limitBytes) {
        boolean own = bytes(MEM_PER_NODE) == null || (limitBytes != null && limitBytes.equals(bytesOfCpus(cpus)));
        return own ? bytes(MEM_PER_CPU) : null;
    }

    /** Only the prolog and the controller have it. */
    void describeComment(JobFacts facts) {
        facts.set(Fact.COMMENT, either(label("SLURM_JOB_COMMENT"), facts.get(Fact.COMMENT)));
    }

    /** Sets the details that only a job's own environment has. */
    void describeRequest(JobFacts facts) {
        facts.set(Fact.NAME, label("SLURM_JOB_NAME"));
        describeArray(facts);
        describeHetComponent(facts);
        Integer slots = onThisNode("SLURM_TASKS_PER_NODE");
        // With no count asked for, Slurm offers mpirun a slot for each CPU, and how many it used is not known.
        facts.set(Fact.TASKS, ranksAsked() ? slots : slots != null && slots > 1 ? null : Integer.valueOf(1));
        facts.set(Fact.CPUS_PER_TASK, count("SLURM_CPUS_PER_TASK", 1));
    }

    /** A count that these variables lack stays, unless the job is of another array or of none. */
    void describeArray(JobFacts facts) {
        String task = id("SLURM_ARRAY_TASK_ID");
        String array = task == null ? null : id("SLURM_ARRAY_JOB_ID");
        Integer known = Objects.equals(array, facts.get(Fact.ARRAY_JOB_ID)) ? facts.get(Fact.ARRAY_TASK_COUNT) : null;
        facts.set(Fact.ARRAY_TASK_COUNT, array == null ? null : either(count("SLURM_ARRAY_TASK_COUNT", 1), known));
        facts.set(Fact.ARRAY_JOB_ID, array);
        facts.set(Fact.ARRAY_TASK_ID, array == null ? null : task);
    }

    /** Null if they name no array. */
    @Nullable
    ArrayClaim arrayClaim() {
        String array = id("SLURM_ARRAY_JOB_ID");
        String task = id("SLURM_ARRAY_TASK_ID");
        List<String> origin = Stream.of("SLURM_JOB_UID", "SLURM_SUBMIT_HOST", "SLURM_SUBMIT_DIR", "SLURM_JOB_NAME")
                .map(name -> String.valueOf(label(name)))
                .toList();
        return array == null || task == null ? null : new ArrayClaim(array, task, array + origin);
    }

    /** On this node. Null in a numbered step, whose variables tell only of itself. */
    @Nullable
    Integer askedCpus() {
        Integer ranks = ranksAsked() ? onThisNode("SLURM_TASKS_PER_NODE") : Integer.valueOf(1);
        return ranks == null || variables.containsKey("SLURM_STEP_ID")
                ? null
                : Integer.valueOf((int) Math.min(
                        MAX_COUNT, (long) ranks * Objects.requireNonNullElse(count("SLURM_CPUS_PER_TASK", 1), 1)));
    }

    /** Sets the details that the prolog has too, where they are given. */
    void describeAllocation(JobFacts facts) {
        facts.attempt = attempt();
        facts.set(Fact.SLUID, either(facts.get(Fact.SLUID), sluid()));
        facts.set(Fact.ACCOUNT, either(label("SLURM_JOB_ACCOUNT"), facts.get(Fact.ACCOUNT)));
        facts.set(Fact.PARTITION, either(label("SLURM_JOB_PARTITION"), facts.get(Fact.PARTITION)));
        facts.set(Fact.NODE_COUNT, either(count("SLURM_JOB_NUM_NODES", 1), facts.get(Fact.NODE_COUNT)));
        facts.set(Fact.NODE_LIST, either(matching("SLURM_JOB_NODELIST", "[\\w.,\\[\\]-]+"), facts.get(Fact.NODE_LIST)));
        facts.set(Fact.USES_GPUS, facts.is(Fact.USES_GPUS) || gpus() != null || count("SLURM_GPUS_ON_NODE", 1) != null);
    }

    /** Slurm's own indexes of the job's GPUs on this node, such as {@code 0,2}. */
    @Nullable
    String gpus() {
        return either(label("SLURM_JOB_GPUS"), label("SLURM_STEP_GPUS"));
    }

    /** Whether this is the environment of that job, which for a heterogeneous one may name the leader instead. */
    boolean belongsTo(String jobId) {
        return jobId.equals(jobId()) || hetOffsetOf(jobId) != null;
    }

    /** These variables as they apply to one component of a heterogeneous job. */
    SlurmVariables forComponent(String jobId) {
        Integer offset = hetOffsetOf(jobId);
        if (offset == null) {
            return this;
        }
        String suffix = "_HET_GROUP_" + offset;
        Map<String, String> own = new HashMap<>(variables);
        // The leader may have asked per node, and this component per CPU.
        if (MEMORY.stream().anyMatch(name -> variables.containsKey(name + suffix))) {
            MEMORY.forEach(own::remove);
        }
        variables.forEach((name, value) -> {
            if (name.endsWith(suffix)) {
                own.put(name.substring(0, name.length() - suffix.length()), value);
            }
        });
        return new SlurmVariables(own);
    }

    /** A copy with only the variables that are read after the details are set, since an environment can be large. */
    SlurmVariables resourcesOnly() {
        Map<String, String> kept = new HashMap<>();
        for (String name : MEMORY) {
            kept.put(name, String.valueOf(number(name, 1, MAX_MEBIBYTES)));
        }
        kept.put("SLURM_CPUS_ON_NODE", String.valueOf(cpusOnNode()));
        return new SlurmVariables(kept);
    }

    private boolean ranksAsked() {
        return variables.containsKey("SLURM_NTASKS") || variables.containsKey("SLURM_NTASKS_PER_NODE");
    }

    private void describeHetComponent(JobFacts facts) {
        String leader = id("SLURM_JOB_ID_HET_GROUP_0");
        Integer offset = hetOffsetOf(facts.jobId);
        if (leader != null && offset != null) {
            facts.set(Fact.HET_JOB_ID, leader);
            facts.set(Fact.HET_JOB_OFFSET, offset);
        }
    }

    private @Nullable Integer hetOffsetOf(String jobId) {
        for (Map.Entry<String, String> variable : variables.entrySet()) {
            Matcher group = HET_GROUP_ID.matcher(variable.getKey());
            if (variable.getValue().equals(jobId) && group.matches()) {
                return Integer.valueOf(group.group(1));
            }
        }
        return null;
    }

    /** This node's entry in a list such as {@code 2(x3),1}. */
    private @Nullable Integer onThisNode(String name) {
        int index = Objects.requireNonNullElse(count("SLURM_NODEID", 0), 0);
        for (String entry : variables.getOrDefault(name, "").split(",", -1)) {
            Matcher repeated = REPEATED_COUNT.matcher(entry);
            if (!repeated.matches()) {
                return null;
            }
            index -= repeated.group(2) == null ? 1 : Integer.parseInt(repeated.group(2));
            if (index < 0) {
                int count = Integer.parseInt(repeated.group(1));
                return count > 0 ? Integer.valueOf(count) : null;
            }
        }
        return null;
    }

    private @Nullable String label(String name) {
        String value = variables.get(name);
        return value == null || value.isEmpty() ? null : SafeText.truncate(value, MAX_LABEL_CHARS);
    }

    private @Nullable String id(String name) {
        return matching(name, "\\d{1,10}");
    }

    private @Nullable String matching(String name, String regex) {
        String value = variables.get(name);
        return value != null && value.length() <= MAX_NODE_LIST_CHARS && value.matches(regex) ? value : null;
    }

    private @Nullable Long bytesOfCpus(@Nullable Integer cpus) {
        Long perCpu = bytes(MEM_PER_CPU);
        return perCpu != null && cpus != null && perCpu <= Long.MAX_VALUE / Math.max(cpus, 1)
                ? Long.valueOf(perCpu * cpus)
                : null;
    }

    private @Nullable Long bytes(String name) {
        Long mebibytes = number(name, 1, MAX_MEBIBYTES);
        return mebibytes == null ? null : Long.valueOf(mebibytes * Sizes.MIB);
    }

    private @Nullable Integer count(String name, int least) {
        Long count = number(name, least, MAX_COUNT);
        return count == null ? null : Integer.valueOf(count.intValue());
    }

    private @Nullable Long number(String name, long least, long most) {
        String digits = matching(name, "\\d{1,18}");
        long value = digits == null ? -1 : Long.parseLong(digits);
        return value < least || value > most ? null : Long.valueOf(value);
    }

    private static <T> @Nullable T either(@Nullable T first, @Nullable T second) {
        return first != null ? first : second;
    }
}
