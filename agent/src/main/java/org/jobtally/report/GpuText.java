package org.jobtally.report;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.GpuUse;
import org.jobtally.model.Usage;
import org.jobtally.model.advice.GpuAdvice;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.Amounts;
import org.jobtally.support.Durations;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** What a job's report says of its GPUs, and of its energy. */
final class GpuText {
    /** An idle GPU weighs as much as this much idle memory, which is less than it costs. */
    private static final double BYTES_A_GPU = 256.0 * Sizes.GIB;

    private static final double NOTABLE_IDLE_SHARE = 0.3;
    private static final double SAMPLED_SHARE = 0.9;
    private static final int MOST_REASONS = 3;

    private final JobReport job;
    private final List<GpuUse> gpus;

    GpuText(JobReport job) {
        this.job = job;
        gpus = job.nodes().stream().flatMap(node -> gpusOf(node).stream()).toList();
    }

    /** Null unless GPUs are the larger waste. */
    static @Nullable String headline(List<JobReport> jobs) {
        double idle = sum(jobs, Figure.GPU_IDLE_SECONDS);
        return !leads(jobs)
                ? null
                : Amounts.count(jobs.size(), "job") + " left GPUs idle for " + Durations.format(idle) + " in all, "
                        + Amounts.percent(idle / (idle + sum(jobs, Figure.GPU_BUSY_SECONDS))) + " of the time.";
    }

    private static boolean leads(List<JobReport> jobs) {
        double idle = sum(jobs, Figure.GPU_IDLE_SECONDS);
        return idle > NOTABLE_IDLE_SHARE * (idle + sum(jobs, Figure.GPU_BUSY_SECONDS))
                && idle * BYTES_A_GPU
                        >= sum(jobs.stream().filter(Verdict::blames).toList(), Figure.WASTED_BYTE_SECONDS);
    }

    private static double sum(List<JobReport> jobs, Figure<Double> figure) {
        return jobs.stream().mapToDouble(job -> seconds(job.usage(), figure)).sum();
    }

    /** Null unless GPUs are the larger waste. */
    @Nullable
    String headline() {
        double idle = seconds(job.usage(), Figure.GPU_IDLE_SECONDS);
        double sampled = idle + seconds(job.usage(), Figure.GPU_BUSY_SECONDS);
        if (!leads(List.of(job))) {
            return null;
        }
        String all = gpus.size() == 1 ? "the GPU" : "all " + Amounts.count(gpus.size(), "GPU");
        long unused = gpus.stream().filter(GpuUse::stayedIdle).count();
        boolean someUnused = unused > 0 && unused < gpus.size();
        // Where only some GPUs worked, the command that worked on them is the one to change.
        CommandUse worst = commands().stream()
                .filter(use -> seconds(use.usage(), someUnused ? Figure.GPU_BUSY_SECONDS : Figure.GPU_IDLE_SECONDS) > 0)
                .findFirst()
                .orElse(null);
        String who = worst == null ? "The job" : Verdict.name(worst);
        double worstIdle = worst == null ? idle : seconds(worst.usage(), Figure.GPU_IDLE_SECONDS);
        double worstBusy = worst == null ? sampled - idle : seconds(worst.usage(), Figure.GPU_BUSY_SECONDS);
        String duration = Durations.format((worstIdle + worstBusy) / Math.max(1, gpus.size()));
        if (someUnused) {
            return who + " left " + unused + " of " + Amounts.count(gpus.size(), "GPU") + " idle for " + duration + ".";
        }
        if (GpuAdvice.starvedSeconds(job.usage(), gpus, job.timeline()) > 0) {
            CommandUse busiest = job.commands().stream()
                    .max(Comparator.comparingDouble(CommandUse::cpuSeconds))
                    .orElse(null);
            return (gpus.size() == 1 ? "The GPU" : "The GPUs") + " waited while "
                    + (busiest == null ? "the job" : Verdict.name(busiest))
                    + " kept its "
                    + Amounts.count(Objects.requireNonNullElse(job.cpu().allocated(), 0), "CPU")
                    + " full: ask for more CPUs.";
        }
        if (worstBusy < 0.01 * worstIdle) {
            return worst == null || worst.usage().get(Figure.GPU_PEAK_MEMORY_BYTES) != null
                    ? who + " held " + all + " idle for " + duration + "."
                    : who + " ran for " + duration + " without using " + (gpus.size() == 1 ? "the GPU." : "a GPU.");
        }
        return who + " kept " + (gpus.size() == 1 ? "the GPU" : "its " + Amounts.count(gpus.size(), "GPU"))
                + " busy for only " + Amounts.percent(worstBusy / (worstBusy + worstIdle)) + " of " + duration + ".";
    }

    void section(Page page) {
        if (gpus.isEmpty()) {
            return;
        }
        page.section("GPUs");
        page.table(devices(page.mostRows()));
        List<CommandUse> commands = commands();
        if (!commands.isEmpty()) {
            page.section("GPUs by command");
            Table table = new Table().text("COMMAND").numbers("GPU MEMORY", "GPU BUSY", "GPU IDLE");
            commands.stream()
                    .limit(page.mostRows())
                    .forEach(use -> table.row(
                            use.command(),
                            Table.size(use.usage().get(Figure.GPU_PEAK_MEMORY_BYTES)),
                            Table.time(use.usage().get(Figure.GPU_BUSY_SECONDS)),
                            Table.time(use.usage().get(Figure.GPU_IDLE_SECONDS))));
            page.table(table);
        }
        page.say(
                Page.Tone.QUIET,
                "GPU figures are sampled, and can miss a short spike."
                        + (gpus.size() > 1 ? " Times add up over GPUs." : ""));
        gpus.stream()
                .filter(use -> use.unknownReason() != null)
                .collect(Collectors.groupingBy(
                        use -> String.valueOf(use.unknownReason()), TreeMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .limit(MOST_REASONS)
                .forEach(some -> page.say(
                        Page.Tone.WARNING,
                        "Some figures are unknown for "
                                + (some.getValue().size() == 1
                                        ? "GPU " + some.getValue().get(0).gpu().index()
                                        : Amounts.count(some.getValue().size(), "GPU"))
                                + ": " + Verdict.sentence(some.getKey())));
    }

    void facts(Page page) {
        Double idle = job.usage().get(Figure.GPU_IDLE_SECONDS);
        double busy = seconds(job.usage(), Figure.GPU_BUSY_SECONDS);
        if (idle != null && idle + busy > 0) {
            double held = job.nodes().stream()
                    .mapToDouble(node -> gpusOf(node).size() * node.elapsedSeconds())
                    .sum();
            page.fact(
                    "GPU",
                    Durations.format(busy) + " busy and " + Durations.format(idle) + " idle: "
                            + Amounts.percent(busy / (idle + busy)) + " of " + Amounts.count(gpus.size(), "GPU") + "."
                            + (idle + busy < SAMPLED_SHARE * held
                                    ? " Only " + Amounts.percent((idle + busy) / held) + " of the time was sampled."
                                    : ""));
        }
        Double ofGpus = job.usage().get(Figure.GPU_ENERGY_JOULES);
        Double ofCpus = job.usage().get(Figure.CPU_ENERGY_JOULES);
        if (ofGpus != null || ofCpus != null) {
            page.fact(
                    "Energy",
                    (ofGpus == null ? "An" : energy(ofGpus) + " for GPUs" + (ofCpus == null ? "." : ", and an"))
                            + (ofCpus == null ? "" : " estimated " + energy(ofCpus) + " for CPUs."));
        }
    }

    private Table devices(int mostRows) {
        Table table = new Table()
                .text("GPU")
                .text("MODEL")
                .numbers("PEAK MEMORY", "OF", "ENERGY")
                .bars("BUSY");
        int rows = 0;
        for (JobReport.Node node : job.nodes()) {
            for (GpuUse use : gpusOf(node)) {
                if (rows++ < mostRows) {
                    Double busy = use.busySeconds();
                    table.row(
                            (job.nodes().size() > 1 ? node.node() + ":" : "")
                                    + use.gpu().index()
                                    + (use.shared() ? " (shared)" : ""),
                            Objects.toString(use.gpu().model(), Table.UNKNOWN),
                            Table.size(use.peakMemoryBytes()),
                            Table.size(use.gpu().memoryTotalBytes()),
                            energy(use.energyJoules()),
                            Table.share(
                                    busy,
                                    busy == null || use.idleSeconds() == null
                                            ? node.elapsedSeconds()
                                            : busy + use.idleSeconds()));
                }
            }
        }
        if (rows > mostRows) {
            table.row("(" + Amounts.count(rows - mostRows) + " more)");
        }
        return table;
    }

    /** Those that held a GPU or kept one waiting for long, the most idle first. */
    private List<CommandUse> commands() {
        double notable = 0.01 * seconds(job.usage(), Figure.GPU_IDLE_SECONDS);
        return job.commands().stream()
                .filter(use -> use.usage().get(Figure.GPU_PEAK_MEMORY_BYTES) != null
                        || seconds(use.usage(), Figure.GPU_IDLE_SECONDS) > notable)
                .sorted(Comparator.comparingDouble(use -> -seconds(use.usage(), Figure.GPU_IDLE_SECONDS)))
                .toList();
    }

    private static List<GpuUse> gpusOf(JobReport.Node node) {
        return Objects.requireNonNullElse(node.gpus(), List.of());
    }

    private static double seconds(Usage usage, Figure<Double> figure) {
        return Objects.requireNonNullElse(usage.get(figure), 0.0);
    }

    private static String energy(@Nullable Double joules) {
        if (joules == null) {
            return Table.UNKNOWN;
        }
        return joules >= 3.6e6 ? Amounts.decimal(joules / 3.6e6) + " kWh" : Amounts.decimal(joules / 3600) + " Wh";
    }
}
