package org.jobtally.scheduler;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessSample;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.Merge;
import org.jobtally.report.Format;
import org.jobtally.report.Reports;
import org.jobtally.server.http.HttpFailure;
import org.jobtally.server.http.Peer;
import org.jobtally.server.http.Request;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.store.Viewer;
import org.jobtally.store.local.StoredJob;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;

/** The routes that Slurm's four hooks call. Only root describes or ends a job; a task hook reaches only its own. */
final class HookRoutes {
    private static final long DEFAULT_DEADLINE_SECONDS = 5;
    private static final long MAX_DEADLINE_SECONDS = 300;
    /** The share of its deadline that a task prolog waits, so that it is answered before it gives up. */
    private static final long WAITING_MILLIS_A_SECOND = 900;

    private static final int MAX_HOOK_DEPTH = 6;
    private static final String NOTHING = "";

    private final NodeParts parts;
    private final JobRegistry registry;
    private final Runnable catchUp;
    private final WorkerPool summaries = new WorkerPool("summaries", 2, 1024);
    private final WorkerPool storeReads = new WorkerPool("epilog-reads", 1, 256);

    /** {@code catchUp} handles the cgroup events that still wait, since a hook may be quicker than they are. */
    HookRoutes(NodeParts parts, JobRegistry registry, Runnable catchUp) {
        this.parts = parts;
        this.registry = registry;
        this.catchUp = catchUp;
    }

    List<Route> routes() {
        return List.of(
                route("prolog", this::prolog).forRootOnly(),
                route("epilog", this::epilog).forRootOnly(),
                route("task-prolog", this::taskProlog),
                route("task-epilog", this::taskEpilog));
    }

    private Route route(String hook, Function<Request, CompletableFuture<String>> onLoop) {
        return Route.post(
                "/v1/hooks/" + hook,
                request -> CompletableFuture.completedFuture(request)
                        .thenComposeAsync(
                                asked -> {
                                    catchUp.run();
                                    return onLoop.apply(asked);
                                },
                                parts.loop().executor())
                        .thenApply(Response::text));
    }

    private CompletableFuture<String> prolog(Request request) {
        SlurmVariables variables = new SlurmVariables(request.parameters());
        registry.prolog(jobId(variables), variables);
        return CompletableFuture.completedFuture(NOTHING);
    }

    private CompletableFuture<String> epilog(Request request) {
        SlurmVariables variables = new SlurmVariables(request.parameters());
        String jobId = jobId(variables);
        CompletableFuture<StoredJob> stored =
                registry.epilog(jobId, variables, request.peer().pid());
        CompletableFuture<NodeRecord> record = stored != null
                ? stored.thenApply(StoredJob::record)
                : storeReads.call(() -> findStored(jobId, variables));
        return record.thenCompose(found -> summaries.call(() -> leaveSummary(found)));
    }

    private CompletableFuture<String> taskProlog(Request request) {
        long seconds = Objects.requireNonNullElse(request.optionalLong("deadline"), DEFAULT_DEADLINE_SECONDS);
        Duration patience =
                Duration.ofMillis(Math.max(1, Math.min(seconds, MAX_DEADLINE_SECONDS)) * WAITING_MILLIS_A_SECOND);
        return locateHook(request.peer())
                .job()
                .admitTask(request.peer(), patience)
                .thenApply(admitted -> NOTHING);
    }

    private CompletableFuture<String> taskEpilog(Request request) {
        JobRegistry.Location at = locateHook(request.peer());
        at.step().taskEnding();
        boolean wanted = at.step().isBatch() && !at.step().hasLiveLeader() && !"no".equals(request.optional("summary"));
        CompletableFuture<NodeRecord> preview = wanted ? at.job().previewOnce() : null;
        return preview == null
                ? CompletableFuture.completedFuture(NOTHING)
                : preview.thenCompose(record -> summaries.call(() -> "\n" + Reports.nodeSummary(record)));
    }

    /** The kernel says which job the caller is in; nothing that it sends does. */
    private JobRegistry.Location locateHook(Peer peer) {
        JobRegistry.Location at = registry.locate(peer.pid());
        Long owner = at == null ? null : at.job().facts().uid;
        if (at == null || (owner != null && owner != peer.uid() && !peer.isRoot())) {
            throw HttpFailure.forbidden("the caller is not in a step of a job of its own");
        }
        markHook(at, peer.pid());
        return at;
    }

    /** A hook's script is a child of slurmstepd, or of a task that still is its fork, and is not the task itself. */
    private static void markHook(JobRegistry.Location at, int caller) {
        List<Integer> line = new ArrayList<>();
        int pid = caller;
        while (line.size() < MAX_HOOK_DEPTH && !at.step().isLeader(pid)) {
            ProcessSample process = ProcFiles.SYSTEM.sample(pid);
            if (process == null) {
                return;
            }
            line.add(pid);
            if (ProcFiles.SYSTEM.name(process.ppid()).equals(StepProcesses.STEP_DAEMON)) {
                line.forEach(at.step().processes()::hookProcess);
                at.job().tracked().hookProcess(pid);
                return;
            }
            pid = process.ppid();
        }
    }

    private NodeRecord findStored(String jobId, SlurmVariables variables) throws IOException {
        List<NodeRecord> found = new ArrayList<>();
        parts.recorder().source().find(JobId.parse(jobId), Viewer.ALL, new Findings() {
            @Override
            public void record(NodeRecord record) {
                if (record.jobId().equals(jobId)
                        && record.attempt() == variables.attempt()
                        && (variables.uid() == null || variables.uid().equals(record.uid()))) {
                    found.add(record);
                }
            }

            @Override
            public void problem(String message) {
                Log.warn(message);
            }
        });
        return found.stream()
                .max(Comparator.comparing(NodeRecord::start))
                .orElseThrow(() -> HttpFailure.notFound("job " + jobId + " has no record on " + parts.node()));
    }

    private String leaveSummary(NodeRecord record) throws IOException {
        String text = Reports.nodeSummary(record);
        ByteArrayOutputStream json = new ByteArrayOutputStream();
        Reports.write(Format.JSON, Merge.ofOneNode(record), json, false);
        parts.recorder().leaveSummary(record, text, json.toByteArray());
        return text;
    }

    private static String jobId(SlurmVariables variables) {
        String jobId = variables.jobId();
        if (jobId == null) {
            throw HttpFailure.badRequest("SLURM_JOB_ID must be a job's number");
        }
        return jobId;
    }
}
