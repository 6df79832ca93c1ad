package org.jobtally.model;

import java.util.ArrayList;
import java.util.List;

/**
 * The table of what a scheduler or a job's environment says of a job. Checkpoints, stored records, the report and
 * ClickHouse all follow it. Any text may be the owner's claim. A flag is false until it is known to be true.
 *
 * @param isReported whether the JSON report has it beside the job's id
 */
public record Fact<T>(String name, Class<T> type, boolean isReported) {
    private static final List<Fact<?>> TABLE = new ArrayList<>();

    /** {@code slurm}, another layout's name, or {@link JobDetails#RUN}. */
    public static final Fact<String> SCHEDULER = reported("scheduler", String.class);

    public static final Fact<String> NAME = reported("name", String.class);
    public static final Fact<String> ACCOUNT = reported("account", String.class);
    public static final Fact<String> PARTITION = reported("partition", String.class);
    public static final Fact<String> ARRAY_JOB_ID = reported("array_job_id", String.class);
    public static final Fact<String> ARRAY_TASK_ID = reported("array_task_id", String.class);
    public static final Fact<String> HET_JOB_ID = reported("het_job_id", String.class);
    public static final Fact<Integer> HET_JOB_OFFSET = reported("het_job_offset", Integer.class);
    /** Slurm's id of one attempt, from 26.05. */
    public static final Fact<String> SLUID = reported("sluid", String.class);
    /** Null also for a job with no limit. */
    public static final Fact<Long> TIME_LIMIT_SECONDS = reported("time_limit_seconds", Long.class);

    public static final Fact<String> NODE_LIST = stored("node_list", String.class);
    public static final Fact<Integer> NODE_COUNT = stored("node_count", Integer.class);
    /** The ranks that were asked for on this node. */
    public static final Fact<Integer> TASKS = stored("tasks", Integer.class);

    public static final Fact<Integer> CPUS_PER_TASK = stored("cpus_per_task", Integer.class);
    /** An srun in the job named a memory option, or could not be read. */
    public static final Fact<Boolean> SRUN_ASKS_MEMORY = stored("srun_asks_memory", Boolean.class);
    /** Known only where memory was asked for per CPU. */
    public static final Fact<Long> MEM_PER_CPU_BYTES = stored("mem_per_cpu_bytes", Long.class);

    /** How much of its request the site lets a job use, where that is not all of it. */
    public static final Fact<Integer> ALLOWED_RAM_PERCENT = stored("allowed_ram_percent", Integer.class);

    public static final Fact<Boolean> USES_GPUS = stored("uses_gpus", Boolean.class);
    /** The scheduler gave the job every core and at least 90% of the memory. */
    public static final Fact<Boolean> WHOLE_NODE = stored("whole_node", Boolean.class);
    /** How many tasks the job's array has. */
    public static final Fact<Integer> ARRAY_TASK_COUNT = stored("array_task_count", Integer.class);
    /** Snakemake names a job's rule here. */
    public static final Fact<String> COMMENT = stored("comment", String.class);
    /** The job's GPUs on this node, such as {@code 0,2}, as the scheduler told root or as {@code run} was asked. */
    public static final Fact<String> GPU_INDEXES = stored("gpu_indexes", String.class);

    public static final List<Fact<?>> ALL = List.copyOf(TABLE);

    private static <T> Fact<T> reported(String name, Class<T> type) {
        return added(new Fact<>(name, type, true));
    }

    private static <T> Fact<T> stored(String name, Class<T> type) {
        return added(new Fact<>(name, type, false));
    }

    private static <T> Fact<T> added(Fact<T> fact) {
        TABLE.add(fact);
        return fact;
    }
}
