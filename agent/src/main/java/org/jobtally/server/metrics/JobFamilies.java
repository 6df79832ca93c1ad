package org.jobtally.server.metrics;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.GpuUse;
import org.jobtally.model.MergeRule;
import org.jobtally.server.metrics.Lines.Line;
import org.jobtally.store.Viewer;
import org.jspecify.annotations.Nullable;

/** The table's series under their names. */
final class JobFamilies {
    /** The figures of which each job has a series. */
    static final Map<Figure<?>, Family> FIGURES = new LinkedHashMap<>();

    static {
        for (Figure<?> figure : Figure.ALL) {
            if (!figure.metricName().isEmpty()) {
                FIGURES.put(figure, new Family(figure.metricName(), figure.meaning()));
            }
        }
    }

    private static final String OVERFLOW = Lines.labels("jobid", CommandUse.OTHER);

    /** The series that are not figures of a job. */
    @SuppressWarnings("ImmutableEnumChecker") // Nothing writes to a family's header.
    private enum Kind {
        JOB_INFO("The job's owner and place."),
        JOB_RUNNING("1 while the job runs and 0 once it has ended."),
        JOB_START_TIME_SECONDS("When the job started on this node, in Unix time."),
        JOB_MEMORY_RSS_BYTES("Resident memory now, summed over the job's processes."),
        JOB_MEMORY_VM_BYTES("Virtual memory now, summed over the job's processes."),
        JOB_GPU_BUSY_SECONDS_TOTAL("Time in which a kernel ran on the GPU. Sampled."),
        JOB_GPU_IDLE_SECONDS_TOTAL("Time in which the job held the GPU and no kernel ran. Sampled."),
        JOB_GPU_MEMORY_USED_BYTES("The GPU's memory in use now."),
        JOB_GPU_ENERGY_JOULES_TOTAL("Energy that the GPU drew while the job held it."),
        COMMAND_EXITS_TOTAL("Processes of the command that have exited."),
        COMMAND_CPU_SECONDS_TOTAL("CPU time of the command's processes, running and exited."),
        COMMAND_PEAK_RSS_BYTES("The peak resident memory of the command's largest process."),
        COMMAND_WASTED_BYTES("Requested memory left unused, on average, while the command ran."),
        NODE_COMMAND_CPU_SECONDS_TOTAL("CPU time of the command in all of this node's jobs."),
        NODE_COMMAND_WASTED_BYTE_SECONDS_TOTAL("Waste charged to the command in all of this node's jobs.");

        private final Family family;

        Kind(String help) {
            family = new Family("jobtally_" + name().toLowerCase(Locale.ROOT), help);
        }
    }

    private final boolean userNames;

    JobFamilies(boolean userNames) {
        this.userNames = userNames;
    }

    static List<Family> all() {
        List<Family> all = new ArrayList<>(FIGURES.values());
        for (Kind kind : Kind.values()) {
            all.add(kind.family);
        }
        return all;
    }

    List<Line> linesOf(JobSeries job) {
        if (job.changed) {
            Lines lines = new Lines(job.lines);
            addJob(job, lines);
            job.lines = lines.list();
            job.changed = false;
        }
        return job.lines;
    }

    /** The series that belong to no one job. */
    void addNode(SeriesTable table, Viewer viewer, Lines to) {
        for (Map.Entry<String, NodeTotals.Total> command :
                table.totals().byLabel(viewer).entrySet()) {
            String labels = Lines.labels("command", command.getKey());
            NodeTotals.Total total = command.getValue();
            to.add(Kind.NODE_COMMAND_CPU_SECONDS_TOTAL.family, labels, total.publishCpuSeconds());
            to.add(Kind.NODE_COMMAND_WASTED_BYTE_SECONDS_TOTAL.family, labels, total.publishWastedByteSeconds());
        }
        if (viewer.seesAll()) {
            addOverflow(table.overflow(), table.overflowCpuSeconds(), to);
        }
    }

    private String info(JobSeries job) {
        List<String> pairs =
                new ArrayList<>(List.of("account", job.accountName, "cpuset", job.cpuset, "jobid", job.jobId));
        pairs.addAll(
                userNames
                        ? List.of("name", job.name, "partition", job.partition, "user", job.user)
                        : List.of("partition", job.partition));
        return Lines.labels(pairs.toArray(new String[0]));
    }

    private void addJob(JobSeries job, Lines to) {
        String labels = Lines.labels("jobid", job.jobId);
        to.add(Kind.JOB_INFO.family, info(job), 1);
        to.add(Kind.JOB_RUNNING.family, labels, job.ended ? 0 : 1);
        to.add(Kind.JOB_START_TIME_SECONDS.family, labels, job.start.toEpochMilli() / 1e3);
        to.add(Kind.JOB_MEMORY_RSS_BYTES.family, labels, job.rssBytes);
        to.add(Kind.JOB_MEMORY_VM_BYTES.family, labels, job.vmBytes);
        FIGURES.forEach((figure, family) -> to.add(family, labels, (Number) job.usage.get(figure)));
        for (GpuUse use : job.gpus) {
            String ofGpu = Lines.labels("gpu", Integer.toString(use.gpu().index()), "jobid", job.jobId);
            to.add(Kind.JOB_GPU_BUSY_SECONDS_TOTAL.family, ofGpu, use.busySeconds());
            to.add(Kind.JOB_GPU_IDLE_SECONDS_TOTAL.family, ofGpu, use.idleSeconds());
            to.add(
                    Kind.JOB_GPU_MEMORY_USED_BYTES.family,
                    ofGpu,
                    use.latest() == null ? null : use.latest().memoryUsedBytes());
            to.add(Kind.JOB_GPU_ENERGY_JOULES_TOTAL.family, ofGpu, use.energyJoules());
        }
        job.commands.published().forEach((command, figures) -> {
            String ofCommand = Lines.labels("command", command, "jobid", job.jobId);
            to.add(Kind.COMMAND_EXITS_TOTAL.family, ofCommand, figures.exits());
            to.add(Kind.COMMAND_CPU_SECONDS_TOTAL.family, ofCommand, figures.cpuSeconds());
            to.add(Kind.COMMAND_PEAK_RSS_BYTES.family, ofCommand, figures.peakRssBytes());
            to.add(Kind.COMMAND_WASTED_BYTES.family, ofCommand, figures.wastedBytes());
        });
    }

    private static void addOverflow(List<JobSeries> jobs, double cpuSeconds, Lines to) {
        if (jobs.isEmpty() && cpuSeconds == 0) {
            return;
        }
        to.add(Kind.JOB_RUNNING.family, OVERFLOW, jobs.size());
        FIGURES.forEach((figure, family) -> {
            // A sum of counters would fall whenever a job left it.
            if (figure.equals(Figure.CPU_SECONDS)) {
                to.add(family, OVERFLOW, cpuSeconds);
            } else if (figure.rule() == MergeRule.SUM_OF_PEAKS) {
                to.add(family, OVERFLOW, sum(jobs, job -> (Number) job.usage.get(figure)));
            }
        });
        to.add(Kind.JOB_MEMORY_RSS_BYTES.family, OVERFLOW, sum(jobs, job -> job.rssBytes));
        to.add(Kind.JOB_MEMORY_VM_BYTES.family, OVERFLOW, sum(jobs, job -> job.vmBytes));
    }

    private static @Nullable Double sum(List<JobSeries> jobs, Function<JobSeries, @Nullable Number> figure) {
        return jobs.stream()
                .map(figure)
                .filter(Objects::nonNull)
                .map(Number::doubleValue)
                .reduce(Double::sum)
                .orElse(null);
    }
}
