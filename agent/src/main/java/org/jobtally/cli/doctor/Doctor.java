package org.jobtally.cli.doctor;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jobtally.scheduler.SchedulerJobs;
import org.jobtally.scheduler.discovery.Layout;
import org.jobtally.scheduler.hooks.SiteHooks;
import org.jobtally.store.clickhouse.ClickHouseSettings;
import org.jobtally.support.WorkerPool;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.ConfigException;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/** Runs every check that applies to this node, side by side, so that a hung mount holds up only its own. */
public final class Doctor {
    private static final int MAX_CHECKS = 16;

    private final WorkerPool checks = new WorkerPool("doctor", MAX_CHECKS, MAX_CHECKS);
    private final Map<String, CompletableFuture<List<Finding>>> started = new LinkedHashMap<>();
    private final Duration timeout;
    private CompletableFuture<List<Finding>> agentsView = CompletableFuture.completedFuture(List.of());

    public Doctor(Duration timeout) {
        this.timeout = timeout;
    }

    /**
     * Blocks until each check has answered or the timeout has passed.
     *
     * @param site gives the checked config, or throws {@link ConfigException}
     * @param slurmConf null to look in the usual places
     */
    public Diagnosis examine(Supplier<Config> site, @Nullable Path slurmConf) {
        try {
            startAll(site.get(), slurmConf);
        } catch (ConfigException e) {
            String remedy = "correct it: the agent will not start, and the checks that depend on it were left out";
            start("config", () -> List.of(Finding.failed("config", String.valueOf(e.getMessage()), remedy)));
            start("exit records", KernelChecks::run);
        }
        long deadline = System.nanoTime() + timeout.toNanos();
        List<Finding> findings = new ArrayList<>();
        started.forEach((check, result) -> findings.addAll(await(check, result, deadline)));
        for (Finding ofAgent : await("agent", agentsView, deadline)) {
            findings.removeIf(own -> own.check().equals(ofAgent.check()) && own.status() == Finding.Status.OK);
            if (findings.stream()
                    .noneMatch(own ->
                            own.check().equals(ofAgent.check()) && own.status().compareTo(ofAgent.status()) >= 0)) {
                findings.add(ofAgent);
            }
        }
        checks.close(Duration.ZERO);
        return Diagnosis.of(findings);
    }

    private void startAll(Config config, @Nullable Path slurmConf) {
        Optional<ClickHouseSettings> clickHouse = ClickHouseSettings.from(config);
        Path socket = config.get(SiteKeys.SOCKET);
        String source = config.file().map(Path::toString).orElse("no file, so the defaults hold");
        start("config", () -> List.of(Finding.ok("config", source)));
        if (config.get(SiteKeys.COLLECT)) {
            List<Layout> layouts = config.get(SchedulerJobs.LAYOUTS);
            start("exit records", KernelChecks::run);
            start("cgroups", () -> CgroupChecks.run(config.get(SiteKeys.CGROUP_ROOT)));
            start("Slurm", () -> SlurmChecks.run(slurmConf, socket, layouts, SlurmdQueries::runsSeveralPrologs));
            start("site hooks", () -> siteHooks(config));
            start("state", () -> StorageChecks.stateDirectory(config.get(SiteKeys.STATE_DIR)));
        }
        start("agent", () -> AgentChecks.run(socket, config.get(SiteKeys.COLLECT)));
        agentsView = checks.call(
                () -> AgentChecks.selfCheck(socket).map(AgentChecks::judge).orElse(List.of()));
        config.get(SiteKeys.ARCHIVE_DIR).ifPresent(archive -> start("archive", () -> StorageChecks.archive(archive)));
        clickHouse.ifPresent(settings -> start("ClickHouse", () -> StorageChecks.clickHouse(settings)));
    }

    private static List<Finding> siteHooks(Config config) {
        try (SiteHooks hooks = new SiteHooks(config)) {
            return hooks.problems().stream()
                    .map(problem -> Finding.failed("site hooks", problem, "chown root and chmod go-w, or remove it"))
                    .toList();
        }
    }

    private void start(String check, Callable<List<Finding>> task) {
        started.put(check, checks.call(task));
    }

    private List<Finding> await(String check, CompletableFuture<List<Finding>> result, long deadline) {
        try {
            return result.get(Math.max(0, deadline - System.nanoTime()), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            return List.of(Finding.failed(
                    check,
                    "no answer within " + timeout.toSeconds() + " s",
                    "look for a hung mount or a stalled server"));
        } catch (ExecutionException e) {
            return List.of(Finding.failed(check, "cannot be checked: " + e.getCause(), "run doctor as root"));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return List.of(Finding.failed(check, "was interrupted", "run doctor again"));
        }
    }
}
