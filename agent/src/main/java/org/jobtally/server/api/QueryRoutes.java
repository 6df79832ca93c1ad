package org.jobtally.server.api;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.ProcessRow;
import org.jobtally.model.TaskRow;
import org.jobtally.model.merge.Attempt;
import org.jobtally.model.merge.Findings;
import org.jobtally.model.merge.FoundJobs;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.report.Format;
import org.jobtally.report.Reports;
import org.jobtally.server.http.HttpFailure;
import org.jobtally.server.http.Peer;
import org.jobtally.server.http.Request;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.store.JobFilter;
import org.jobtally.store.JobSource;
import org.jobtally.store.Progress;
import org.jobtally.store.Resource;
import org.jobtally.store.Viewer;
import org.jobtally.store.WasteQuery;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** The reading routes. Another user's job is answered as one that does not exist. */
public final class QueryRoutes {
    private enum Scope {
        CLUSTER,
        NODE
    }

    private interface Answer {
        void write(Viewer viewer, OutputStream out) throws IOException;
    }

    private final JobSource source;
    private final JobList list;
    private final Function<Peer, Viewer> viewers;
    private final RecordFinder finder;

    /** @param viewers may block */
    public QueryRoutes(JobSource source, JobList list, Function<Peer, Viewer> viewers) {
        this.source = source;
        this.list = list;
        this.viewers = viewers;
        finder = new RecordFinder(source);
    }

    public List<Route> routes() {
        return List.of(
                Route.get("/v1/jobs", this::jobs),
                Route.get("/v1/jobs/{id}", this::report),
                Route.get("/v1/jobs/{id}/records", this::records),
                Route.get("/v1/jobs/{id}/processes", this::processes),
                Route.get("/v1/records", this::scan),
                Route.get("/v1/running", this::running),
                Route.get("/v1/tasks", this::tasks),
                Route.get("/v1/waste", this::waste));
    }

    private CompletableFuture<Response> jobs(Request request) {
        return answer(request, Response.JSON, (viewer, out) -> Json.writeLine(list.seenBy(viewer), out));
    }

    private CompletableFuture<Response> report(Request request) {
        JobId id = jobId(request.required("id"));
        Format format = choice(request, "format", Format.JSON);
        return answer(request, format.contentType(), (viewer, out) -> {
            FoundJobs found = found(id, viewer);
            if (found.attempts().size() == 1) {
                Reports.write(format, found.reports().get(0), out, false);
            } else {
                Reports.write(format, GroupReport.of(List.of(found)), out, false);
            }
        });
    }

    private CompletableFuture<Response> records(Request request) {
        JobId id = jobId(request.required("id"));
        return answer(request, Response.JSON_LINES, (viewer, out) -> source.find(id, viewer, foundLines(out)));
    }

    private CompletableFuture<Response> scan(Request request) {
        JobFilter filter = new JobFilter(request.optionalLong("uid"), request.optional("name"), since(request));
        JobSource history = history(request);
        return answer(request, Response.JSON_LINES, (viewer, out) -> history.scan(filter, viewer, foundLines(out)));
    }

    private CompletableFuture<Response> running(Request request) {
        long uid = Objects.requireNonNullElse(
                request.optionalLong("uid"), request.peer().uid());
        return answer(request, Response.JSON_LINES, (viewer, out) -> source.running(uid, viewer, foundLines(out)));
    }

    private JobSource history(Request request) {
        return choice(request, "scope", Scope.CLUSTER) == Scope.CLUSTER
                ? source
                : source.ownNode().orElseThrow(() -> HttpFailure.notFound("this agent keeps no jobs of its own"));
    }

    private CompletableFuture<Response> processes(Request request) {
        JobId id = jobId(request.required("id"));
        if (request.optional("node") != null) {
            RecordFinder.Which which = new RecordFinder.Which(
                    request.required("job_id"), request.required("node"), instant(request.required("start")));
            return answer(request, Response.JSON_LINES, (viewer, out) -> {
                writeRows(finder.find(id, viewer, which).orElseThrow(() -> noSuchJob(id)), viewer, out, false);
            });
        }
        return answer(request, Response.JSON_LINES, (viewer, out) -> {
            boolean begun = false;
            for (Attempt attempt : found(id, viewer).attempts()) {
                for (NodeRecord record : attempt.records()) {
                    begun = writeRows(record, viewer, out, begun);
                }
            }
        });
    }

    /** Once a row is written it is too late for an error status, so a last line names the fault. */
    private boolean writeRows(NodeRecord record, Viewer viewer, OutputStream out, boolean begun) throws IOException {
        boolean[] written = {begun};
        Consumer<ProcessRow> lines = lines(out);
        try {
            source.processes(record, viewer, lines.andThen(row -> written[0] = true));
            return written[0];
        } catch (IOException e) {
            if (written[0]) {
                Json.writeLine(Map.of("problem", String.valueOf(e.getMessage())), out);
                out.flush();
            }
            throw e;
        }
    }

    private CompletableFuture<Response> tasks(Request request) {
        String job = request.optional("job");
        JobId id = job == null ? null : jobId(job);
        return answer(request, Response.JSON, (viewer, out) -> {
            List<TaskRow> rows = new ArrayList<>();
            source.tasks(id, viewer, rows::add);
            if (id != null && rows.isEmpty()) {
                throw HttpFailure.notFound("no running job " + id + " that you may see");
            }
            Json.writeLine(new TaskList(TaskList.SCHEMA, rows), out);
        });
    }

    private CompletableFuture<Response> waste(Request request) {
        Format format = choice(request, "format", Format.JSON);

        long limit = Objects.requireNonNullElse(request.optionalLong("limit"), (long) WasteQuery.DEFAULT_LIMIT);
        if (limit < 1 || limit > WasteQuery.MAX_LIMIT) {
            throw HttpFailure.badRequest("the limit must be from 1 to " + WasteQuery.MAX_LIMIT);
        }
        WasteQuery query = new WasteQuery(
                choice(request, "by", WasteQuery.By.COMMAND),
                choice(request, "of", Resource.MEMORY),
                since(request),
                request.optionalLong("uid"),
                request.optional("account"),
                (int) limit);
        JobSource history = history(request);
        return answer(request, format.contentType(), (viewer, out) -> {
            Reports.write(format, history.waste(query, viewer, Progress.NONE), out, false);
        });
    }

    private CompletableFuture<Response> answer(Request request, String contentType, Answer answer) {
        Peer peer = request.peer();
        return Response.streamed(contentType, out -> answer.write(viewers.apply(peer), out))
                .now();
    }

    private FoundJobs found(JobId id, Viewer viewer) throws IOException {
        FoundJobs found = new FoundJobs(id);
        source.find(id, viewer, found);
        if (found.attempts().isEmpty()) {
            throw noSuchJob(id);
        }
        return found;
    }

    private HttpFailure noSuchJob(JobId id) {
        return HttpFailure.notFound("no job " + id + " that you may see; looked in " + source.location());
    }

    private static Findings foundLines(OutputStream out) {
        Consumer<FoundLine> lines = lines(out);
        return Findings.of(
                record -> lines.accept(new FoundLine(record, null)),
                problem -> lines.accept(new FoundLine(null, problem)));
    }

    private static @Nullable Instant since(Request request) {
        String since = request.optional("since");
        return since == null ? null : instant(since);
    }

    private static <T> Consumer<T> lines(OutputStream out) {
        return item -> {
            try {
                Json.writeLine(Objects.requireNonNull(item), out);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
    }

    private static JobId jobId(String text) {
        try {
            return JobId.parse(text);
        } catch (IllegalArgumentException e) {
            throw HttpFailure.badRequest(String.valueOf(e.getMessage()));
        }
    }

    private static Instant instant(String text) {
        try {
            return Instant.parse(text);
        } catch (DateTimeParseException e) {
            throw HttpFailure.badRequest("write a time like 2026-01-05T09:00:00Z");
        }
    }

    private static <E extends Enum<E>> E choice(Request request, String name, E fallback) {
        String typed = Objects.requireNonNullElse(request.optional(name), fallback.name());
        List<E> choices = List.of(fallback.getDeclaringClass().getEnumConstants());
        return choices.stream()
                .filter(choice -> choice.name().equalsIgnoreCase(typed))
                .findFirst()
                .orElseThrow(() -> HttpFailure.badRequest(
                        name + " must be one of " + choices.toString().toLowerCase(Locale.ROOT)));
    }
}
