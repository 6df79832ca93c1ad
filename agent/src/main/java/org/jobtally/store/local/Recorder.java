package org.jobtally.store.local;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jobtally.collect.JobFacts;
import org.jobtally.collect.TrackedJob;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.Outcome;
import org.jobtally.model.ProcessRow;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jobtally.support.Amounts;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a node's jobs on disk from their start to their end, and across the agent's restarts. Call it on the kernel
 * loop unless a method says otherwise; nothing that it does there waits for the disk.
 */
public final class Recorder implements AutoCloseable {
    /** Past it, a summary's files are not written; records and checkpoints are tried again. */
    private static final int MAX_WAITING_WRITES = 8192;

    private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(10);
    /** With the waits of the other parts, these fit in the 30 s that the systemd unit allows for a stop. */
    private static final Duration LAST_SAVE = Duration.ofSeconds(15);

    private static final Duration LAST_WRITES = Duration.ofSeconds(2);

    private final ScheduledExecutorService loop;
    private volatile StoreSettings settings;
    private final StateLayout layout;
    private final FileChannel lock;
    private final String bootId;
    private final UserNames userNames;
    private final WorkerPool disk = new WorkerPool("store", 1, MAX_WAITING_WRITES);
    private final RowBacklog backlog;
    private final StoreSource source;
    private final Recovery recovery;
    private final RetentionClock clock = new RetentionClock(Instant::now);
    private final Retention retention;
    private final EndedJobs ended;
    private final Checkpoints checkpoints;
    private final IdentityHashMap<TrackedJob, OpenJob> open = new IdentityHashMap<>();
    private final List<Consumer<NodeRecord>> endListeners = new CopyOnWriteArrayList<>();
    private volatile @Nullable Fallback fallback;

    /** Another place for an ended job. It may block, and several threads call it at once. */
    @FunctionalInterface
    public interface Fallback {
        void put(NodeRecord record, DiskFiles.Content rows) throws IOException;
    }

    /**
     * What the store has done since the agent started, and what waits.
     *
     * @param unsavedJobs ended jobs that wait in memory for the disk
     * @param droppedJobs ended jobs that were given up, since too many waited
     * @param damagedFiles those set aside at start-up
     * @param storeBytes the disk space of ended jobs
     */
    public record Counters(
            long storedJobs,
            long unsavedJobs,
            long droppedJobs,
            long writeFailures,
            long lostRows,
            long damagedFiles,
            long waitingWrites,
            long storeBytes) {}

    Recorder(ScheduledExecutorService loop, StoreSettings settings, String bootId, UserNames userNames)
            throws IOException {
        this.loop = loop;
        this.settings = settings;

        this.bootId = bootId;
        this.userNames = userNames;
        layout = new StateLayout(settings.stateDir());
        Files.createDirectories(layout.root());
        lock = layout.lock();
        for (Path directory : List.of(layout.running(), layout.jobs(), layout.summaries(), layout.damaged())) {
            Files.createDirectories(directory, DiskFiles.PRIVATE_DIRECTORY);
        }
        backlog = new RowBacklog(disk, MemoryBackedDirectory.of(layout.root()));
        recovery = new Recovery(layout);
        retention = new Retention(layout, settings.within(backlog.memory));
        ended = new EndedJobs(layout, disk, retention);
        source = new StoreSource(layout, ended);
        checkpoints = new Checkpoints(loop, disk, settings.checkpointInterval(), bootId, this::nameOwner);
    }

    /** Locks the state directory and reads what an earlier agent left. It blocks; its exception is one clear line. */
    public static Recorder open(ScheduledExecutorService loop, StoreSettings settings) throws IOException {
        String bootId =
                Files.readAllLines(Path.of("/proc/sys/kernel/random/boot_id")).get(0);
        try {
            return new Recorder(loop, settings, bootId, new UserNames());
        } catch (IOException e) {
            throw new IOException(
                    "cannot use the state directory " + settings.stateDir() + ": " + DiskFiles.cause(e), e);
        }
    }

    /**
     * Adds a listener for each job on disk; add them all before the first job, from any thread. It runs on the disk's
     * thread. If it throws it is called again later, and after a crash it may get a job twice.
     */
    public void onStored(Consumer<StoredJob> listener) {
        ended.listeners.add(listener);
    }

    /** Takes new limits on age and space; that on a job's rows holds for the jobs to come. Any thread. */
    public void useLimits(StoreSettings reloaded) {
        if (!reloaded.equals(settings)) {
            settings = reloaded;
            retention.use(reloaded.within(backlog.memory));
        }
    }

    /** Sets where the ended jobs go that the state directory has not taken when the agent stops. Any thread. */
    public void fallBackOn(Fallback archive) {
        fallback = archive;
    }

    /** Adds a listener that gets each finished job once, on the loop, whatever becomes of the disk. Any thread. */
    public void onEnded(Consumer<NodeRecord> listener) {
        endListeners.add(listener);
    }

    /**
     * Starts to record a job, or takes it up from an earlier agent's checkpoint.
     *
     * @param identities words that tell the job from a requeue under the same id, as the inode numbers of its cgroup's
     *     directories do. They are asked for at each checkpoint, since the directories appear one by one.
     * @return whether it was taken up
     */
    public boolean track(TrackedJob job, Supplier<List<String>> identities) {
        RunningFiles resumed = resume(job, identities.get());
        SavedJob saved = resumed == null ? null : recovery.running.remove(resumed);
        RunningFiles files = resumed != null ? resumed : RunningFiles.fresh(layout, job.facts().jobId);
        OpenJob tracked = new OpenJob(job, identities, files, rowWriter(files, saved));
        job.sink(tracked.rows);
        open.put(job, tracked);
        checkpoints.add(tracked);
        if (clock.isConfirmedBy(job.start())) {
            retention.expireBy(clock);
        }
        return saved != null;
    }

    /** The checkpoints of this boot that {@link #track} has not taken up, each with the identities that it was saved with. */
    public Map<NodeRecord, List<String>> interrupted() {
        return recovery.running.values().stream()
                .filter(saved -> saved.bootId().equals(bootId))
                .collect(Collectors.toMap(saved -> saved.checkpoint().record(), SavedJob::identities, (a, b) -> a));
    }

    /**
     * Saves the job as it stands, so that figures that are about to be shown survive a crash. Any thread. It never fails:
     * the result is false if the disk has not taken the job within two seconds.
     */
    public CompletableFuture<Boolean> checkpoint(TrackedJob job) {
        return CompletableFuture.supplyAsync(() -> Optional.ofNullable(open.get(job)), loop)
                .thenComposeAsync(
                        found -> found.map(this::saveNow).orElse(CompletableFuture.completedFuture(true)), loop)
                .orTimeout(EndedJobs.HOOK_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(failure -> false);
    }

    /** Ends a tracked job and stores it. A failed or hung disk still gives the record, within two seconds. */
    public CompletableFuture<StoredJob> finish(TrackedJob job, @Nullable Outcome outcome) {
        OpenJob ending = Objects.requireNonNull(open.get(job), "the job is not tracked");
        CompletableFuture<StoredJob> stored = ending.stored;
        if (stored == null) {
            checkpoints.remove(ending);
            nameOwner(ending);
            // No hop to another thread: the collector lets go of the job in the same turn of the loop, so no query
            // misses it.
            stored = job.end(outcome)
                    .thenCompose(record -> {
                        ending.rows.seal();
                        CompletableFuture<NodeRecord> named = withUser(record);
                        CompletableFuture<StoredJob> result = ended.add(ending.files, record, named, ending.rows);
                        return named.thenAcceptAsync(
                                        last -> endListeners.forEach(listener -> listener.accept(last)), loop)
                                .thenCompose(told -> result);
                    })
                    .whenCompleteAsync((result, failure) -> open.remove(job), loop);
            ending.stored = stored;
        }
        return stored;
    }

    /** After the first discovery: closes the jobs of an earlier agent that {@link #track} has not taken up. */
    public void closeAbandoned() {
        recovery.ended.forEach((files, record) -> ended.addRecovered(files, record, null));
        recovery.running.forEach((files, saved) -> {
            String reason = saved.bootId().equals(bootId)
                    ? "the job ended while the agent was not running; its figures stop at the last checkpoint"
                    : "the node restarted during the job; its figures stop at the last checkpoint";
            ended.addRecovered(files, saved.checkpoint().asEnded(reason), rowWriter(files, saved));
        });
        recovery.ended.clear();
        recovery.running.clear();
        retention.sweepIfDue();
    }

    /** Leaves the epilog's summary as {@code summaries/ID.txt} and {@code .json}, in the background. Any thread. */
    public void leaveSummary(NodeRecord record, String text, byte[] json) {
        String name = RecordNames.part(record.jobId());
        disk.offer(() -> {
            Path textFile = layout.summaries().resolve(name + ".txt");
            Path jsonFile = layout.summaries().resolve(name + ".json");
            try {
                DiskFiles.replace(jsonFile, json);
                DiskFiles.replace(textFile, text.getBytes(StandardCharsets.UTF_8));
                retention.added(textFile, jsonFile);
            } catch (IOException e) {
                ended.failures.incrementAndGet();
                Log.warn("cannot leave summaries in " + layout.summaries() + ": " + DiskFiles.cause(e));
            }
        });
    }

    /** The ended jobs, with those that wait for the disk. Any thread. */
    public JobSource source() {
        return source;
    }

    /** The ended jobs that wait in memory, for their owner's name or for the disk. Any thread. */
    public List<NodeRecord> unsaved() {
        return ended.unsaved();
    }

    /** Streams the rows of a running job's processes that have ended so far. It blocks: never call it on the loop. */
    public void rows(TrackedJob job, NodeRecord snapshot, Consumer<ProcessRow> rows) throws IOException {
        OpenJob found = await(CompletableFuture.supplyAsync(() -> open.get(job), loop), QUERY_TIMEOUT);
        if (found != null) {
            long bytes = await(
                    CompletableFuture.supplyAsync(found.rows::seal, loop)
                            .thenCompose(blocks -> disk.call(() -> found.rows.write(blocks))),
                    QUERY_TIMEOUT);
            if (bytes == 0) {
                return;
            }
            try {
                source.timeout.stream(
                        Viewer.ALL,
                        rows,
                        sink -> RowReader.read(found.files.rows(), FileAccess.DIRECT, bytes, snapshot, sink));
                return;
            } catch (IOException e) {
                // A job that has ended meanwhile has its rows on the records.
                if (!(e.getCause() instanceof NoSuchFileException)) {
                    throw e;
                }
            }
        }
        source().processes(snapshot, Viewer.ALL, rows);
    }

    /** Any thread. */
    public Counters counters() {
        return new Counters(
                ended.storedJobs.get(),
                ended.unsaved().size(),
                ended.droppedJobs.get(),
                ended.failures.get() + checkpoints.failures.get() + backlog.failures.get(),
                backlog.lostRows.get(),
                recovery.damagedFiles,
                disk.waiting(),
                retention.bytes());
    }

    /**
     * Saves every job for the next agent, and throws if an ended one is lost. It blocks for at most 22 s: call it off the
     * loop, while the loop runs.
     */
    @Override
    public void close() throws IOException {
        try {
            await(CompletableFuture.completedFuture(this).thenComposeAsync(Recorder::saveAll, loop), LAST_SAVE);
        } catch (IOException e) {
            Log.warn("cannot finish saving: " + e.getMessage());
        }
        report(
                "are not saved, and go on from an earlier checkpoint",
                checkpoints.unsavedAtStop.stream()
                        .map(job -> job.tracked.facts().jobId)
                        .toList());
        ended.retryNow();
        disk.close(LAST_WRITES);
        retention.close();
        List<String> lost = ended.rescue(fallback);
        report("ended, and their final records are lost", lost);
        lock.close();
        if (!lost.isEmpty()) {
            throw new IOException(
                    Amounts.count(lost.size(), "ended job") + " could not be written in " + layout.root());
        }
    }

    /** A hundred a line, since the log cuts longer ones. */
    private static void report(String fate, List<String> jobIds) {
        List<String> ids = jobIds.stream().sorted().toList();
        for (int from = 0; from < ids.size(); from += 100) {
            Log.error("these jobs " + fate + ": "
                    + String.join(", ", ids.subList(from, Math.min(ids.size(), from + 100))));
        }
    }

    /** A job that is ending gets no more checkpoints: its record is on the way. */
    private CompletableFuture<Boolean> saveNow(OpenJob job) {
        CompletableFuture<Boolean> checkpoint = job.stored == null ? checkpoints.save(job) : job.saving;
        return checkpoint.thenComposeAsync(
                saved -> job.stored == null
                        ? CompletableFuture.completedFuture(saved)
                        : job.stored.thenApply(stored -> stored.file() != null),
                loop);
    }

    private CompletableFuture<Void> saveAll() {
        List<CompletableFuture<?>> work = new ArrayList<>();
        open.values().stream().map(job -> job.stored).filter(Objects::nonNull).forEach(work::add);
        work.add(checkpoints.close());
        return CompletableFuture.allOf(work.toArray(CompletableFuture[]::new));
    }

    private @Nullable RunningFiles resume(TrackedJob job, List<String> identities) {
        for (Map.Entry<RunningFiles, SavedJob> entry : recovery.running.entrySet()) {
            SavedJob saved = entry.getValue();
            if (saved.bootId().equals(bootId)
                    && saved.isOf(identities)
                    && saved.checkpoint().record().jobId().equals(job.facts().jobId)) {
                try {
                    job.resume(saved.checkpoint());
                    return entry.getKey();
                } catch (IllegalArgumentException e) {
                    Log.warn("cannot go on from " + entry.getKey().checkpoint() + ": " + e.getMessage());
                }
            }
        }
        return null;
    }

    private RowWriter rowWriter(RunningFiles files, @Nullable SavedJob saved) {
        long bytes = saved == null ? 0 : saved.rowBytes();
        long lostRows = saved == null ? 0 : saved.lostRows();
        return new RowWriter(files.rows(), backlog, settings.maxRowBytesPerJob(), bytes, lostRows);
    }

    /** Asks early and in the background, so that live views have the name and the job's end need not wait for it. */
    @SuppressWarnings("FutureReturnValueIgnored") // It fails only when the loop has stopped.
    private void nameOwner(OpenJob job) {
        JobFacts facts = job.tracked.facts();
        Long uid = facts.uid;
        if (uid != null && facts.user == null) {
            Consumer<String> assign = name -> {
                if (job.stored == null && facts.user == null && uid.equals(facts.uid)) {
                    facts.user = name;
                    job.tracked.factsChanged();
                }
            };
            userNames.of(uid).thenAcceptAsync(name -> name.ifPresent(assign), loop);
        }
    }

    private CompletableFuture<NodeRecord> withUser(NodeRecord record) {
        return record.uid() == null || record.user() != null
                ? CompletableFuture.completedFuture(record)
                : userNames.promptly(record.uid()).thenApply(name -> record.withUser(name.orElse(null)));
    }

    private <T extends @Nullable Object> T await(CompletableFuture<T> work, Duration timeout) throws IOException {
        try {
            return work.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw new IOException("cannot write in " + layout.root() + ": " + DiskFiles.cause(e.getCause()), e);
        } catch (TimeoutException e) {
            throw new IOException(layout.root() + " does not answer", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        }
    }
}
