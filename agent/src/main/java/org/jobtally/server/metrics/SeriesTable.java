package org.jobtally.server.metrics;

import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jobtally.model.CommandUse;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.store.Viewer;
import org.jobtally.support.config.Config;

/** Every series about jobs, within the caps. It needs no timer: old jobs go whenever it is used. Not thread-safe. */
final class SeriesTable {
    /** Twice the longest that a scrape leaves a running job unread. */
    private static final long UNSEEN_NANOS = TimeUnit.MINUTES.toNanos(2);

    private final int commandsPerJob;
    private final int maxJobs;
    private final long keepEndedNanos;
    private final Instant agentStart;
    private final LongSupplier nanoClock;
    private final NodeTotals totals;
    private final Map<Attempt, JobSeries> running = new HashMap<>();
    /** Oldest first. */
    private final Map<Attempt, JobSeries> ended = new LinkedHashMap<>();

    private int shownJobs;
    private double overflowCpuSeconds;

    private record Attempt(String jobId, Instant start) {}

    SeriesTable(Config config, Instant agentStart, LongSupplier nanoClock) {
        commandsPerJob = config.get(MetricsKeys.COMMANDS_PER_JOB);
        maxJobs = config.get(MetricsKeys.MAX_JOBS);
        keepEndedNanos = config.get(MetricsKeys.KEEP_ENDED).toNanos();
        this.agentStart = agentStart;
        this.nanoClock = nanoClock;
        totals = new NodeTotals(config.get(MetricsKeys.NODE_COMMANDS));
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
        job.account.update(commands, nowNanos);
        if (job.shown) {
            job.commands.update(commands);
        } else {
            overflowCpuSeconds += gained;
        }
        if (job.ended) {
            job.account.release(nowNanos);
            running.remove(attempt);
            ended.put(attempt, job);
            dropEnded(old -> nowNanos - old.seenNanos > keepEndedNanos || ended.size() > maxJobs + 1);
        }
    }

    /** Drops the jobs that ended long enough ago, and those that stopped appearing without a last record. */
    void expire() {
        long nowNanos = nanoClock.getAsLong();
        dropEnded(job -> nowNanos - job.seenNanos > keepEndedNanos);
        for (Iterator<JobSeries> jobs = running.values().iterator(); jobs.hasNext(); ) {
            JobSeries job = jobs.next();
            if (nowNanos - job.seenNanos > Math.max(keepEndedNanos, UNSEEN_NANOS)) {
                job.account.release(nowNanos);
                shownJobs -= job.shown ? 1 : 0;
                jobs.remove();
            }
        }
    }

    /** The jobs with series. Of two attempts with one id, the newer has them. */
    Collection<JobSeries> shown(Viewer viewer) {
        Map<String, JobSeries> byId = new TreeMap<>();
        for (Map<Attempt, JobSeries> jobs : List.of(ended, running)) {
            for (JobSeries job : jobs.values()) {
                if (job.shown && viewer.sees(job.uid)) {
                    byId.merge(job.jobId, job, (first, second) -> first.start.isAfter(second.start) ? first : second);
                }
            }
        }
        byId.remove(CommandUse.OTHER);
        return byId.values();
    }

    boolean hasJobOf(long uid) {
        return Stream.concat(running.values().stream(), ended.values().stream())
                .anyMatch(job -> job.uid != null && job.uid == uid);
    }

    /** The running jobs past the cap. */
    List<JobSeries> overflow() {
        return heldJobs() == shownJobs
                ? List.of()
                : running.values().stream().filter(job -> !job.shown).toList();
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
        dropEnded(old -> shownJobs >= maxJobs && record.state() == State.RUNNING);
        boolean shown = shownJobs < maxJobs;
        shownJobs += shown ? 1 : 0;
        return new JobSeries(
                record, shown, commandsPerJob, totals.new Account(record.start().isBefore(agentStart)));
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
