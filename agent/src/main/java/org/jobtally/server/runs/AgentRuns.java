package org.jobtally.server.runs;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jobtally.collect.Collector;
import org.jobtally.collect.TrackedJob;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessFigures;
import org.jobtally.model.ProcessSink;
import org.jobtally.server.http.HttpFailure;
import org.jobtally.server.http.Peer;
import org.jobtally.server.http.Request;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.store.local.MemoryBackedDirectory;
import org.jobtally.store.local.ScratchRows;
import org.jobtally.support.Log;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/**
 * The agent's side of {@code jobtally run} without root. A caller may have its own child accounted, and it alone gets
 * the result: nothing is stored. The kernel loop owns all state.
 */
public final class AgentRuns {
    public static final String PATH = "/v1/runs";
    /** Past these a run is refused and samples; past those of rows, rows are dropped and counted. */
    public static final int MAX_RUNS_PER_USER = 32;

    private static final int MAX_RUNS = 256;
    private static final long MAX_ROWS_PER_USER = 5_000_000;
    private static final long MAX_ROWS = 20_000_000;
    private static final long SWEEP_SECONDS = 10;
    private static final int MAX_WAIT_STATUS = 0xffff;
    private static final long MAX_EXACT_IN_JSON = 1L << 53;

    public record Opened(long id) {}

    public record Ended(NodeRecord record, long lostRows) {}

    /** What one user's open runs hold. */
    private static final class Share {
        int runs;
        long rows;
    }

    private final class OpenRun implements ProcessSink {
        final Peer owner;
        final ProcessHandle process;
        final Share share;
        final TrackedJob job;
        final @Nullable RowSpool spool;

        @Nullable
        CompletableFuture<NodeRecord> ended;

        long keptRows;
        long refusedRows;

        OpenRun(long id, Peer owner, ProcessHandle process, Share share, int pid, RunRequest request) {
            this.owner = owner;
            this.process = process;
            this.share = share;
            spool = request.rows() ? new RowSpool(rowFiles, rowFiles.writer(Long.toString(id))) : null;
            job = request.open(collector, config, pid, owner.uid(), this);
            job.countForkedPagesOnce();
            job.member(pid, null, null);
        }

        @Override
        public void accept(ProcessFigures row) {
            if (spool == null || share.rows >= MAX_ROWS_PER_USER || allRows >= MAX_ROWS) {
                refusedRows++;
                return;
            }
            keptRows++;
            share.rows++;
            allRows++;
            spool.writer().accept(row);
        }
    }

    private final ScheduledExecutorService loop;
    private final Collector collector;
    private final Config config;
    private final ScratchRows rowFiles;
    private final Map<Long, OpenRun> runs = new HashMap<>();
    private final Map<Long, Share> shares = new HashMap<>();
    /** These count a dropped run until its file is gone, so that a hung disk cannot let runs pile up. */
    private int allRuns;

    private long allRows;
    private boolean sweeping;

    /** Make it only once the state directory is locked: it removes the rows that an earlier agent left. */
    public AgentRuns(Config config, ScheduledExecutorService loop, Collector collector) {
        this.loop = loop;
        this.collector = collector;
        this.config = config;
        Path state = config.get(SiteKeys.STATE_DIR);
        rowFiles = new ScratchRows(state.resolve("runs"), MemoryBackedDirectory.of(state));
    }

    public List<Route> routes() {
        return List.of(
                Route.post(PATH, this::open),
                Route.post(PATH + "/{id}/end", this::end),
                Route.get(PATH + "/{id}/processes", this::processes));
    }

    private CompletableFuture<Response> open(Request http) {
        Peer peer = http.peer();
        int pid = (int) bounded(http, "pid", 1, Integer.MAX_VALUE);
        RunRequest request = new RunRequest(
                Objects.requireNonNullElse(http.optional("name"), ""),
                http.optional("memory_bytes") == null
                        ? null
                        : Long.valueOf(bounded(http, "memory_bytes", 1, Long.MAX_VALUE)),
                http.optional("cpus") == null
                        ? null
                        : Integer.valueOf((int) bounded(http, "cpus", 1, RunRequest.MAX_CPUS)),
                http.optional("gpus"),
                http.optional("seconds") == null ? null : Long.valueOf(bounded(http, "seconds", 1, Long.MAX_VALUE)),
                http.optional("rows") != null);
        return CompletableFuture.supplyAsync(() -> Response.json(new Opened(admit(peer, pid, request))), loop);
    }

    private long admit(Peer peer, int pid, RunRequest request) {
        Optional<ProcessHandle> caller = ProcessHandle.of(peer.pid());
        ProcessStatus child = ProcFiles.SYSTEM.status(pid);
        if (caller.isEmpty()
                || child == null
                || child.ppid() != peer.pid()
                || child.uid() != peer.uid()
                || !child.field("Tgid").equals(Integer.toString(pid))) {
            throw HttpFailure.forbidden("pid " + pid + " is not a child of yours");
        }
        Share share = shares.getOrDefault(peer.uid(), new Share());
        if (share.runs >= MAX_RUNS_PER_USER || allRuns >= MAX_RUNS) {
            throw HttpFailure.tooMany(
                    "the agent takes " + MAX_RUNS_PER_USER + " runs a user at once, and " + MAX_RUNS + " in all");
        }
        // Not a count, so that no id of an earlier agent fits.
        long id = ThreadLocalRandom.current().nextLong(MAX_EXACT_IN_JSON);
        runs.put(id, new OpenRun(id, peer, caller.get(), share, pid, request));
        shares.put(peer.uid(), share);
        share.runs++;
        allRuns++;
        sweepLater();
        return id;
    }

    private CompletableFuture<Response> end(Request http) {
        Ending ending = new Ending((int) bounded(http, "wait_status", 0, MAX_WAIT_STATUS), 0, 0);
        return find(http)
                .thenComposeAsync(
                        run -> {
                            if (run.ended == null) {
                                run.ended = ending.end(run.job);
                            }
                            return run.ended.thenComposeAsync(
                                    record -> summarise(http.requiredLong("id"), run, record), loop);
                        },
                        loop);
    }

    private CompletableFuture<Response> summarise(long id, OpenRun run, NodeRecord record) {
        if (run.spool == null) {
            drop(id);
            return Response.json(new Ended(record, 0)).now();
        }
        long refused = run.refusedRows;
        return run.spool.writer().flush().thenApply(lost -> Response.json(new Ended(record, refused + lost)));
    }

    private CompletableFuture<Response> processes(Request http) {
        long id = http.requiredLong("id");
        return find(http)
                .thenComposeAsync(
                        run -> {
                            RowSpool spool = run.spool;
                            if (spool == null || run.ended == null) {
                                throw HttpFailure.badRequest(
                                        "rows are given after the end, and only if they were asked for");
                            }
                            return run.ended.thenApply(record -> Response.streamed(Response.JSON_LINES, out -> {
                                spool.writeJsonLines(record, out);
                                loop.execute(() -> drop(id));
                            }));
                        },
                        loop);
    }

    private CompletableFuture<OpenRun> find(Request http) {
        Peer peer = http.peer();
        long id = http.requiredLong("id");
        return CompletableFuture.supplyAsync(
                () -> {
                    OpenRun run = runs.get(id);
                    if (run == null || run.owner.uid() != peer.uid() || run.owner.pid() != peer.pid()) {
                        throw HttpFailure.notFound("no such run; the agent may have been restarted");
                    }
                    return run;
                },
                loop);
    }

    private void drop(long id) {
        OpenRun run = runs.remove(id);
        if (run == null) {
            return;
        }
        CompletableFuture<NodeRecord> ended = run.ended != null ? run.ended : run.job.end(null);
        RowSpool spool = run.spool;
        CompletableFuture<?> gone =
                spool == null ? ended : ended.thenCompose(record -> rowFiles.discard(spool.writer()));
        Log.ifFails("dropping a run", gone.whenCompleteAsync((result, failure) -> release(run), loop));
    }

    private void release(OpenRun run) {
        allRuns--;
        allRows -= run.keptRows;
        run.share.rows -= run.keptRows;
        if (--run.share.runs == 0) {
            shares.remove(run.owner.uid());
        }
    }

    /** Drops the runs whose callers were killed. No timer ticks while there are none. */
    private void sweepLater() {
        if (sweeping || runs.isEmpty()) {
            return;
        }
        sweeping = true;
        Runnable sweep = () -> {
            sweeping = false;
            new HashMap<>(runs).forEach((id, run) -> {
                if (!run.process.isAlive()) {
                    drop(id);
                }
            });
            sweepLater();
        };
        var unused = loop.schedule(sweep, SWEEP_SECONDS, TimeUnit.SECONDS);
    }

    private static long bounded(Request http, String parameter, long least, long most) {
        long value = http.requiredLong(parameter);
        if (value < least || value > most) {
            throw HttpFailure.badRequest("the parameter " + parameter + " must be from " + least + " to " + most);
        }
        return value;
    }
}
