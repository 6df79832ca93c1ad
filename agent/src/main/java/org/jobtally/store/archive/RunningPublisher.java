package org.jobtally.store.archive;

import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.JobDetails;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.State;
import org.jobtally.model.TaskRow;
import org.jobtally.support.Log;

/**
 * Publishes running jobs' figures in the archive, if the site asks for that. Rounds are jittered so that nodes do not
 * write together, and the next is timed from the end of the last, so a slow file server is asked less.
 */
record RunningPublisher(
        Archive archive,
        Duration interval,
        ScheduledExecutorService loop,
        Supplier<List<TrackedJob>> jobs,
        Function<TrackedJob, CompletableFuture<List<TaskRow>>> tasks) {

    /** A job's tasks take half a second to measure, so a round begins them all at once. */
    private record Begun(TrackedJob job, CompletableFuture<List<TaskRow>> tasks) {}

    @SuppressWarnings("FutureReturnValueIgnored")
    void scheduleRound() {
        double jitter = ThreadLocalRandom.current().nextDouble(0.75, 1.25);
        loop.schedule(
                Log.guarded(
                        "publishing running jobs",
                        () -> publish(jobs.get().stream()
                                .map(job -> new Begun(job, tasks.apply(job)))
                                .toList()
                                .iterator())),
                (long) (interval.toMillis() * jitter),
                TimeUnit.MILLISECONDS);
    }

    private void publish(Iterator<Begun> rest) {
        if (archive.isClosed()) {
            return;
        }
        if (!rest.hasNext()) {
            scheduleRound();
            return;
        }
        Begun next = rest.next();
        Log.ifFails(
                "publishing a running job",
                next.job()
                        .snapshot(true)
                        .thenComposeAsync(
                                record -> isPublished(record)
                                        ? next.tasks()
                                                .thenCompose(rows ->
                                                        archive.putRunning(new LiveJob(LiveJob.FORMAT, record, rows)))
                                        : CompletableFuture.completedFuture(false),
                                loop)
                        .whenCompleteAsync((published, failure) -> publish(rest), loop));
    }

    /** A job younger than one interval is left out, so that short jobs cost the file server nothing more. */
    private boolean isPublished(NodeRecord record) {
        return record.state() == State.RUNNING
                && record.uid() != null
                && record.elapsedSeconds() >= interval.toSeconds()
                && !record.details().scheduler().equals(JobDetails.RUN);
    }
}
