package org.jobtally.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jobtally.model.advice.Advice;
import org.jobtally.model.advice.CpuAdvice;
import org.jobtally.model.advice.GpuAdvice;
import org.jobtally.model.advice.MemoryAdvice;
import org.jobtally.model.advice.Reason;
import org.jobtally.model.advice.TimeAdvice;
import org.jobtally.support.Amounts;
import org.jobtally.support.Durations;
import org.jobtally.support.Json;
import org.jobtally.support.Sizes;
import org.jobtally.support.SlurmTime;
import org.jspecify.annotations.Nullable;

/**
 * Advice in words and in Slurm's options: the {@code advice} of the JSON report. {@code mem}, {@code memPerCpu} and
 * {@code options} are safe by themselves.
 *
 * @param gpus on each node; not among the options, since only the job knows in which of several ways it asks for them
 * @param options what to paste; empty under a scheduler other than Slurm
 * @param notes why any advice is withheld, and what to watch for
 * @param steps what to give srun
 * @param memWithSteps the job's memory, where it is enough only once the steps have changed
 */
public record AdviceText(
        @Nullable String mem,
        @Nullable String memPerCpu,
        @Nullable Integer cpus,
        @Nullable Integer gpus,
        @Nullable String time,
        List<String> options,
        List<String> notes,
        Why why,
        Advice.@Nullable Split split,
        List<StepText> steps,
        @Nullable String memWithSteps) {

    private static final int MOST_NAMED_STEPS = 5;

    /** The reason for each piece of advice that is given. */
    public record Why(
            @Nullable String memReason,
            @Nullable String cpusReason,
            @Nullable String gpusReason,
            @Nullable String timeReason)
            implements Json.Inline {}

    public record StepText(List<String> steps, long requestedBytes, String mem) {}

    public static AdviceText of(Advice advice) {
        MemoryAdvice memory = advice.memory();
        CpuAdvice cpu = advice.cpus();
        GpuAdvice gpu = advice.gpus();
        TimeAdvice limit = advice.time();
        String size = memory == null ? null : sizeOrNull(memory.bytes());
        boolean needsSteps = needsSteps(advice);
        String memPerCpu = memory == null ? null : sizeOrNull(memory.perCpuBytes());
        // Memory that is asked for per CPU would change with them.
        Integer cpus = cpu == null || (needsSteps && memPerCpu != null) ? null : cpu.perTask();
        String time = time(advice);
        List<MemoryAdvice.StepRequest> steps = memory == null ? List.of() : memory.steps();

        List<String> notes = new ArrayList<>();
        if (advice.split() != null) {
            notes.add(words(advice.split()));
        }
        // With no word on the CPUs the job ran out of memory, which is worth a note as well.
        if (memory != null && (size == null || cpu == null)) {
            notes.add(words(memory.reason()));
        }
        steps.forEach(step -> notes.add(words(step)));
        if (cpu != null && cpus == null) {
            notes.add(words(cpu.reason()));
        }
        if (gpu != null && gpu.perNode() == null) {
            notes.add(words(gpu.reason()));
        }
        if (limit != null && time == null) {
            notes.add(words(limit.reason()));
        }
        advice.notes().forEach(note -> notes.add(words(note)));
        return new AdviceText(
                needsSteps ? null : size,
                needsSteps ? null : memPerCpu,
                cpus,
                gpu == null ? null : gpu.perNode(),
                time,
                advice.forSlurm() ? options(needsSteps ? null : memory, cpus, time) : List.of(),
                notes,
                new Why(
                        memory == null || size == null ? null : words(memory.reason()),
                        cpu == null || cpus == null ? null : words(cpu.reason()),
                        gpu == null || gpu.perNode() == null ? null : words(gpu.reason()),
                        limit == null || time == null ? null : words(limit.reason())),
                advice.split(),
                steps.stream()
                        .map(step -> new StepText(step.steps(), step.requestedBytes(), size(step.bytes())))
                        .toList(),
                needsSteps ? size : null);
    }

    /** Whether a step would not start, or keep its old limit, unless it changes with the job. */
    private static boolean needsSteps(Advice advice) {
        return (advice.memory() != null && advice.memory().needsSteps()) || isRepeatedBySrun(advice);
    }

    private static boolean isRepeatedBySrun(Advice advice) {
        return advice.notes().contains(Reason.Kind.SRUN_REPEATS_MEMORY.reason());
    }

    private static @Nullable String time(Advice advice) {
        Long seconds = advice.time() == null ? null : advice.time().seconds();
        return seconds == null ? null : SlurmTime.format(seconds);
    }

    private static List<String> options(@Nullable MemoryAdvice memory, @Nullable Integer cpus, @Nullable String time) {
        List<String> options = new ArrayList<>();
        if (memory != null && memory.bytes() != null) {
            options.add(
                    memory.perCpuBytes() != null
                            ? "--mem-per-cpu=" + size(memory.perCpuBytes())
                            : "--mem=" + size(memory.bytes()));
        }
        Stream.ofNullable(cpus).forEach(count -> options.add("--cpus-per-task=" + count));
        Stream.ofNullable(time).forEach(limit -> options.add("--time=" + limit));
        return options;
    }

    /** The sentences, followed by all that should change: options where the scheduler takes them, and else figures. */
    static void advise(Page page, String sentences, Advice advice) {
        MemoryAdvice memory = advice.memory();
        Integer cpus = advice.cpus() == null ? null : advice.cpus().perTask();
        List<String> options = options(memory, cpus, time(advice));
        List<String> parts = new ArrayList<>();
        if (!advice.forSlurm()) {
            Stream.ofNullable(memory == null ? null : memory.bytes())
                    .forEach(bytes -> parts.add(size(bytes) + " of memory a node"));
            Stream.ofNullable(cpus).forEach(count -> parts.add(Amounts.count(count, "CPU")));
        } else if (!options.isEmpty()) {
            parts.add(String.join(" ", options));
        }
        List<MemoryAdvice.StepRequest> steps = memory == null ? List.of() : memory.steps();
        if (steps.size() == 1 && !isRepeatedBySrun(advice)) {
            parts.add("srun --mem=" + size(steps.get(0).bytes()) + " in place of "
                    + size(steps.get(0).requestedBytes()));
        } else if (!steps.isEmpty()) {
            parts.add("each srun's --mem as below");
        } else if (isRepeatedBySrun(advice)) {
            parts.add("srun " + options.get(0));
        }
        GpuAdvice gpu = advice.gpus();
        if (gpu != null && gpu.perNode() != null) {
            parts.add(
                    gpu.perNode() == 0
                            ? "no GPU"
                            : Amounts.count(gpu.perNode(), "GPU") + " in place of " + gpu.given());
        }
        if (parts.isEmpty()) {
            page.say(Page.Tone.PLAIN, sentences);
        } else {
            page.advise(sentences, String.join(" and ", parts));
        }
    }

    /** Each piece of advice with its reason, and then the notes. */
    void explain(Page page) {
        page.facts("Advice", reasons());
    }

    List<String> reasons() {
        return Stream.concat(
                        Stream.of(why.memReason, why.cpusReason, why.gpusReason, why.timeReason)
                                .filter(Objects::nonNull),
                        notes.stream())
                .distinct()
                .toList();
    }

    private static @Nullable String sizeOrNull(@Nullable Long bytes) {
        return bytes == null ? null : size(bytes);
    }

    /** As Slurm takes it. */
    public static String size(long bytes) {
        return bytes % Sizes.GIB == 0 ? bytes / Sizes.GIB + "G" : bytes / Sizes.MIB + "M";
    }

    private static String words(MemoryAdvice.StepRequest request) {
        List<String> steps = request.steps();
        int more = steps.size() - MOST_NAMED_STEPS;
        return (steps.size() == 1 ? "Step " : "Steps ")
                + String.join(", ", more > 0 ? steps.subList(0, MOST_NAMED_STEPS) : steps)
                + (more > 0 ? " and " + Amounts.count(more) + " more" : "")
                + " had a limit of " + size(request.requestedBytes()) + ": give srun --mem=" + size(request.bytes())
                + " in its place.";
    }

    private static String words(Advice.Split split) {
        String phase = split.peakFromSeconds() == 0
                ? "in its first " + Durations.format(split.peakUntilSeconds())
                : "from " + Durations.format(split.peakFromSeconds()) + " to "
                        + Durations.format(split.peakUntilSeconds());
        return "Split the job: it needed its peak only " + phase + ", and about " + Sizes.format(split.restBytes())
                + " for the other " + Durations.format(split.restSeconds()) + ". Separate jobs would free "
                + Amounts.byteSeconds(split.freedByteSeconds()) + " that no single request can.";
    }

    private static String words(Reason reason) {
        String subject = reason.subject();
        long whole = Math.round(reason.figure());
        String none = subject.isEmpty() ? "No advice: " : "No advice from these jobs. In " + subject + ", ";
        String keep = "Keep the memory request: ";
        String share = Amounts.percent(reason.figure());
        String stretch = "the busiest stretch used " + Amounts.decimal(reason.figure())
                + (subject.isEmpty() ? "." : " on a node.");
        String wanted = "up to " + Amounts.decimal(reason.figure()) + " threads were ready to run.";
        return switch (reason.kind()) {
            case RUNNING -> none + "the job is still running, and may need more later.";
            case KILLED -> none + "the job was killed or cancelled, and may have stopped before it needed the most.";
            case FAILED -> none + "the job failed, and may have stopped before it needed the most.";
            case PROGRAM_FAILED -> none + "a main program failed, and a full run may need far more.";
            case MISSING_NODE -> none + "a node's record is missing, and that node may have needed the most.";
            case UNREADABLE_RECORD -> none + "a record could not be read, and may hold the peak.";
            case WHOLE_NODE -> none + "the job was given a whole node, so asking for less would free nothing.";
            case UNKNOWN_PEAK -> none + "the job's peak memory is not known.";
            case SAMPLED_PEAK -> none + "sampling can miss the peak.";
            case INCOMPLETE -> none + "the figures are incomplete, and may miss the peak.";
            case MISSING_JOBS ->
                "No advice: there is no record yet of at least " + Amounts.count(whole)
                        + " of the jobs or tasks asked for,"
                        + " which may need the most. For advice from the others, name just those.";
            case ONE_NODE -> "This is 1 of " + whole + " nodes. For advice, run: jobtally report " + subject;
            case ONE_TASK -> "This is one task of an array. For advice, run: jobtally report " + subject;
            case COMPONENTS ->
                "Each component has a request of its own. For its advice, run as in: jobtally report " + subject;

            case PEAK -> "Memory for the peak of " + Sizes.format(whole) + ", plus 20%, rounded up.";
            case HIGHEST_PEAK -> "Memory for the highest peak of " + Sizes.format(whole) + ", plus 20%, rounded up.";
            case PEAK_AND_FILES ->
                "Memory for the peak of " + Sizes.format(whole)
                        + " and the files that were read again, plus 20%, rounded up.";
            case STARVED ->
                "Ask for more memory: the limit left no room for files that the job read again and again. If the next run is starved too, raise it again.";
            case FULLEST_STEP -> "Memory for the fullest step, which gets only its own CPUs' share, plus 20%.";
            case LARGEST_TASK ->
                "Memory for one task of up to " + Sizes.format(whole) + ", plus 20%: on a node of its own it gets"
                        + " only its CPUs' share.";
            case STEP_REQUESTS -> "Memory for what the steps that run together ask for.";
            case FLOOR -> "Memory at the least that is safe to ask for.";
            case SAME_MEMORY -> "Memory as before, spread over the new number of CPUs.";
            case OUT_OF_MEMORY -> "Ask for more memory. How much more is not known, so try twice as much.";
            case OUT_OF_UNKNOWN_MEMORY -> "Ask for more memory. How much is not known, nor is what the job had.";
            case STEP_OUT_OF_MEMORY ->
                "A step was killed at its own limit, not at the job's. How much more it needs is not known.";
            case KEEP_FOR_PEAK -> keep + share + " of it was needed at the peak.";
            case KEEP_FOR_STEP -> keep + "a step needed " + share + " of its CPUs' share.";
            case KEEP_FOR_TASK -> keep + "a task on a node of its own may need " + share + " of its CPUs' share.";
            case KEEP_FOR_STEP_REQUESTS -> keep + "the steps that run together ask for all of it.";
            case KEEP_FOR_FILES -> keep + "what the programs leave of it holds files that the job reads again.";
            case KEEP_FLOOR -> keep + "it is as small as is safe.";
            case STEP_PEAK_HAS_CACHE ->
                "No memory advice: each step gets only its CPUs' share, and its peak was measured with cached files.";
            case UNCLEAR_STEP_REQUESTS ->
                "No memory advice: steps ask for memory of their own, and might not start under a smaller request.";
            case DEPENDS_ON_PLACEMENT ->
                "No memory advice: one task may need more than its CPUs' share, and then fits only beside smaller"
                        + " ones. If you fix the tasks on each node as they were (--nodes, --ntasks-per-node), --mem="
                        + size(whole) + " is enough, in place of --mem-per-cpu.";

            case GPU_JOB -> "No CPU advice for a GPU job: spare CPUs may be what keeps the GPUs fed.";
            case GPUS_STARVED ->
                "Ask for more CPUs: for " + Durations.format(reason.figure())
                        + " all were busy while the GPUs were not."
                        + " Try twice as many, and have the program use them, as with more data loader workers.";
            case GPUS_USED ->
                "GPUs for each node: the job used " + whole
                        + " and never touched the others. Change the count in --gres or"
                        + " --gpus. Where CPUs or memory come with each GPU, ask for those outright.";
            case NO_GPU_USED -> "The job never touched a GPU. If it should have, check that the program finds one.";
            case KEEP_GPUS -> "Keep the GPUs: the job computed or held memory on each.";
            case GPUS_NOT_MEASURED -> "No GPU advice: it is not known whether each was used.";
            case CPUS_NOT_MEASURED -> "No CPU advice: the job's busiest stretch was not measured.";
            case UNKNOWN_TASKS -> "No CPU advice: the number of the job's tasks is not known.";
            case STEPS_DIVIDE_CPUS -> "No CPU advice: steps divide the job among them, and with fewer CPUs might wait.";
            case BUSIEST_STRETCH -> "CPUs in whole cores: " + stretch;
            case KEEP_CPUS -> "Keep the CPUs: " + stretch;
            case KEEP_CPUS_OF_TASKS -> "Keep the CPUs: " + stretch + " The number of tasks is yours to choose.";

            case WAITED_FOR_CPUS ->
                "The job waited for its CPUs: " + wanted + " Ask for more, if a node has them, or start fewer threads.";
            case KEEP_CPUS_THAT_WAITED ->
                "Keep the CPUs: the job waited for them, as when they are shared or its tasks are bound to a few.";
            case RUN_TIME ->
                "Time for twice the " + Durations.format(reason.figure())
                        + " that it ran, plus 5 min, for a slower node. A short limit lets a job start sooner.";
            case NEAR_TIME_LIMIT ->
                "The job used " + share + " of its time limit. Ask for more, as far as the partition allows.";
            case KEEP_TIME -> "Keep the time limit: " + share + " of it was used.";
            case OUT_OF_TIME ->
                "Ask for more time. How much more is not known, so try twice as much, as far as the partition allows.";
            case UNFINISHED -> "No advice on memory or CPUs: the job had not finished, and may need more later.";
            case HELPER_FAILED ->
                "This fits the run as it went. If " + subject + " should have done real work, the job may need more.";
            case SRUN_REPEATS_MEMORY ->
                "An srun seems to ask for memory too. Where it repeats the job's request, change both or take it out of srun:"
                        + " a step cannot start with more than its job has.";
            case REUSED_FILES ->
                "The job read " + Sizes.format(whole)
                        + " of files more than once. They count toward its memory, and with no room for them every pass would go to storage.";
            case REUSED_FAR_ABOVE_REQUEST ->
                "The job read " + Sizes.format(whole)
                        + " of files more than once, far more than it requested, so the advice does not hold them. With that much more memory it may run faster.";
            case GROWTH ->
                "Memory grew steadily, by about " + Sizes.format(whole)
                        + " over the run. If that is a leak, a longer run needs more.";
            case REACHES_LIMIT ->
                "At that pace the job reaches its memory limit in about " + Durations.format(reason.figure()) + ".";
            case SELF_SIZING_RUNTIME ->
                "Runtimes such as Java size themselves from the memory limit, and " + subject
                        + " ran here. Set its heap size (-Xmx for Java) before you change the request.";
            case SHARED_MEMORY_NOT_MEASURED ->
                "Add the size of any files that the job keeps in /dev/shm: they were not measured.";
            case MEMORY_PER_GPU ->
                "If the job has --mem-per-gpu, take that out: Slurm accepts only one way to ask for memory.";
            case PART_OF_REQUEST_ALLOWED ->
                "This site lets a job use " + whole + "% of its request. The advice allows for that.";
            case STEPS_MAY_ASK -> "If an srun repeats the job's request, change it there too.";
            case PART_OF_ARRAY ->
                "This fits only what is shown here, of an array of " + Amounts.count(whole, "task")
                        + ". For all of them, run: jobtally report " + subject;
        };
    }
}
