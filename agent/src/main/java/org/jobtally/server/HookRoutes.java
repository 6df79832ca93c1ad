package org.jobtally.server;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.Merge;
import org.jobtally.report.Format;
import org.jobtally.report.Reports;
import org.jobtally.scheduler.HookCalls;
import org.jobtally.server.http.HttpFailure;
import org.jobtally.server.http.Request;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.store.Viewer;
import org.jobtally.store.local.Recorder;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;

/** The routes that Slurm's four hooks call. Only root describes or ends a job; a task hook reaches only its own. */
final class HookRoutes {
    private static final long DEFAULT_DEADLINE_SECONDS = 5;
    private static final long MAX_DEADLINE_SECONDS = 300;
    /** The share of its deadline that a task prolog waits, so that it is answered before it gives up. */
    private static final long WAITING_MILLIS_A_SECOND = 900;

    private static final String NOTHING = "";

    private final HookCalls calls;
    private final Recorder recorder;
    private final WorkerPool summaries = new WorkerPool("summaries", 2, 1024);
    private final WorkerPool storeReads = new WorkerPool("epilog-reads", 1, 256);

    HookRoutes(HookCalls calls, Recorder recorder) {
        this.calls = calls;
        this.recorder = recorder;
    }

    List<Route> routes() {
        return List.of(
                route("prolog", this::prolog).forRootOnly(),
                route("epilog", this::epilog).forRootOnly(),
                route("task-prolog", this::taskProlog),
                route("task-epilog", this::taskEpilog));
    }

    private static Route route(String hook, Function<Request, CompletableFuture<String>> handler) {
        return Route.post(
                "/v1/hooks/" + hook,
                request -> handler.apply(request).thenApply(Response::text).exceptionally(failure -> {
                    Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
                    String message = String.valueOf(cause.getMessage());
                    throw cause instanceof SecurityException
                            ? HttpFailure.forbidden(message)
                            : cause instanceof IllegalArgumentException
                                    ? HttpFailure.badRequest(message)
                                    : new CompletionException(cause);
                }));
    }

    private CompletableFuture<String> prolog(Request request) {
        return calls.prolog(request.parameters()).thenApply(done -> NOTHING);
    }

    private CompletableFuture<String> epilog(Request request) {
        return calls.epilog(request.parameters(), request.peer().pid())
                .thenCompose(ended -> ended.map(CompletableFuture::completedFuture)
                        .orElseGet(() -> storeReads.call(() -> findStored(request))))
                .thenCompose(record -> summaries.call(() -> leaveSummary(record)));
    }

    private CompletableFuture<String> taskProlog(Request request) {
        long seconds = Objects.requireNonNullElse(request.optionalLong("deadline"), DEFAULT_DEADLINE_SECONDS);
        Duration wait =
                Duration.ofMillis(Math.max(1, Math.min(seconds, MAX_DEADLINE_SECONDS)) * WAITING_MILLIS_A_SECOND);
        return calls.taskProlog(request.peer().pid(), request.peer().uid(), wait)
                .thenApply(admitted -> NOTHING);
    }

    private CompletableFuture<String> taskEpilog(Request request) {
        return calls.taskEpilog(request.peer().pid(), request.peer().uid(), !"no".equals(request.optional("summary")))
                .thenCompose(preview -> preview.map(record -> summaries.call(() -> "\n" + Reports.nodeSummary(record)))
                        .orElse(CompletableFuture.completedFuture(NOTHING)));
    }

    private NodeRecord findStored(Request request) throws IOException {
        String jobId = String.valueOf(request.optional("SLURM_JOB_ID"));
        List<NodeRecord> found = new ArrayList<>();
        recorder.source().find(JobId.parse(jobId), Viewer.ALL, Findings.of(found::add, Log::warn));
        return found.stream()
                .filter(HookCalls.isOfEpilog(request.parameters()))
                .max(Comparator.comparing(NodeRecord::start))
                .orElseThrow(() -> HttpFailure.notFound("job " + jobId + " has no record on this node"));
    }

    private String leaveSummary(NodeRecord record) throws IOException {
        String text = Reports.nodeSummary(record);
        ByteArrayOutputStream json = new ByteArrayOutputStream();
        Reports.write(Format.JSON, Merge.ofOneNode(record), json, false);
        recorder.leaveSummary(record, text, json.toByteArray());
        return text;
    }
}
