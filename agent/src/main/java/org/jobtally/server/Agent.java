package org.jobtally.server;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jobtally.collect.Collector;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.Libc;
import org.jobtally.kernel.events.KernelListener;
import org.jobtally.kernel.events.Refusal;
import org.jobtally.model.advice.MemoryFloor;
import org.jobtally.model.history.Grouping;
import org.jobtally.report.tasks.TaskRows;
import org.jobtally.scheduler.SchedulerJobs;
import org.jobtally.sensor.Sensors;
import org.jobtally.server.api.AgentStatus;
import org.jobtally.server.api.JobList;
import org.jobtally.server.api.QueryRoutes;
import org.jobtally.server.api.SelfCheck;
import org.jobtally.server.api.SubmitHints;
import org.jobtally.server.api.Viewers;
import org.jobtally.server.http.HttpLimits;
import org.jobtally.server.http.HttpServer;
import org.jobtally.server.http.Response;
import org.jobtally.server.http.Route;
import org.jobtally.server.http.SocketFile;
import org.jobtally.server.metrics.Metrics;
import org.jobtally.server.metrics.ScrapeGuard;
import org.jobtally.server.runs.AgentRuns;
import org.jobtally.store.JobSource;
import org.jobtally.store.Sources;
import org.jobtally.store.Viewer;
import org.jobtally.store.archive.ArchiveSource;
import org.jobtally.store.clickhouse.ClickHouseSource;
import org.jobtally.store.local.Recorder;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.ListenAddress;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/**
 * The whole pipeline, joined in one place:
 *
 * <pre>
 * kernel listener ─┐                         ┌─> archive, ClickHouse
 *                  ├─> collector ─> recorder ┤
 * scheduler's jobs ┘                         └─> metrics, the socket's routes
 * </pre>
 */
public final class Agent {
    private final AgentSettings settings;
    private final Config config;
    private final String version;
    private final Instant start = Instant.now();
    private final Teardown parts;
    private final PartHealth health = new PartHealth();
    private final List<Route> socketRoutes = new ArrayList<>();
    private final Exports exports = new Exports(health);
    private final Reloader reloader;
    /** For root's rare requests that block. A hung archive holds one thread, and the other can still reload. */
    private final WorkerPool adminThreads = new WorkerPool("admin", 2, 8);

    private volatile List<Route> queryRoutes = List.of();

    /** What the routes read on this node. A login node has no jobs of its own, and no kernel loop. */
    private record Local(ScheduledExecutorService loop, List<JobSource> sources, JobList jobs, Metrics metrics) {}

    private Agent(AgentSettings settings, Supplier<Config> source, String version, Teardown parts) {
        this.reloader = new Reloader(source, settings);
        this.settings = settings;
        this.config = settings.config();
        this.version = version;
        this.parts = parts;
    }

    /** Returns once a signal has stopped the agent. A failure to start is one clear line. */
    public static void runUntilStopped(Supplier<Config> source, String version) throws IOException, Refusal {
        AgentSettings settings = AgentSettings.from(source.get());
        ServiceNotifier notifier =
                new ServiceNotifier(System.getenv(), ProcessHandle.current().pid());
        Teardown parts = new Teardown();
        try (StopSignal signal = new StopSignal()) {
            try (parts) {
                new Agent(settings, source, version, parts).start(notifier);
                signal.await();
                notifier.stopping();
            }
            signal.stopped(parts.failed() ? 1 : 0);
        }
    }

    private void start(ServiceNotifier notifier) throws IOException, Refusal {
        if (settings.collects() && Libc.geteuid() != 0) {
            throw new IOException("the agent needs root to listen to the kernel; on a login node, use --no-collect");
        }
        reloader.add(next -> MemoryFloor.configure(next.config()));
        HttpServer server = parts.add(new HttpServer(HttpLimits.DEFAULT));
        health.of(server);
        health.figures().addAll(ProcessHealth.figures(start, version));
        Local local = settings.collects() ? collect() : answerOnly(server);
        parts.add(server::stopListening);
        String listen = serve(server, local);

        String line = "agent " + version + " is ready on " + SiteKeys.node(config)
                + (settings.collects() ? "" : ", not collecting") + "; socket " + config.get(SiteKeys.SOCKET)
                + (listen == null ? "" : "; metrics on " + listen);
        Log.info(line);
        notifier.ready(line);
        notifier.feedWatchdog(local.loop(), server.executor());
        Footprint.keepSmall(server.executor());
    }

    private Local collect() throws IOException, Refusal {
        KernelLoop loop = parts.add(KernelLoop.start());
        Sensors sensors = new Sensors(loop);
        health.of(sensors);
        Collector collector = new Collector(loop.executor(), settings.collector());
        // The exports start once the state directory is locked, and stop after the recorder has given them its last
        // job.
        parts.add(exports);
        Recorder recorder = parts.add(Recorder.open(loop.executor(), settings.store()));
        SocketFile.prepare(config.get(SiteKeys.SOCKET));
        reloader.add(next -> recorder.useLimits(next.store()));
        reloader.add(next ->
                exports.use(next, archive -> archive.publishRunning(loop.executor(), collector::jobs, TaskRows::of)));
        recorder.onStored(exports::toArchive);
        recorder.onStored(exports::toClickHouse);
        recorder.fallBackOn(exports::rescue);
        SchedulerJobs scheduler =
                parts.add(new SchedulerJobs(config, loop, collector, sensors, new RecorderStore(recorder)));
        reloader.add(next -> scheduler.siteHooks().use(next.config()));
        health.of(collector);
        health.of(recorder);
        health.of(scheduler);
        RunningJobs running = new RunningJobs(loop.executor(), collector, recorder);
        JobList jobs = new JobList(running::records);
        Metrics metrics = new Metrics(config, start, running::samples, health.figures());
        recorder.onEnded(jobs::ended);
        recorder.onEnded(metrics::ended);

        parts.add(KernelListener.start(loop, collector));
        scheduler.start();
        loop.runAndWait(recorder::closeAbandoned);
        socketRoutes.addAll(new HookRoutes(scheduler.hookCalls(), recorder).routes());
        socketRoutes.addAll(new AgentRuns(config, loop.executor(), collector).routes());
        return new Local(loop.executor(), List.of(running, recorder.source()), jobs, metrics);
    }

    private Local answerOnly(HttpServer server) throws IOException {
        SocketFile.prepare(config.get(SiteKeys.SOCKET));
        parts.add(exports);
        reloader.add(next -> exports.use(next, archive -> {}));
        Metrics metrics = new Metrics(config, start, samples -> {}, health.figures());
        return new Local(server.executor(), List.of(), new JobList((viewer, records) -> {}), metrics);
    }

    /** The socket comes last, so that whoever finds it finds a ready agent. It gives the TCP address. */
    private @Nullable String serve(HttpServer server, Local local) throws IOException {
        Liveness liveness = new Liveness(local.loop());
        Route healthz = Route.get("/healthz", request -> liveness.check());
        String listen = null;
        if (settings.tcp().isPresent()) {
            ScrapeGuard tcp = settings.tcp().get();
            Route metrics = Route.get("/metrics", tcp.guarding(local.metrics()::scrape));
            int port = server.serve(tcp.address(), tcp.tls(), List.of(metrics, healthz));
            listen = new ListenAddress(tcp.address().getHostString(), port).toString();
        }

        String address = listen;
        reloader.add(next -> queryRoutes = queries(next, local, address));
        IntStream.range(0, queryRoutes.size()).mapToObj(this::currentQuery).forEach(socketRoutes::add);
        socketRoutes.add(Route.post("/v1/reload", request -> adminThreads.call(() -> Response.text(reloader.reload())))
                .forRootOnly());
        socketRoutes.add(Route.get("/v1/check", request -> adminThreads.call(() -> Response.json(selfCheck())))
                .forRootOnly());
        socketRoutes.add(Route.get("/metrics", request -> local.metrics().scrape(Viewer.ALL))
                .forRootOnly());
        socketRoutes.add(healthz);
        server.serve(config.get(SiteKeys.SOCKET), socketRoutes);
        return listen;
    }

    /** Built anew at each reload, and always the same routes in the same order. */
    private List<Route> queries(AgentSettings current, Local local, @Nullable String listen) {
        Config site = current.config();
        Sources known = Sources.ofAgent(local.sources(), clusterSources(current));
        Viewers viewers = new Viewers(site.get(SiteKeys.ADMIN_GROUP).orElse(null));
        AgentStatus status = new AgentStatus(
                AgentStatus.SCHEMA, version, SiteKeys.node(site), current.collects(), start, listen, known.locations());
        List<Route> routes = new ArrayList<>(new QueryRoutes(known, local.jobs(), viewers::of).routes());
        routes.add(new SubmitHints(known, site.get(Grouping.KEY)).route());
        routes.add(Route.get("/v1/status", request -> Response.json(status).now()));
        return routes;
    }

    private Route currentQuery(int index) {
        Route first = queryRoutes.get(index);
        return new Route(
                first.method(),
                first.path(),
                first.rootOnly(),
                request -> queryRoutes.get(index).handler().handle(request));
    }

    private SelfCheck selfCheck() throws IOException {
        return new SelfCheck(exports.archiveProblem(), exports.clickHouseProblem(), reloader.changedKeys());
    }

    /** On a compute node the commands read the archive themselves, so a hung mount holds none of the agent's threads. */
    private static List<JobSource> clusterSources(AgentSettings settings) {
        List<JobSource> sources = new ArrayList<>();
        settings.clickHouse().ifPresent(server -> sources.add(new ClickHouseSource(server)));
        if (!settings.collects()) {
            settings.config()
                    .get(SiteKeys.ARCHIVE_DIR)
                    .ifPresent(directory -> sources.add(new ArchiveSource(directory)));
        }
        return sources;
    }
}
