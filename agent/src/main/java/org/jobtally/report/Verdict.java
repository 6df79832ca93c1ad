package org.jobtally.report;

import java.util.Collections;
import java.util.Comparator;
import java.util.Objects;
import java.util.function.Predicate;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Figure;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.ProcessExit;
import org.jobtally.model.State;
import org.jobtally.model.advice.MemoryAdvice;
import org.jobtally.model.advice.Reason;
import org.jobtally.model.advice.ReusedFiles;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.Amounts;
import org.jobtally.support.Durations;
import org.jobtally.support.Sizes;
import org.jspecify.annotations.Nullable;

/** The first lines of a job's report: what happened, and what to do. */
final class Verdict {
    /** Bounds of a peak that differ by more are shown as a range. */
    private static final double RANGE_RATIO = 1.1;

    private static final double ALIKE_SHARE = 0.9;

    /** A job that used this much of its request is blamed only for a command that left the next share of it unused. */
    private static final double FULL_SHARE = 0.9;

    private static final double NOTABLE_SHARE = 0.25;

    /** A script names its command if it used this much of the command's CPU time. */
    private static final double LEADING_SHARE = 0.8;

    private Verdict() {}

    static void write(JobReport job, Page page) {
        String headline = headline(job);
        if (headline != null) {
            page.say(Page.Tone.STRONG, headline);
        }
        AdviceText.advise(page, need(job), job.advice());
        if (job.advice().split() != null) {
            page.say(Page.Tone.PLAIN, "The peak was one short phase, so it would pay to split the job: see below.");
        }
        job.incompleteReasons().forEach(reason -> page.say(Page.Tone.WARNING, "Incomplete: " + sentence(reason)));
    }

    /** A job can run on after the kernel has killed one of its processes. */
    static boolean ranOutOfMemory(JobReport job) {
        return job.outcome() == Outcome.OUT_OF_MEMORY || job.nodes().stream().anyMatch(JobReport.Node::hadMemoryKill);
    }

    static String sentence(String text) {
        return text.endsWith(".") ? text : text + ".";
    }

    /** Whether waste is laid at the commands' door. */
    static boolean blames(JobReport job) {
        Double wasted = job.memory().wastedByteSeconds();
        return !job.wholeNode() && !ranOutOfMemory(job) && wasted != null && wasted > 0;
    }

    private static @Nullable String headline(JobReport job) {
        String cause = CauseText.of(job);
        if (cause != null) {
            return cause;
        }
        if (ranOutOfMemory(job)) {
            return CauseText.memoryKill(job) + " The job still runs.";
        }
        ProcessExit failed = job.assessment().causeProgram();
        if (failed != null) {
            return "The job " + (job.outcome() == null ? "ended" : "exited with code 0") + ", but "
                    + CauseText.words(failed) + ".";
        }
        if (isStarved(job)) {
            Long refaulted = job.usage().get(Figure.REFAULT_BYTES);
            return "The job " + (job.state() == State.RUNNING ? "is" : "was") + " starved of memory: it read "
                    + (refaulted == null || refaulted == 0 ? "files" : Sizes.format(refaulted))
                    + " from storage again, for lack of room to keep its files.";
        }
        String ofGpus = new GpuText(job).headline();
        if (ofGpus != null) {
            return ofGpus;
        }
        if (job.wholeNode()) {
            return "This was a whole-node job: it was given all the memory, whatever it needed.";
        }
        CommandUse worst = job.commands().isEmpty() ? null : job.commands().get(0);
        double worstByteSeconds = worst == null ? 0 : Objects.requireNonNullElse(worst.wastedByteSeconds(), 0.0);
        MemoryUse fullest = fullestNode(job).memory();
        long requestedBytes = Objects.requireNonNullElse(fullest.requestedBytes(), 0L);
        long peakBytes = Objects.requireNonNullElse(fullest.peakBytes(), 0L);
        boolean full = requestedBytes > 0 && peakBytes >= FULL_SHARE * requestedBytes;
        if (full && worstByteSeconds < NOTABLE_SHARE * requestedBytes * job.elapsedSeconds()) {
            return "The job used "
                    + (peakBytes > requestedBytes ? "more than" : peakBytes < requestedBytes ? "nearly all" : "all")
                    + " the memory that it requested. " + Objects.toString(heaviest(job), "");
        }
        if (!blames(job)) {
            return heaviest(job);
        }
        double idleByteSeconds = Objects.requireNonNullElse(job.memory().idleByteSeconds(), 0.0);
        if (worst == null || (!full && idleByteSeconds > worstByteSeconds)) {
            return "The job sat idle: " + Amounts.byteSeconds(idleByteSeconds) + " went unused while no process ran.";
        }
        long nodes = job.nodes().stream()
                .filter(node ->
                        node.commands().stream().anyMatch(use -> use.command().equals(worst.command())))
                .count();
        return name(worst)
                + " wasted " + Table.size(worst.wastedBytes()) + " for "
                + Durations.format(worst.activeSeconds()) + (nodes > 1 ? " on " + Amounts.count(nodes, "node") : "")
                + ": " + peaks(worst);
    }

    static String name(CommandUse use) {
        return name(
                use,
                script -> script.processes() == use.processes()
                        || script.cpuSeconds() > LEADING_SHARE * use.cpuSeconds());
    }

    /** With the script that stands for the command, if one does. */
    private static String name(CommandUse use, Predicate<CommandUse.Script> stands) {
        return use.command()
                + use.scripts().stream()
                        .filter(stands)
                        .findFirst()
                        .map(script -> " " + script.script())
                        .orElse("");
    }

    private static boolean isStarved(JobReport job) {
        MemoryAdvice memory = job.advice().memory();
        return memory != null && memory.reason().kind() == Reason.Kind.STARVED;
    }

    private static boolean isStepKill(JobReport job) {
        MemoryAdvice memory = job.advice().memory();
        return memory != null && memory.reason().kind() == Reason.Kind.STEP_OUT_OF_MEMORY;
    }

    private static @Nullable String heaviest(JobReport job) {
        return job.commands().stream()
                .max(Comparator.comparingLong(CommandUse::peakRssBytes))
                .map(use ->
                        "The largest process was " + name(use, script -> script.peakRssBytes() == use.peakRssBytes())
                                + ", at " + Sizes.format(use.peakRssBytes()) + ".")
                .orElse(null);
    }

    private static String peaks(CommandUse use) {
        String peaked = Amounts.count(use.processes(), "process") + " peaked at ";
        if (use.processes() == 1) {
            return peaked + Sizes.format(use.peakRssBytes()) + ".";
        }
        return use.meanPeakRssBytes() >= ALIKE_SHARE * use.peakRssBytes()
                ? peaked + Sizes.format(use.meanPeakRssBytes()) + " each."
                : peaked + "up to " + Sizes.format(use.peakRssBytes()) + ".";
    }

    static JobReport.Node fullestNode(JobReport job) {
        return Collections.max(
                job.nodes(),
                Comparator.comparingLong(
                        node -> Objects.requireNonNullElse(node.memory().peakBytes(), -1L)));
    }

    private static String need(JobReport job) {
        JobReport.Node fullest = fullestNode(job);
        MemoryUse memory = fullest.memory();
        boolean several = job.nodes().size() > 1;
        boolean sameRequest = job.nodes().stream()
                .allMatch(node -> Objects.equals(node.memory().requestedBytes(), memory.requestedBytes()));
        String request = memory.requestedBytes() == null
                ? null
                : (job.wholeNode() ? "You were given " : "You requested ")
                        + Sizes.format(memory.requestedBytes())
                        + (several && sameRequest ? " a node" : "");
        if (memory.peakBytes() == null) {
            return request == null ? "The job's peak memory is not known." : request + "; the peak is not known.";
        }
        if (isStepKill(job)
                || (isStarved(job)
                        && !Objects.requireNonNull(job.advice().memory())
                                .steps()
                                .isEmpty())) {
            return request + ", but the step had a lower limit of its own.";
        }
        long reusedBytes = ReusedFiles.bytes(memory);
        String needed = ranOutOfMemory(job) || isStarved(job)
                ? "needed more"
                : (job.state() == State.RUNNING ? "so far needed " : "needed ")
                        + peak(memory)
                        + (several ? " on the fullest, " + fullest.node() : "");
        boolean cutShort = !ranOutOfMemory(job) && CauseText.of(job) != null;
        return (request == null ? "The job " + needed + (several ? "" : " of memory") : request + " and " + needed)
                + (reusedBytes == 0 || isStarved(job) || ranOutOfMemory(job)
                        ? ""
                        : ", and room for " + Sizes.format(reusedBytes) + " of files that it read again")
                + (cutShort ? " until then." : ".");
    }

    /** {@code 1.1 GiB}, or a range where the bounds differ. */
    static String peak(MemoryUse memory) {
        Long most = memory.peakBytes();
        if (most != null && memory.peakSource() == PeakSource.SAMPLES) {
            return "about " + Sizes.format(most);
        }
        return (isRange(memory) ? Table.size(memory.peakAtLeastBytes()) + " to " : "") + Table.size(most);
    }

    static boolean isRange(MemoryUse memory) {
        Long most = memory.peakBytes();
        Long least = memory.peakAtLeastBytes();
        return most != null
                && least != null
                && most > RANGE_RATIO * least
                && !Sizes.format(least).equals(Sizes.format(most));
    }
}
