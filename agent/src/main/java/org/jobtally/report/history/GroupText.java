package org.jobtally.report.history;

import java.util.ArrayList;
import java.util.List;
import org.jobtally.model.history.GroupAdvice;
import org.jobtally.model.history.GroupAdvice.Caveat;
import org.jobtally.model.history.ResourceRequest;
import org.jobtally.report.AdviceText;
import org.jobtally.support.Amounts;
import org.jobtally.support.Json;
import org.jobtally.support.SlurmTime;
import org.jspecify.annotations.Nullable;

/**
 * A group's advice in words and in Slurm's options, as JSON has it.
 *
 * @param runs those that show their whole need
 */
public record GroupText(
        String group,
        @Nullable String user,
        int runs,
        int otherRuns,
        Changes changes,
        @Nullable Integer gpus,
        List<String> options,
        List<String> notes,
        GroupAdvice.@Nullable Range memorySpreadBytes,
        GroupAdvice.@Nullable Range elapsedSpreadSeconds,
        double atStakeByteSeconds) {

    /** Each is null where the request should stay. */
    public record Changes(
            @Nullable String mem,
            @Nullable String memPerCpu,
            @Nullable String time,
            @Nullable Integer cpus) implements Json.Inline {
        public static Changes of(ResourceRequest asked, ResourceRequest next) {
            boolean perCpu = next.perCpuBytes() != asked.perCpuBytes();
            return new Changes(
                    perCpu || (next.perCpuBytes() == 0 && next.bytes() != asked.bytes())
                            ? AdviceText.size(next.bytes())
                            : null,
                    perCpu ? AdviceText.size(next.perCpuBytes()) : null,
                    next.seconds() == asked.seconds() ? null : SlurmTime.format(next.seconds()),
                    next.cpus() == asked.cpus() ? null : Integer.valueOf(next.cpus()));
        }

        public List<String> options() {
            List<String> options = new ArrayList<>();
            if (mem != null) {
                options.add(memPerCpu != null ? "--mem-per-cpu=" + memPerCpu : "--mem=" + mem);
            }
            if (time != null) {
                options.add("--time=" + time);
            }
            if (cpus != null) {
                options.add("--cpus-per-task=" + cpus);
            }
            return options;
        }
    }

    static GroupText of(GroupAdvice advice) {
        Changes changes = Changes.of(advice.asked(), advice.next());
        List<String> notes = warnings(advice);
        if (!advice.caveats().contains(Caveat.TOO_FEW_RUNS)) {
            if (changes.mem() == null) {
                notes.add("Keep the memory: the runs leave no room to lower it safely.");
            }
            if (changes.time() == null) {
                notes.add("Keep the time limit: the runs leave no room to lower it safely.");
            }
            if (changes.cpus() == null) {
                notes.add("Keep the CPUs: the runs do not show that fewer would do.");
            }
        }
        return new GroupText(
                advice.group().name(),
                advice.user(),
                advice.runs().whole(),
                advice.runs().all() - advice.runs().whole(),
                changes,
                advice.gpus(),
                changes.options(),
                notes,
                advice.needBytes(),
                advice.seconds(),
                advice.stakeByteSeconds());
    }

    /** What to know before taking the advice. */
    static List<String> warnings(GroupAdvice advice) {
        GroupAdvice.RunCounts runs = advice.runs();
        List<String> notes = new ArrayList<>();
        Integer gpus = advice.gpus();
        if (gpus != null) {
            notes.add(
                    gpus == 0
                            ? "No run touched a GPU: ask for none, or check that the program finds one."
                            : "No run used more than " + Amounts.count(gpus, "GPU")
                                    + ": ask for that many on each node.");
        }
        for (Caveat caveat : advice.caveats()) {
            notes.add(
                    switch (caveat) {
                        case TOO_FEW_RUNS -> "Too few runs to lower a request: it takes 3 that completed.";
                        case FEW_RUNS -> "Few runs so far, so the margin is wide. It narrows with each one.";
                        case GROWING -> "The peaks still grow: allow more if the input does.";
                        case OPEN_MEMORY_KILL ->
                            Amounts.count(runs.outOfMemory(), "run")
                                    + " ran out of memory. The need is unknown, so the limit is at least doubled.";
                        case OPEN_TIMEOUT ->
                            Amounts.count(runs.timeouts(), "run")
                                    + " timed out. The time needed is unknown, so the limit is at least doubled.";
                    });
        }
        if (runs.outOfMemory() > 0 && !advice.caveats().contains(Caveat.OPEN_MEMORY_KILL)) {
            notes.add(
                    Amounts.count(runs.outOfMemory(), "run") + " ran out of memory, below what others completed with.");
        }
        if (runs.partial() > 0) {
            notes.add(Amounts.count(runs.partial(), "failed or incomplete run") + " can only raise the advice.");
        }
        return notes;
    }
}
