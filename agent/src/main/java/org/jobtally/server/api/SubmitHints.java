package org.jobtally.server.api;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jobtally.model.advice.MemoryFloor;
import org.jobtally.model.history.Grouping;
import org.jobtally.model.history.JobRow;
import org.jobtally.model.history.ResourceRequest;
import org.jobtally.model.history.Sizer;
import org.jobtally.report.history.AdvicePage;
import org.jobtally.report.history.BatchOptions;
import org.jobtally.server.http.HttpFailure;
import org.jobtally.server.http.Request;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Viewer;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;

/** Tells a submitter whose request is far above their own history. It answers in time, if need be from an older reading. */
public final class SubmitHints {
    private static final List<String> OPTIONS = List.of("mem", "mem-per-cpu", "time", "cpus-per-task");
    private static final Duration HISTORY = Duration.ofDays(90);
    private static final long WAIT_MILLIS = 100;
    /** A reading serves this many times as long as it took, so a loop of submissions costs 1% of a thread. */
    private static final int REUSE = 100;

    private static final long MAX_REUSE_NANOS = TimeUnit.MINUTES.toNanos(10);
    /** The latest submitters are remembered. */
    private static final int MAX_USERS = 128;
    /** Of one user. Further groups get no hint. */
    private static final int MAX_GROUPS = 500;

    private static final class Submitter {
        volatile Map<String, Sizer> groups = Map.of();
        volatile long staleAtNanos = System.nanoTime();
        CompletableFuture<?> reading = CompletableFuture.completedFuture(null);
    }

    private final JobSource source;
    private final Grouping grouping;
    private final WorkerPool reader = new WorkerPool("hints", 1, MAX_USERS);
    private final Map<Long, Submitter> submitters = new LinkedHashMap<>(16, 0.75f, true);

    public SubmitHints(JobSource source, Grouping grouping) {
        this.source = source;
        this.grouping = grouping;
    }

    public Route route() {
        return Route.get("/v1/hint", this::hint);
    }

    private synchronized CompletableFuture<Response> hint(Request request) {
        Grouping.Group group = grouping.of(request.optional("job-name"), request.optional("comment"), null);
        if (group == null) {
            return Response.text("").now();
        }
        ResourceRequest asked = asked(request);
        long uid = request.peer().uid();
        Submitter submitter = submitters.computeIfAbsent(uid, unused -> new Submitter());
        if (submitters.size() > MAX_USERS) {
            submitters.remove(submitters.keySet().iterator().next());
        }
        if (submitter.reading.isDone() && System.nanoTime() - submitter.staleAtNanos >= 0) {
            submitter.reading = reader.call(() -> read(uid, submitter));
            Log.ifFails("reading a submitter's history", submitter.reading);
        }
        return submitter
                .reading
                .copy()
                .orTimeout(WAIT_MILLIS, TimeUnit.MILLISECONDS)
                .handle((read, late) -> {
                    Sizer sizer = submitter.groups.get(group.name());
                    return Response.text(sizer == null ? "" : AdvicePage.hint(group.name(), sizer, asked));
                });
    }

    private static ResourceRequest asked(Request request) {
        Map<String, String> options = new HashMap<>();
        OPTIONS.forEach(name -> options.computeIfAbsent(name, request::optional));
        try {
            return new BatchOptions(options).request();
        } catch (IllegalArgumentException e) {
            throw HttpFailure.badRequest(String.valueOf(e.getMessage()));
        }
    }

    private boolean read(long uid, Submitter submitter) {
        long startNanos = System.nanoTime();
        Map<String, Sizer> groups = new HashMap<>();
        Consumer<JobRow> rows = row -> {
            String group = row.naming().group();
            if (group != null && (groups.size() < MAX_GROUPS || groups.containsKey(group))) {
                groups.computeIfAbsent(group, unused -> new Sizer(MemoryFloor.bytes()))
                        .add(row);
            }
        };
        try {
            JobFilter own = new JobFilter(uid, null, Instant.now().minus(HISTORY));
            source.rows(own, new Viewer(uid, false), grouping, rows, problem -> {});
            submitter.groups = groups;
        } catch (IOException e) {
            Log.warn("cannot read a submitter's history: " + e.getMessage());
        }
        long now = System.nanoTime();
        submitter.staleAtNanos = now + Math.min(MAX_REUSE_NANOS, REUSE * (now - startNanos));
        return true;
    }
}
