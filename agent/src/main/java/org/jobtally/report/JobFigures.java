package org.jobtally.report;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jobtally.model.CpuUse;
import org.jobtally.model.Fact;
import org.jobtally.model.Figure;
import org.jobtally.model.JobDetails;
import org.jobtally.model.MemoryUse;
import org.jobtally.model.Outcome;
import org.jobtally.model.PeakSource;
import org.jobtally.model.ProcessExit;
import org.jobtally.model.State;
import org.jobtally.model.merge.JobReport;
import org.jobtally.support.Amounts;
import org.jobtally.support.Durations;
import org.jobtally.support.SafeText;
import org.jobtally.support.Sizes;
import org.jobtally.support.SlurmTime;

/** The labelled facts at the foot of a job's report. */
final class JobFigures {
    private static final int MOST_NAME_LENGTH = 60;
    private static final int MOST_FAILURES = 3;
    private static final long NOTABLE_BYTES = 32 * Sizes.MIB;
    private static final double NOTABLE_SHARE = 0.1;
    private static final double NOTABLE_GAP_SECONDS = 0.1;

    private JobFigures() {}

    static void write(JobReport job, Instant now, Page page) {
        page.fact("Job", job(job, now));
        page.facts(
                "Failed",
                job.assessment().failures().stream()
                        .limit(MOST_FAILURES)
                        .map(JobFigures::failure)
                        .toList());
        page.facts("Memory", memory(job));
        if (job.cpu().seconds() != null) {
            page.fact("CPU", cpu(job, job.cpu().seconds()));
        }
        new GpuText(job).facts(page);
        Long read = job.usage().get(Figure.READ_BYTES);
        Long written = job.usage().get(Figure.WRITE_BYTES);
        if (read != null && written != null && Math.max(read, written) >= NOTABLE_BYTES) {
            page.fact("Storage", Sizes.format(read) + " read and " + Sizes.format(written) + " written.");
        }
    }

    static String outcome(JobReport job) {
        if (job.state() == State.RUNNING) {
            return Verdict.ranOutOfMemory(job) ? "running (OOM)" : "running";
        }
        Outcome outcome = job.outcome();
        return outcome == null
                ? "ended"
                : outcome == Outcome.TIMEOUT
                        ? "timed out"
                        : outcome.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    private static String job(JobReport job, Instant now) {
        StringBuilder text = new StringBuilder(job.displayId());
        if (job.labels().name() != null) {
            text.append(" (")
                    .append(SafeText.truncate(job.labels().name(), MOST_NAME_LENGTH))
                    .append(')');
        }
        if (job.user() != null || job.uid() != null) {
            text.append(" of ").append(job.user() != null ? job.user() : "uid " + job.uid());
        }
        text.append(" on ")
                .append(
                        job.nodes().size() == 1
                                ? job.nodes().get(0).node()
                                : Amounts.count(job.nodes().size(), "node"))
                .append(job.attempt() > 0 ? ", attempt " + job.attempt() : "")
                .append(": ")
                .append(job.state() == State.RUNNING ? "running" : outcome(job));
        if (job.outcome() == Outcome.FAILED && job.exitCode() != null) {
            text.append(" with exit code ").append(job.exitCode());
        }
        text.append(job.state() == State.RUNNING ? " for " : " after ").append(Durations.format(job.elapsedSeconds()));
        Double suspended = job.usage().get(Figure.SUSPENDED_SECONDS);
        if (suspended != null && suspended > 0) {
            text.append(" (").append(Durations.format(suspended)).append(" of it suspended)");
        }
        if (job.processes() != null) {
            text.append(", ").append(Amounts.count(job.processes(), "process"));
        }
        text.append('.');
        if (job.state() == State.RUNNING) {
            text.append(" The figures are ")
                    .append(Durations.format((double)
                            Math.max(1, Duration.between(job.sampledAt(), now).toSeconds())))
                    .append(" old (")
                    .append(job.sampledAt().truncatedTo(ChronoUnit.SECONDS))
                    .append(").");
        }
        Long limit = job.labels().get(Fact.TIME_LIMIT_SECONDS);
        if (limit != null) {
            text.append(" Time limit: ").append(SlurmTime.format(limit)).append('.');
        }
        if (job.ambiguousRecords() > 0) {
            text.append(' ')
                    .append(Amounts.count(job.ambiguousRecords(), "process"))
                    .append(" on its CPUs could not be placed in any one job.");
        }
        return text.toString();
    }

    private static String failure(ProcessExit exit) {
        return CauseText.words(exit)
                + (exit.processes() > 1 ? ", " + Amounts.count(exit.processes(), "time") + ", last " : ", ")
                + Durations.format(exit.endSeconds()) + " into the job.";
    }

    private static List<String> memory(JobReport job) {
        MemoryUse memory = job.memory();
        List<String> lines = new ArrayList<>();
        double requestedByteSeconds = job.nodes().stream()
                .mapToDouble(
                        node -> Objects.requireNonNullElse(node.memory().requestedBytes(), 0L) * node.elapsedSeconds())
                .sum();
        if (!Verdict.ranOutOfMemory(job)
                && memory.wastedByteSeconds() != null
                && memory.wastedByteSeconds() > 0
                && requestedByteSeconds > 0) {
            lines.add(Amounts.byteSeconds(memory.wastedByteSeconds()) + " went unused, "
                    + Amounts.percent(memory.wastedByteSeconds() / requestedByteSeconds)
                    + (job.wholeNode() ? " of what was given." : " of what was requested."));
        } else if (memory.requestedBytes() == null) {
            lines.add(
                    job.labels().scheduler().equals(JobDetails.RUN)
                            ? "To see what a request would waste, give it to run as --mem."
                            : "The request is unknown or unlimited, so no waste is counted.");
        }
        long peakBytes = Objects.requireNonNullElse(memory.peakBytes(), 0L);
        double notableBytes = Math.max((double) NOTABLE_BYTES, NOTABLE_SHARE * peakBytes);
        if (memory.cacheBytes() != null && memory.cacheBytes() >= notableBytes) {
            boolean inflated = memory.cgroupPeakBytes() != null && memory.cgroupPeakBytes() - peakBytes >= notableBytes;
            lines.add("The kernel also kept up to " + Sizes.format(memory.cacheBytes())
                    + " of files in its cache, which it gives back on demand."
                    + (inflated
                            ? " sacct and seff can count that, and say up to " + Table.size(memory.cgroupPeakBytes())
                                    + "."
                            : ""));
        }
        if (memory.sharedBytes() != null && memory.sharedBytes() >= notableBytes) {
            lines.add("The peak includes shared memory and files in /dev/shm, of up to "
                    + Sizes.format(memory.sharedBytes()) + ".");
        }
        if (memory.peakSource() == PeakSource.CGROUP
                && !Verdict.ranOutOfMemory(job)
                && Verdict.isRange(Verdict.fullestNode(job).memory())) {
            lines.add("The need is a range: its low end was seen, and its high end cannot be ruled out.");
        }
        if (memory.peakSource() == PeakSource.PROCESSES) {
            lines.add("With no memory cgroup to read, the peak comes from the processes alone. Memory that they share"
                    + " may count more than once.");
        } else if (memory.peakSource() == PeakSource.CGROUP && !memory.peakFinal() && job.state() == State.ENDED) {
            lines.add("The peak is not final: the job's cgroup was last read before its last process ended.");
        }
        return lines;
    }

    private static String cpu(JobReport job, double seconds) {
        CpuUse cpu = job.cpu();
        String text = Durations.format(seconds) + " in all";
        if (job.elapsedSeconds() > 0) {
            text += ": on average " + Amounts.decimal(seconds / job.elapsedSeconds())
                    + (cpu.allocated() == null ? " CPUs" : " of " + Amounts.count(cpu.allocated(), "CPU")) + " busy";
        }
        Double gap = cpu.unattributedSeconds();
        if (gap != null && gap >= Math.max(NOTABLE_GAP_SECONDS, NOTABLE_SHARE * seconds)) {
            text += ". The kernel counted " + Durations.format(gap) + " more"
                    + (job.complete()
                            ? " outside the processes, as for cleaning up after them"
                            : " than the recorded processes used");
        }
        return text + ".";
    }
}
