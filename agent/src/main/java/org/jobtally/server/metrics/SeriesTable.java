package org.jobtally.server.metrics;

import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jobtally.model.CommandUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;

/** Every series about jobs, within the caps. It needs no timer: old jobs go whenever it is used. Not thread-safe. */
final class SeriesTable {
    /** How many of each job's commands may earn a node-wide name. */
    private static final int LEADERS = 5;

    private final SeriesLimits limits;
    private final Instant agentStart;
    private final LongSupplier nanoClock;
    private final NodeTotals totals;
    private final Map<Attempt, JobSeries> running = new HashMap<>();
    /** Oldest first. */
    private final Map<Attempt, JobSeries> ended = new LinkedHashMap<>();

    private int shownJobs;
    private double overflowCpuSeconds;

    private record Attempt(String jobId, Instant start) {}

    SeriesTable(SeriesLimits limits, Instant agentStart, LongSupplier nanoClock) {
        this.limits = limits;
        this.agentStart = agentStart;
        this.nanoClock = nanoClock;
        totals = new NodeTotals(limits.nodeCommands());
    }

    /** Takes a running job's latest figures or an ended job's last. A sample that arrives after the end is ignored. */
    void update(JobSample sample) {
        NodeRecord record = sample.record();
        Attempt attempt = new Attempt(record.jobId(), record.start());
        // A `run` inside a job would count its processes twice, and would let any user make series.
        if (ended.containsKey(attempt) || record.details().scheduler().equals(JobDetails.RUN)) {
            return;
        }
        long nowNanos = nanoClock.getAsLong();
        JobSeries job = running.computeIfAbsent(attempt, unused -> open(record));
        double gained = job.update(sample, nowNanos);
        Map<String, CommandFigures> commands = CommandFigures.byLabel(record);
        Map<String, Double> weights = JobCommands.weights(commands);
        List<String> ranked = JobCommands.ranked(weights);
        job.account.update(commands, ranked.subList(0, Math.min(LEADERS, ranked.size())), nowNanos);
        if (job.shown) {
            job.commands.update(commands, weights, ranked);
        } else {
            overflowCpuSeconds += gained;
        }
        if (job.ended) {
            job.account.release(nowNanos);
            running.remove(attempt);
            ended.put(attempt, job);
            dropEnded(old ->
                    nowNanos - old.seenNanos > limits.keepEnded().toNanos() || ended.size() > limits.maxJobs() + 1);
        }
    }

    /** Drops the jobs that ended long enough ago, and those that stopped appearing without a last record. */
    void expire() {
        long nowNanos = nanoClock.getAsLong();
        dropEnded(job -> nowNanos - job.seenNanos > limits.keepEnded().toNanos());
        long patienceNanos = Math.max(limits.keepEnded().toNanos(), TimeUnit.MINUTES.toNanos(2));
        for (Iterator<JobSeries> jobs = running.values().iterator(); jobs.hasNext(); ) {
            JobSeries job = jobs.next();
            if (nowNanos - job.seenNanos > patienceNanos) {
                job.account.release(nowNanos);
                shownJobs -= job.shown ? 1 : 0;
                jobs.remove();
            }
        }
    }

    /** The jobs with series. Of two attempts with one id, the newer has them. */
    Collection<JobSeries> shown() {
        Map<String, JobSeries> byId = new HashMap<>();
        for (Map<Attempt, JobSeries> jobs : List.of(ended, running)) {
            for (JobSeries job : jobs.values()) {
                if (job.shown) {
                    byId.merge(job.jobId, job, (first, second) -> first.start.isAfter(second.start) ? first : second);
                }
            }
        }
        byId.remove(CommandUse.OTHER);
        return byId.values();
    }

    /** The running jobs past the cap. */
    List<JobSeries> overflow() {
        return running.values().stream().filter(job -> !job.shown).toList();
    }

    double overflowCpuSeconds() {
        return overflowCpuSeconds;
    }

    int heldJobs() {
        return running.size() + ended.size();
    }

    NodeTotals totals() {
        return totals;
    }

    private JobSeries open(NodeRecord record) {
        dropEnded(old -> shownJobs >= limits.maxJobs() && record.state() == State.RUNNING);
        boolean shown = shownJobs < limits.maxJobs();
        shownJobs += shown ? 1 : 0;
        return new JobSeries(
                record,
                shown,
                limits.commandsPerJob(),
                totals.new Account(record.start().isBefore(agentStart)));
    }

    private void dropEnded(Predicate<JobSeries> whileTrue) {
        for (Iterator<JobSeries> jobs = ended.values().iterator(); jobs.hasNext(); ) {
            JobSeries job = jobs.next();
            if (!whileTrue.test(job)) {
                return;
            }
            shownJobs -= job.shown ? 1 : 0;
            jobs.remove();
        }
    }
}
