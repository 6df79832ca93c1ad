package org.jobtally.server;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jobtally.collect.Collector;
import org.jobtally.collect.LiveSnapshot;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.TaskRow;
import org.jobtally.model.merge.Findings;
import org.jobtally.report.tasks.TaskRows;
import org.jobtally.server.metrics.JobSample;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jobtally.store.local.Recorder;
import org.jspecify.annotations.Nullable;

/** The scheduler's jobs that run on this node, for threads that may wait. The kernel loop is asked a batch at a time. */
final class RunningJobs implements JobSource {
    /** Few enough to hold the loop only briefly, and to keep their records small in the heap. */
    private static final int BATCH_JOBS = 32;

    /** Each holds a copy of a ledger. More would outlive a young collection, and soon cost a full one. */
    private static final int BATCH_SNAPSHOTS = 8;

    private static final long TIMEOUT_SECONDS = 10;

    private final Executor loop;
    private final Collector collector;
    private final Recorder recorder;
    private final ScrapeSchedule<TrackedJob> schedule = new ScrapeSchedule<>(TrackedJob::revision, System::nanoTime);

    RunningJobs(Executor loop, Collector collector, Recorder recorder) {
        this.loop = loop;
        this.collector = collector;
        this.recorder = recorder;
    }

    @Override
    public String location() {
        return "the running jobs";
    }

    @Override
    public void find(JobId id, Viewer viewer, Findings findings) throws IOException {
        read(select(id, viewer), job -> job.snapshot(true), findings::record);
    }

    @Override
    public void processes(NodeRecord record, Viewer viewer, Consumer<ProcessRow> rows) throws IOException {
        for (TrackedJob job : select(job -> viewer.sees(job.facts().uid)
                && job.facts().node.equals(record.node())
                && job.facts().jobId.equals(record.jobId())
                && job.start().equals(record.start()))) {
            recorder.rows(job, record, rows);
        }
    }

    /** None of these has ended. */
    @Override
    public void scan(JobFilter filter, Viewer viewer, Findings findings) {}

    @Override
    public void running(long uid, Viewer viewer, Findings findings) throws IOException {
        if (viewer.sees(uid)) {
            records(new Viewer(uid, false), findings::record);
        }
    }

    @Override
    public void tasks(@Nullable JobId id, Viewer viewer, Consumer<TaskRow> rows) throws IOException {
        // Each takes half a second, so a batch does not wait for the one before it.
        List<CompletableFuture<List<TaskRow>>> begun = new ArrayList<>();
        read(select(id, viewer), job -> CompletableFuture.completedFuture(List.of(TaskRows.of(job))), begun::addAll);
        for (CompletableFuture<List<TaskRow>> ofJob : begun) {
            await(ofJob).forEach(rows);
        }
    }

    void records(Viewer viewer, Consumer<NodeRecord> records) throws IOException {
        read(select(null, viewer), job -> job.snapshot(false), records);
        recorder.unsaved().stream().filter(viewer::sees).forEach(records);
    }

    /** Gives those whose figures may have moved since the last call. */
    void samples(Consumer<JobSample> samples) throws IOException {
        List<Supplier<LiveSnapshot>> read = new ArrayList<>();
        read(await(CompletableFuture.supplyAsync(this::dueForScrape, loop)), this::glance, read::add);
        for (int from = 0; from < read.size(); from += BATCH_SNAPSHOTS) {
            List<Supplier<LiveSnapshot>> batch = read.subList(from, Math.min(read.size(), from + BATCH_SNAPSHOTS));
            for (LiveSnapshot job : await(CompletableFuture.supplyAsync(
                    () -> batch.stream().map(Supplier::get).toList(), loop))) {
                samples.accept(new JobSample(job.toRecord(), job.rssBytes(), job.vmBytes()));
            }
        }
    }

    private CompletableFuture<Supplier<LiveSnapshot>> glance(TrackedJob job) {
        schedule.read(job);
        return job.glance();
    }

    private List<TrackedJob> dueForScrape() {
        List<TrackedJob> jobs = scheduled(job -> true);
        schedule.forgetAllBut(jobs);
        jobs.removeIf(job -> !schedule.isDue(job));
        return jobs;
    }

    private List<TrackedJob> select(@Nullable JobId id, Viewer viewer) throws IOException {
        return select(job -> viewer.sees(job.facts().uid)
                && (id == null
                        || id.matches(
                                job.facts().cluster,
                                job.facts().jobId,
                                job.facts().details())));
    }

    private List<TrackedJob> select(Predicate<TrackedJob> wanted) throws IOException {
        return await(CompletableFuture.supplyAsync(() -> scheduled(wanted), loop));
    }

    /** A job of {@code run} is its caller's alone, and its processes count in the job around it. */
    private List<TrackedJob> scheduled(Predicate<TrackedJob> wanted) {
        List<TrackedJob> jobs = new ArrayList<>(collector.jobs());
        jobs.removeIf(job -> !job.facts().isScheduled() || !wanted.test(job));
        return jobs;
    }

    private <T> void read(List<TrackedJob> jobs, Function<TrackedJob, CompletableFuture<T>> view, Consumer<T> results)
            throws IOException {
        for (int from = 0; from < jobs.size(); from += BATCH_JOBS) {
            List<TrackedJob> batch = jobs.subList(from, Math.min(jobs.size(), from + BATCH_JOBS));
            // Asking from the loop, and waiting once for all, costs two wake-ups a batch.
            await(CompletableFuture.completedFuture(batch).thenComposeAsync(some -> viewAll(some, view), loop))
                    .forEach(results);
        }
    }

    private <T> CompletableFuture<List<T>> viewAll(
            List<TrackedJob> batch, Function<TrackedJob, CompletableFuture<T>> view) {
        List<CompletableFuture<T>> views = batch.stream().map(view).toList();
        return CompletableFuture.allOf(views.toArray(CompletableFuture[]::new))
                .thenApply(done -> views.stream().map(CompletableFuture::join).toList());
    }

    private static <T> T await(CompletableFuture<T> work) throws IOException {
        try {
            return work.get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw new IOException("cannot read the running jobs: " + e.getCause(), e);
        } catch (TimeoutException e) {
            throw new IOException("the running jobs could not be read within " + TIMEOUT_SECONDS + " s", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        }
    }
}
