package org.jobtally.model.advice;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Fact;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.PeakSource;
import org.jobtally.model.advice.Reason.Kind;
import org.jspecify.annotations.Nullable;

/** Turns jobs' figures into one request. */
public final class Advisor {
    private static final Set<String> SELF_SIZING = Set.of("java", "node", "dotnet", "julia");
    private static final Set<String> TAKE_SLURM_OPTIONS = Set.of("slurm", JobDetails.RUN);

    private Advisor() {}

    /**
     * One request that fits them all, or none if any of them leaves a doubt. A kill for memory or time needs no more
     * evidence, nor does starvation.
     *
     * @param absent why a job that belongs with them may be missing; null if none is
     */
    public static Advice of(List<Evidence> jobs, @Nullable Reason absent) {
        return of(jobs, absent, jobs.size());
    }

    /** For some of the {@code shown} jobs of a report, beside its {@link Outliers}. */
    public static Advice of(List<Evidence> jobs, @Nullable Reason absent, int shown) {
        List<NodeRecord> nodes =
                jobs.stream().flatMap(job -> job.nodes().stream()).toList();
        TimeAdvice longer = TimeAdvice.afterTimeout(jobs);
        if (jobs.stream().anyMatch(Evidence::ranOutOfMemory)) {
            return compose(shown, nodes, MemoryKills.advice(jobs, nodes), null, longer, null);
        }
        if (nodes.stream().anyMatch(ReusedFiles::isStarved)) {
            // It waited for storage, so its CPUs and time say nothing of a run with more memory.
            return compose(shown, nodes, MemoryAdvice.of(nodes, null), null, longer, null);
        }
        if (longer != null) {
            return new Advice(
                    null, null, null, longer, null, List.of(Kind.UNFINISHED.reason()), takesSlurmOptions(nodes));
        }
        Reason doubt = absent != null ? absent : doubt(jobs);
        if (doubt != null) {
            List<Reason> notes = new ArrayList<>(List.of(doubt));
            notes.addAll(shown == 1 ? Growth.notes(nodes) : List.of());
            return new Advice(null, null, null, null, null, List.copyOf(notes), false);
        }
        CpuAdvice cpus = CpuAdvice.of(nodes);
        MemoryAdvice memory = MemoryAdvice.of(nodes, cpus.perTask());
        return compose(shown, nodes, memory, cpus, TimeAdvice.of(jobs), jobs.size() == 1 ? Phases.split(nodes) : null);
    }

    private static boolean takesSlurmOptions(List<NodeRecord> nodes) {
        return nodes.stream()
                .allMatch(node -> TAKE_SLURM_OPTIONS.contains(node.details().scheduler()));
    }

    /** The number of tasks in the job's array; 0 if it is in none, or that is not known. */
    public static int arraySize(NodeRecord node) {
        return Objects.requireNonNullElse(node.details().get(Fact.ARRAY_TASK_COUNT), 0);
    }

    static @Nullable Reason doubt(List<Evidence> jobs) {
        for (Evidence job : jobs) {
            Kind doubt = job.doubt();
            if (doubt == null && jobs.size() > 1 && !job.nodes().stream().allMatch(NodeRecord::complete)) {
                doubt = Kind.INCOMPLETE;
            }
            if (doubt != null) {
                return doubt.reason().about(jobs.size() > 1 ? job.id() : "");
            }
        }
        return null;
    }

    private static Advice compose(
            int shown,
            List<NodeRecord> nodes,
            MemoryAdvice memory,
            @Nullable CpuAdvice cpus,
            @Nullable TimeAdvice time,
            Advice.@Nullable Split split) {
        boolean slurm = takesSlurmOptions(nodes);
        List<Reason> notes = new ArrayList<>(shown == 1 ? Growth.notes(nodes) : List.of());
        ReusedFiles.addNotes(nodes, notes);
        Integer allowed = nodes.get(0).details().get(Fact.ALLOWED_RAM_PERCENT);
        if (allowed != null) {
            notes.add(Kind.PART_OF_REQUEST_ALLOWED.of(allowed));
        }
        if (memory.bytes() != null) {
            nodes.stream()
                    .flatMap(node -> node.commands().stream())
                    .map(CommandUse::command)
                    .filter(SELF_SIZING::contains)
                    .findFirst()
                    .ifPresent(command ->
                            notes.add(Kind.SELF_SIZING_RUNTIME.reason().about(command)));
            if (nodes.stream().anyMatch(node -> node.memory().peakSource() == PeakSource.PROCESSES)) {
                notes.add(Kind.SHARED_MEMORY_NOT_MEASURED.reason());
            }
            if (slurm && nodes.stream().anyMatch(node -> node.details().usesGpus())) {
                notes.add(Kind.MEMORY_PER_GPU.reason());
            }
        }
        boolean changes = memory.bytes() != null || (cpus != null && cpus.perTask() != null);
        if (changes && nodes.stream().anyMatch(Steps::mayHideRequest)) {
            boolean repeats = memory.bytes() != null
                    && nodes.stream().anyMatch(node -> node.details().is(Fact.SRUN_ASKS_MEMORY));
            notes.add((repeats ? Kind.SRUN_REPEATS_MEMORY : Kind.STEPS_MAY_ASK).reason());
        }
        changes |= time != null && time.seconds() != null;
        if (changes && cpus != null) {
            FailedPrograms.all(nodes).stream()
                    .findFirst()
                    .ifPresent(exit -> notes.add(Kind.HELPER_FAILED.reason().about(exit.program())));
        }
        NodeRecord first = nodes.get(0);
        String array = first.details().arrayJobId();
        if (changes && array != null && shown < arraySize(first)) {
            notes.add(Kind.PART_OF_ARRAY.of(arraySize(first)).about(array));
        }
        // A run that was cut short has no word on its CPUs either.
        GpuAdvice gpus = cpus == null ? null : GpuAdvice.of(nodes);
        return new Advice(memory, cpus, gpus, time, split, List.copyOf(notes), slurm);
    }
}
