package org.jobtally.model;

import static org.jobtally.model.MergeRule.DERIVED;
import static org.jobtally.model.MergeRule.LARGEST;
import static org.jobtally.model.MergeRule.LONGEST_NODE;
import static org.jobtally.model.MergeRule.SMALLEST;
import static org.jobtally.model.MergeRule.SUM;
import static org.jobtally.model.MergeRule.SUM_OF_INCREMENTS;
import static org.jobtally.model.MergeRule.SUM_OF_PEAKS;
import static org.jobtally.model.Unit.BYTES;
import static org.jobtally.model.Unit.BYTE_SECONDS;
import static org.jobtally.model.Unit.COUNT;
import static org.jobtally.model.Unit.CPUS;
import static org.jobtally.model.Unit.FLAG;
import static org.jobtally.model.Unit.GPUS;
import static org.jobtally.model.Unit.JOULES;
import static org.jobtally.model.Unit.MEAN_CPUS;
import static org.jobtally.model.Unit.SECONDS;
import static org.jobtally.model.Unit.SOURCE;
import static org.jobtally.model.UsageLevel.COMMAND;
import static org.jobtally.model.UsageLevel.JOB;
import static org.jobtally.model.UsageLevel.NODE;
import static org.jobtally.model.UsageLevel.STEP;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The table of figures. Stored records, merging, JSON, CSV, ClickHouse columns, metrics, hook variables and the manual
 * all follow it. Add a figure at the end, since CSV columns come in this order.
 */
public final class Figure<T> {
    private static final List<Figure<?>> TABLE = new ArrayList<>();

    public static final Figure<Long> PROCESSES = figure("processes", COUNT, SUM, NODE, STEP, COMMAND)
            .means("Processes that exited or still run.")
            .requiredOn(COMMAND);
    public static final Figure<Long> RUNNING = figure("running", COUNT, SUM, COMMAND)
            .means("Processes that still run.")
            .requiredOn(COMMAND);
    public static final Figure<Long> FAILED = figure("failed", COUNT, SUM, COMMAND)
            .means("Processes that failed.")
            .requiredOn(COMMAND);
    public static final Figure<Boolean> LAUNCHER = figure("launcher", FLAG, SMALLEST, COMMAND)
            .means("A shell or launcher, charged with waste only while nothing else runs.")
            .requiredOn(COMMAND);
    public static final Figure<Integer> CPUS_ALLOCATED = figure("cpu.allocated", CPUS, SUM_OF_PEAKS, NODE)
            .means("The job's logical CPUs on this node.")
            .metric("jobtally_job_cpus_allocated");
    public static final Figure<Integer> THREADS_PER_CORE =
            figure("cpu.threads_per_core", CPUS, LARGEST, NODE).means("How many of the job's CPUs share one core.");
    public static final Figure<Double> CPU_SECONDS = figure("cpu.seconds", SECONDS, SUM, NODE, STEP, COMMAND)
            .means("CPU time of the job's processes, running and exited.")
            .requiredOn(COMMAND)
            .metric("jobtally_job_cpu_seconds_total");
    public static final Figure<Double> UNATTRIBUTED_SECONDS = figure("cpu.unattributed_seconds", SECONDS, SUM, NODE)
            .means("What the cgroup counted beyond the processes and the scheduler's helpers.");
    public static final Figure<Double> BUSIEST_CPUS = figure("cpu.busiest_cpus", MEAN_CPUS, SUM_OF_PEAKS, NODE)
            .means("CPUs kept busy in the busiest sustained stretch.");
    public static final Figure<Double> ACTIVE_SECONDS = figure("active_seconds", SECONDS, LONGEST_NODE, COMMAND)
            .means("The time in which any of its processes ran.")
            .requiredOn(COMMAND);
    public static final Figure<Long> REQUESTED_BYTES = figure("memory.requested_bytes", BYTES, SUM_OF_PEAKS, NODE, STEP)
            .means("The job's memory request on this node.")
            .metric("jobtally_job_memory_requested_bytes");
    public static final Figure<Long> PEAK_BYTES = figure("memory.peak_bytes", BYTES, SUM_OF_PEAKS, NODE, STEP)
            .means("The most memory that the job has needed, without cache that could be dropped.")
            .metric("jobtally_job_memory_peak_bytes");
    public static final Figure<Long> PEAK_AT_LEAST_BYTES = figure(
                    "memory.peak_at_least_bytes", BYTES, SUM_OF_PEAKS, NODE)
            .means("What it is known to have held at one time. This errs low, and the peak errs high.");
    public static final Figure<Long> MAX_NODE_PEAK_BYTES = figure("memory.max_node_peak_bytes", BYTES, LARGEST, JOB)
            .means("The peak of the fullest node.")
            .mergedFrom(PEAK_BYTES);
    public static final Figure<PeakSource> PEAK_SOURCE = figure("memory.peak_source", SOURCE, LARGEST, NODE)
            .means("Where the peak comes from, best first: `cgroup`, `processes` or `samples`.");
    public static final Figure<Boolean> PEAK_FINAL = figure("memory.peak_final", FLAG, SMALLEST, NODE)
            .means("Whether the cgroup was read after the last process.")
            .requiredOn(NODE);
    public static final Figure<Long> CGROUP_PEAK_BYTES = figure(
                    "memory.cgroup_peak_bytes", BYTES, SUM_OF_PEAKS, NODE, STEP)
            .means("The kernel's own peak, cache included.");
    public static final Figure<Long> CACHE_BYTES =
            figure("memory.cache_bytes", BYTES, SUM_OF_PEAKS, NODE).means("The most page cache seen.");
    public static final Figure<Long> SHARED_BYTES = figure("memory.shared_bytes", BYTES, SUM_OF_PEAKS, NODE)
            .means("The most seen in shared memory and tmpfs files.");
    public static final Figure<Long> PEAK_RSS_BYTES = figure("memory.peak_rss_bytes", BYTES, LARGEST, STEP, COMMAND)
            .means("The peak of the largest single process.")
            .requiredOn(COMMAND);
    public static final Figure<Long> MEAN_PEAK_RSS_BYTES = figure("memory.mean_peak_rss_bytes", BYTES, DERIVED, COMMAND)
            .means("The mean of its processes' peaks.")
            .requiredOn(COMMAND);
    public static final Figure<Long> WASTED_BYTES = figure("memory.wasted_bytes", BYTES, DERIVED, COMMAND)
            .means("Requested memory left unused, on average, while the command ran.");
    public static final Figure<Double> WASTED_BYTE_SECONDS = figure(
                    "memory.wasted_byte_seconds", BYTE_SECONDS, SUM, NODE, COMMAND)
            .means("Requested memory left unused so far. It falls when the peak rises.")
            .metric("jobtally_job_memory_wasted_byte_seconds");
    public static final Figure<Double> IDLE_BYTE_SECONDS = figure("memory.idle_byte_seconds", BYTE_SECONDS, SUM, NODE)
            .means("The part of the waste in which no command ran.");
    public static final Figure<Long> READ_BYTES =
            figure("read_bytes", BYTES, SUM, NODE, COMMAND).means("Read from storage.");
    public static final Figure<Long> WRITE_BYTES =
            figure("write_bytes", BYTES, SUM, NODE, COMMAND).means("Written to storage.");
    public static final Figure<Long> MAJOR_FAULTS =
            figure("major_faults", COUNT, SUM, NODE, COMMAND).means("Page faults that read from storage.");
    public static final Figure<Long> MINOR_FAULTS =
            figure("minor_faults", COUNT, SUM, NODE, COMMAND).means("Other page faults.");
    public static final Figure<Long> CONTEXT_SWITCHES =
            figure("context_switches", COUNT, SUM, NODE, COMMAND).means("Voluntary and forced switches.");
    public static final Figure<Long> OOM_KILLS =
            figure("oom_kills", COUNT, SUM, NODE, STEP).means("Processes that the kernel killed for memory.");
    public static final Figure<Long> TASK_PEAK_BYTES = figure("memory.task_peak_bytes", BYTES, LARGEST, STEP)
            .means("The most that one of its tasks can have held: the sum of the peaks of that task's processes.");
    public static final Figure<Long> SWAP_PEAK_BYTES = figure("memory.swap_peak_bytes", BYTES, SUM_OF_PEAKS, NODE)
            .means("The most seen in swap at one time, which the peak includes.")
            .metric("jobtally_job_memory_swap_peak_bytes");
    public static final Figure<Integer> GPUS_ALLOCATED =
            figure("gpu.allocated", GPUS, SUM_OF_PEAKS, NODE).means("The job's GPUs, or slices of them.");
    public static final Figure<Integer> GPUS_USED =
            figure("gpu.used", GPUS, SUM_OF_PEAKS, NODE).means("Those on which it ever computed or held memory.");
    public static final Figure<Double> GPU_BUSY_SECONDS = figure("gpu.busy_seconds", SECONDS, SUM, NODE, COMMAND)
            .means("Time in which a kernel ran, summed over GPUs. Sampled.");
    public static final Figure<Double> GPU_IDLE_SECONDS = figure("gpu.idle_seconds", SECONDS, SUM, NODE, COMMAND)
            .means("The rest of the sampled time. It goes to the commands that held a GPU, or else to those that ran.");
    public static final Figure<Long> GPU_PEAK_MEMORY_BYTES =
            figure("gpu.peak_memory_bytes", BYTES, LARGEST, NODE, COMMAND).means("The most held on one GPU. Sampled.");
    public static final Figure<Double> GPU_ENERGY_JOULES =
            figure("gpu.energy_joules", JOULES, SUM, NODE).means("What its GPUs drew, busy or idle.");
    public static final Figure<Double> CPU_ENERGY_JOULES = figure("cpu.energy_joules", JOULES, SUM_OF_INCREMENTS, NODE)
            .means("An estimate, once the job has ended: the CPU packages' energy, shared out by CPU time.");
    public static final Figure<Long> REUSED_FILE_BYTES = figure("memory.reused_file_bytes", BYTES, SUM_OF_PEAKS, NODE)
            .means("File data that the job read more than once, which advice leaves room for beside the peak.");
    public static final Figure<Long> LIMIT_BYTES = figure("memory.limit_bytes", BYTES, SUM_OF_PEAKS, NODE)
            .means("The limit that the kernel held it to: its cgroup's, or one above.");
    public static final Figure<Long> REFAULT_BYTES = figure("memory.refault_bytes", BYTES, SUM_OF_INCREMENTS, NODE)
            .means("File data that its limit pushed out of the cache, and that it read from storage again.");
    public static final Figure<Boolean> STARVED = figure("memory.starved", FLAG, LARGEST, NODE, STEP)
            .means("Whether it read so much again that its limit slowed it.");
    public static final Figure<Long> LAZY_FREE_BYTES = figure("memory.lazy_free_bytes", BYTES, SUM_OF_PEAKS, NODE, STEP)
            .means("The most given back with `MADV_FREE`, which RSS still counts and the peak does not.");
    public static final Figure<Double> CPU_WAIT_SECONDS = figure("cpu.wait_seconds", SECONDS, SUM, NODE)
            .means("Time in which threads of its exited processes were ready to run, and had no CPU.");
    public static final Figure<Double> WANTED_CPUS = figure("cpu.wanted_cpus", MEAN_CPUS, SUM_OF_PEAKS, NODE)
            .means("Threads that ran or waited for a CPU, in the sustained stretch with the most.");
    public static final Figure<Double> SUSPENDED_SECONDS = figure("suspended_seconds", SECONDS, LONGEST_NODE, NODE)
            .means("The part of the elapsed time for which the scheduler had it suspended.");

    /** In the table's order. */
    public static final List<Figure<?>> ALL = List.copyOf(TABLE);

    /** This figure's bit in a {@link Usage}, which has room for 64. */
    final long bit = 1L << TABLE.size();
    /** The JSON object that holds it, such as {@code memory}; empty for none. */
    final String group;
    /** Its name within that object. */
    final String field;

    Figure<T> source = this;

    private final String path;
    private final String columnName;
    private final String flatName;
    private final Unit<T> unit;
    private final MergeRule rule;
    private final Set<UsageLevel> levels;
    private String meaning = "";
    private @Nullable UsageLevel requiredOn;
    private String metric = "";

    private Figure(String path, Unit<T> unit, MergeRule rule, Set<UsageLevel> levels) {
        this.path = path;
        this.group = path.substring(0, Math.max(0, path.indexOf('.')));
        this.field = path.substring(path.indexOf('.') + 1);
        this.columnName = path.replace('.', '_');
        this.flatName = group.equals("memory") ? field : columnName;
        this.unit = unit;
        this.rule = rule;
        this.levels = levels;
    }

    /** What a node has, its job has too. */
    private static <T> Figure<T> figure(
            String path, Unit<T> unit, MergeRule rule, UsageLevel first, UsageLevel... more) {
        if (TABLE.size() == Long.SIZE) {
            throw new IllegalStateException("a Usage has no room for " + path);
        }
        Set<UsageLevel> levels = EnumSet.of(first, more);
        if (levels.contains(NODE)) {
            levels.add(JOB);
        }
        Figure<T> figure = new Figure<>(path, unit, rule, levels);
        TABLE.add(figure);
        return figure;
    }

    private Figure<T> means(String sentence) {
        meaning = sentence;
        return this;
    }

    /** Never for a new figure, which the records of earlier releases lack. */
    private Figure<T> requiredOn(UsageLevel level) {
        requiredOn = level;
        return this;
    }

    /** Gives each job a series of it, which is a counter if the name ends in {@code _total}. */
    private Figure<T> metric(String name) {
        metric = name;
        return this;
    }

    /** Its rule is applied to another figure of the nodes. */
    private Figure<T> mergedFrom(Figure<T> other) {
        source = other;
        return this;
    }

    /** As in a job's JSON: {@code memory.peak_bytes}. */
    public String path() {
        return path;
    }

    /** As in ClickHouse: {@code memory_peak_bytes}. */
    public String columnName() {
        return columnName;
    }

    /** As in CSV, hook variables and wherever a command has it: {@code peak_bytes}, but {@code cpu_seconds}. */
    public String flatName() {
        return flatName;
    }

    /** Empty for none. */
    public String metricName() {
        return metric;
    }

    public String meaning() {
        return meaning;
    }

    public Unit<T> unit() {
        return unit;
    }

    public MergeRule rule() {
        return rule;
    }

    public boolean isOn(UsageLevel level) {
        return levels.contains(level);
    }

    public boolean isRequiredOn(UsageLevel level) {
        return level == requiredOn;
    }

    /** Whether it belongs to hardware that a job may lack, such as {@code gpu}. */
    boolean isOfOptionalGroup() {
        return !group.isEmpty() && !group.equals("cpu") && !group.equals("memory");
    }

    @Override
    public String toString() {
        return path;
    }
}
