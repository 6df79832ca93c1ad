package org.jobtally.server.metrics;

import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricMetadata;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.GpuUse;
import org.jobtally.model.MergeRule;
import org.jobtally.store.Viewer;
import org.jspecify.annotations.Nullable;

/**
 * The table's series under their names. They come and go with jobs, so they are collected at each scrape, not
 * registered as meters. A value that is not known has no series.
 */
final class JobFamilies implements MultiCollector {
    /** The figures of which each job has a series. */
    static final List<Figure<?>> FIGURES =
            Figure.ALL.stream().filter(figure -> !figure.metricName().isEmpty()).toList();

    private static final Labels OVERFLOW = Labels.of("jobid", CommandUse.OTHER);

    /** The series that are not figures of a job. */
    private enum Family {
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

        private final String help;

        Family(String help) {
            this.help = help;
        }
    }

    /** The points of one family in one scrape. */
    private static final class Points {
        final MetricMetadata metadata;
        final boolean counter;
        final List<CounterSnapshot.CounterDataPointSnapshot> counters = new ArrayList<>();
        final List<GaugeSnapshot.GaugeDataPointSnapshot> gauges = new ArrayList<>();

        Points(String name, String help) {
            metadata = new MetricMetadata(name.replace("_total", ""), help);
            counter = isCounter(name);
        }

        MetricSnapshot snapshot() {
            return counter ? new CounterSnapshot(metadata, counters) : new GaugeSnapshot(metadata, gauges);
        }
    }

    private final SeriesTable table;
    private final boolean userNames;
    /** By {@link Family} or {@link Figure}. */
    private final Map<Object, Points> points = new HashMap<>();

    /** Whom the next collection is for. */
    Viewer viewer = Viewer.ALL;

    JobFamilies(SeriesTable table, boolean userNames) {
        this.table = table;
        this.userNames = userNames;
    }

    static boolean isCounter(String name) {
        return name.endsWith("_total");
    }

    @Override
    public MetricSnapshots collect() {
        for (Family family : Family.values()) {
            points.put(family, new Points("jobtally_" + family.name().toLowerCase(Locale.ROOT), family.help));
        }
        FIGURES.forEach(figure -> points.put(figure, new Points(figure.metricName(), figure.meaning())));
        try {
            List<InfoSnapshot.InfoDataPointSnapshot> infos = new ArrayList<>();
            for (JobSeries job : table.shown(viewer)) {
                infos.add(info(job));
                addJob(job);
            }
            if (viewer.seesAll()) {
                addOverflow(table.overflow());
            }
            table.totals().byLabel(viewer).forEach((command, total) -> {
                Labels labels = Labels.of("command", command);
                add(Family.NODE_COMMAND_CPU_SECONDS_TOTAL, labels, total.publishCpuSeconds());
                add(Family.NODE_COMMAND_WASTED_BYTE_SECONDS_TOTAL, labels, total.publishWastedByteSeconds());
            });
            List<MetricSnapshot> snapshots = new ArrayList<>();
            snapshots.add(new InfoSnapshot(new MetricMetadata("jobtally_job", "The job's owner and place."), infos));
            points.values().forEach(family -> snapshots.add(family.snapshot()));
            return new MetricSnapshots(snapshots);
        } finally {
            points.clear();
        }
    }

    private InfoSnapshot.InfoDataPointSnapshot info(JobSeries job) {
        Labels labels = Labels.of(
                "account", job.accountName, "cpuset", job.cpuset, "jobid", job.jobId, "partition", job.partition);
        return new InfoSnapshot.InfoDataPointSnapshot(
                userNames ? labels.add("user", job.user).add("name", job.name) : labels);
    }

    private void addJob(JobSeries job) {
        Labels labels = Labels.of("jobid", job.jobId);
        add(Family.JOB_RUNNING, labels, job.ended ? 0 : 1);
        add(Family.JOB_START_TIME_SECONDS, labels, job.start.toEpochMilli() / 1e3);
        add(Family.JOB_MEMORY_RSS_BYTES, labels, job.rssBytes);
        add(Family.JOB_MEMORY_VM_BYTES, labels, job.vmBytes);
        FIGURES.forEach(figure -> add(figure, labels, (Number) job.usage.get(figure)));
        for (GpuUse use : job.gpus) {
            Labels ofGpu = Labels.of("gpu", Integer.toString(use.gpu().index()), "jobid", job.jobId);
            add(Family.JOB_GPU_BUSY_SECONDS_TOTAL, ofGpu, use.busySeconds());
            add(Family.JOB_GPU_IDLE_SECONDS_TOTAL, ofGpu, use.idleSeconds());
            add(
                    Family.JOB_GPU_MEMORY_USED_BYTES,
                    ofGpu,
                    use.latest() == null ? null : use.latest().memoryUsedBytes());
            add(Family.JOB_GPU_ENERGY_JOULES_TOTAL, ofGpu, use.energyJoules());
        }
        job.commands.published().forEach((command, figures) -> {
            Labels ofCommand = Labels.of("command", command, "jobid", job.jobId);
            add(Family.COMMAND_EXITS_TOTAL, ofCommand, figures.exits());
            add(Family.COMMAND_CPU_SECONDS_TOTAL, ofCommand, figures.cpuSeconds());
            add(Family.COMMAND_PEAK_RSS_BYTES, ofCommand, figures.peakRssBytes());
            add(Family.COMMAND_WASTED_BYTES, ofCommand, figures.wastedBytes());
        });
    }

    private void addOverflow(List<JobSeries> jobs) {
        if (jobs.isEmpty() && table.overflowCpuSeconds() == 0) {
            return;
        }
        add(Family.JOB_RUNNING, OVERFLOW, jobs.size());
        add(Figure.CPU_SECONDS, OVERFLOW, table.overflowCpuSeconds());
        for (Figure<?> figure : FIGURES) {
            // A sum of counters would fall whenever a job left it.
            if (figure.rule() == MergeRule.SUM_OF_PEAKS) {
                add(figure, OVERFLOW, sum(jobs, job -> (Number) job.usage.get(figure)));
            }
        }
        add(Family.JOB_MEMORY_RSS_BYTES, OVERFLOW, sum(jobs, job -> job.rssBytes));
        add(Family.JOB_MEMORY_VM_BYTES, OVERFLOW, sum(jobs, job -> job.vmBytes));
    }

    private static @Nullable Double sum(List<JobSeries> jobs, Function<JobSeries, @Nullable Number> figure) {
        return jobs.stream()
                .map(figure)
                .filter(Objects::nonNull)
                .map(Number::doubleValue)
                .reduce(Double::sum)
                .orElse(null);
    }

    private void add(Object family, Labels labels, @Nullable Number value) {
        if (value == null) {
            return;
        }
        Points to = Objects.requireNonNull(points.get(family));
        if (to.counter) {
            to.counters.add(new CounterSnapshot.CounterDataPointSnapshot(value.doubleValue(), labels, null, 0));
        } else {
            to.gauges.add(new GaugeSnapshot.GaugeDataPointSnapshot(value.doubleValue(), labels, null));
        }
    }
}
