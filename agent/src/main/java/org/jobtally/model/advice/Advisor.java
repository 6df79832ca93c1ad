package org.jobtally.model.advice;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import org.jobtally.model.CommandUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jspecify.annotations.Nullable;

/** Turns jobs' figures into one request. */
public final class Advisor {
    private static final Set<String> SELF_SIZING = Set.of("java", "node", "dotnet", "julia");
    private static final Set<String> TAKE_SLURM_OPTIONS = Set.of("slurm", JobDetails.RUN);

    private Advisor() {}

    public static Advice forJob(Sample job) {
        if (job.outcome() == Outcome.OUT_OF_MEMORY) {
            return afterOutOfMemory(job.nodes());
        }
        String doubt = job.doubt();
        if (doubt != null) {
            return Advice.withheld("No advice: " + doubt + ".");
        }
        List<NodeRecord> nodes = job.nodes();
        Advice.Split split = Phases.split(nodes);
        List<String> notes = split == null ? List.of() : List.of(Phases.describe(split));
        return compose(nodes, MemoryAdvice.of(nodes, true), CpuAdvice.of(nodes), notes, split);
    }

    /** One request that fits them all. A job that gives no advice alone still counts with what it was seen to need. */
    public static Advice forJobs(List<Sample> jobs) {
        List<NodeRecord> nodes =
                jobs.stream().flatMap(job -> job.nodes().stream()).toList();
        List<NodeRecord> starved = jobs.stream()
                .filter(job -> job.outcome() == Outcome.OUT_OF_MEMORY)
                .flatMap(job -> job.nodes().stream())
                .toList();
        if (!starved.isEmpty()) {
            MemoryAdvice more = MemoryAdvice.afterOutOfMemory(starved);
            ToDoubleFunction<NodeRecord> doubled = more.neededBytes();
            Set<NodeRecord> killed = Collections.newSetFromMap(new IdentityHashMap<>());
            killed.addAll(starved);
            ToDoubleFunction<NodeRecord> needed = doubled == null
                    ? null
                    : node -> killed.contains(node)
                            ? doubled.applyAsDouble(node)
                            : MemoryAdvice.MARGIN * MemoryAdvice.fittingBytes(node);
            return compose(nodes, new MemoryAdvice(needed, more.reason()), null, List.of(), null);
        }
        List<Sample> doubted = jobs.stream().filter(job -> job.doubt() != null).toList();
        if (doubted.size() == jobs.size()) {
            return Advice.withheld("No advice from any of these jobs. In the first, "
                    + jobs.get(0).doubt() + ".");
        }
        List<String> notes = doubted.isEmpty()
                ? List.of()
                : List.of(
                        doubted.size() + " of the " + jobs.size() + " jobs may need more than was seen. In the first, "
                                + doubted.get(0).doubt() + ".");
        boolean sameRequest =
                nodes.stream().mapToLong(MemoryAdvice::requestBytes).distinct().count() == 1;
        List<NodeRecord> measured =
                nodes.stream().filter(node -> node.cpu().busiestCpus() != null).toList();
        CpuAdvice cpus = CpuAdvice.of(measured.isEmpty() ? nodes : measured);
        return compose(nodes, MemoryAdvice.of(nodes, sameRequest), cpus, notes, null);
    }

    private static Advice afterOutOfMemory(List<NodeRecord> nodes) {
        return compose(nodes, MemoryAdvice.afterOutOfMemory(nodes), null, List.of(), null);
    }

    /** With null {@code cpus}, the job ran out of memory, and that is the only advice. */
    private static Advice compose(
            List<NodeRecord> nodes,
            MemoryAdvice memory,
            @Nullable CpuAdvice cpus,
            List<String> firstNotes,
            Advice.@Nullable Split split) {
        Integer cpusPerTask = cpus == null ? null : cpus.perTask();
        boolean perCpu = nodes.stream().allMatch(node -> cpusCharged(node) > 0);
        ToDoubleFunction<NodeRecord> needed = memory.neededBytes();
        String memReason = needed == null ? null : memory.reason();
        List<String> notes = new ArrayList<>(firstNotes);
        if (needed == null && perCpu && cpusPerTask != null) {
            // Memory that is asked for per CPU would shrink with them.
            needed = MemoryAdvice::requestBytes;
            memReason = "Memory as before, spread over the new number of CPUs.";
        } else if (needed == null || cpus == null) {
            notes.add(memory.reason());
        }
        if (cpus != null && cpusPerTask == null) {
            notes.add(cpus.reason());
        }
        String mem = null;
        String memPerCpu = null;
        List<String> options = new ArrayList<>();
        if (needed != null) {
            mem = largest(nodes, needed);
            memPerCpu = perCpu ? largestPerCpu(nodes, needed, cpusPerTask) : null;
            options.add(perCpu ? "--mem-per-cpu=" + memPerCpu : "--mem=" + mem);
            notes.addAll(warnings(nodes));
        }
        if (cpusPerTask != null) {
            options.add("--cpus-per-task=" + cpusPerTask);
        }
        boolean slurm = nodes.stream()
                .allMatch(node -> TAKE_SLURM_OPTIONS.contains(node.details().scheduler()));
        if (slurm
                && mem != null
                && nodes.stream().anyMatch(node -> node.details().usesGpus())) {
            notes.add("If the job has --mem-per-gpu, take that out: Slurm accepts only one way to ask for memory.");
        }
        return new Advice(
                mem,
                memPerCpu,
                cpusPerTask,
                slurm ? List.copyOf(options) : List.of(),
                List.copyOf(notes),
                memReason,
                cpus == null || cpusPerTask == null ? null : cpus.reason(),
                split);
    }

    private static String largest(List<NodeRecord> nodes, ToDoubleFunction<NodeRecord> bytes) {
        return MemorySize.atLeast(nodes.stream().mapToDouble(bytes).max().orElse(0))
                .toString();
    }

    private static String largestPerCpu(
            List<NodeRecord> nodes, ToDoubleFunction<NodeRecord> bytes, @Nullable Integer cpusPerTask) {
        return largest(
                nodes,
                node -> bytes.applyAsDouble(node)
                        / (cpusPerTask == null ? cpusCharged(node) : (long) cpusPerTask * CpuAdvice.tasks(node)));
    }

    /** The CPUs by which the scheduler multiplied a request per CPU; 0 if the job did not ask that way. */
    private static long cpusCharged(NodeRecord node) {
        Long perCpuBytes = node.details().memPerCpuBytes();
        return perCpuBytes == null || perCpuBytes <= 0 ? 0 : MemoryAdvice.requestBytes(node) / perCpuBytes;
    }

    private static List<String> warnings(List<NodeRecord> nodes) {
        List<String> warnings = new ArrayList<>();
        nodes.stream()
                .flatMap(node -> node.commands().stream())
                .map(CommandUse::command)
                .filter(SELF_SIZING::contains)
                .findFirst()
                .ifPresent(command -> warnings.add("Runtimes such as Java size themselves from the memory limit, and "
                        + command + " ran here. Set its heap size (-Xmx for Java) before you change the request."));
        if (nodes.stream().anyMatch(node -> node.memory().peakSource() == PeakSource.PROCESSES)) {
            warnings.add("Add the size of any files that the job keeps in /dev/shm: they were not measured.");
        }
        return warnings;
    }
}
