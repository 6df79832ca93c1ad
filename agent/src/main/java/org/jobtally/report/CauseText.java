package org.jobtally.report;

import java.util.Map;
import java.util.Objects;
import org.jobtally.model.Fact;
import org.jobtally.model.JobDetails;
import org.jobtally.model.OomVictim;
import org.jobtally.model.Outcome;
import org.jobtally.model.ProcessExit;
import org.jobtally.model.State;
import org.jobtally.model.StepUse;
import org.jobtally.model.advice.MemoryKills;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.Durations;
import org.jobtally.support.Sizes;
import org.jobtally.support.SlurmTime;
import org.jspecify.annotations.Nullable;

/** Why a job did not complete, in one sentence. */
final class CauseText {
    /** The signals that a program brings on itself. */
    private static final Map<Integer, String> CRASHES = Map.of(
            4, "died of an illegal instruction (SIGILL)",
            6, "aborted (SIGABRT)",
            7, "died of a bus error (SIGBUS)",
            8, "died of an arithmetic error (SIGFPE)",
            11, "died of a segmentation fault (SIGSEGV)",
            24, "passed its CPU time limit (SIGXCPU)",
            25, "passed its file size limit (SIGXFSZ)");

    private static final Map<Integer, String> SIGNALS = Map.of(
            1, "SIGHUP", 2, "SIGINT", 3, "SIGQUIT", 9, "SIGKILL", 10, "SIGUSR1", 12, "SIGUSR2", 13, "SIGPIPE", 15,
            "SIGTERM");

    private CauseText() {}

    /** Null for a job that completed, still runs, or ended in a way that is not known. */
    static @Nullable String of(JobReport job) {
        Outcome outcome = job.outcome();
        if (outcome == null || job.state() == State.RUNNING) {
            return null;
        }
        ProcessExit program = job.assessment().causeProgram();
        String running = program == null ? "." : ", while " + program.program() + " was running.";
        String after = " after " + Durations.format(job.elapsedSeconds());
        Long limit = job.labels().get(Fact.TIME_LIMIT_SECONDS);
        int status = Objects.requireNonNullElse(job.exitCode(), 0);
        return switch (outcome) {
            case COMPLETED -> null;
            case OUT_OF_MEMORY -> memoryKill(job);
            case TIMEOUT ->
                "The job ran out of time" + (limit == null ? after : " at its limit of " + SlurmTime.format(limit))
                        + running;
            case CANCELLED -> "The job was cancelled" + after + running;
            case KILLED ->
                CRASHES.containsKey(status - ProcessExit.SIGNAL_BASE)
                        ? failure(program, status)
                        : "The job was killed"
                                + (status > ProcessExit.SIGNAL_BASE ? " by " + signal(status) : "")
                                + after
                                + running;
            case FAILED -> failure(program, status);
        };
    }

    /** Also for a job that runs on. */
    static String memoryKill(JobReport job) {
        JobReport.Node node = job.nodes().stream()
                .filter(JobReport.Node::hadMemoryKill)
                .findFirst()
                .orElse(Verdict.fullestNode(job));
        StepUse step = node.steps().stream()
                .filter(one -> MemoryKills.wasAtOwnLimit(node, one))
                .findFirst()
                .orElse(null);
        Long askedBytes = (step == null ? node.memory() : step.memory()).requestedBytes();
        Long limitBytes = step == null && askedBytes != null ? Long.valueOf(MemoryKills.limitBytes(node)) : askedBytes;
        String text = (step == null ? "The job" : "Step " + step.step()) + " ran out of memory"
                + (job.nodesExpected() > 1 ? " on " + node.node() : "")
                // The request of a run limits nothing.
                + (limitBytes == null || job.labels().scheduler().equals(JobDetails.RUN)
                        ? ""
                        : (step == null ? " at its limit of " : " at its own limit of ") + Sizes.format(limitBytes));
        OomVictim victim = job.oomVictim();
        if (victim == null) {
            return text + ".";
        }
        ProcessExit program = job.assessment().causeProgram();
        // The kernel kills the largest process, but a small one can also have been killed by someone else.
        boolean sure = limitBytes != null && victim.peakRssBytes() >= limitBytes / 2;
        return text + ": the kernel " + (sure ? "" : "most likely ") + "killed "
                + (program != null && program.command().equals(victim.command()) ? program.program() : victim.command())
                + " at " + Sizes.format(victim.peakRssBytes()) + ".";
    }

    private static String failure(@Nullable ProcessExit program, int status) {
        boolean crashed = CRASHES.containsKey(status - ProcessExit.SIGNAL_BASE);
        if (program == null) {
            return crashed
                    ? "The job crashed: a program " + CRASHES.get(status - ProcessExit.SIGNAL_BASE) + "."
                    : "The job failed" + (status == 0 ? "." : " with exit code " + status + ".");
        }
        return status == 0 || status == program.status()
                ? (crashed ? "The job crashed: " : "The job failed: ") + words(program) + "."
                : "The job failed with exit code " + status + ", after " + words(program) + ".";
    }

    /** {@code samtools sort exited with code 1}. */
    static String words(ProcessExit exit) {
        if (exit.launcher() && (exit.status() == 126 || exit.status() == 127)) {
            return exit.program() + " could not " + (exit.status() == 127 ? "find" : "run") + " a command (exit code "
                    + exit.status() + ")";
        }
        return exit.program() + " "
                + (exit.signal() == null
                        ? "exited with code " + exit.status()
                        : CRASHES.getOrDefault(exit.signal(), "was killed by " + signal(exit.status())));
    }

    private static String signal(int status) {
        int signal = status - ProcessExit.SIGNAL_BASE;
        return SIGNALS.getOrDefault(signal, "signal " + signal);
    }
}
