package org.jobtally.scheduler;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jobtally.collect.Collector;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.scheduler.discovery.Discovery;
import org.jobtally.scheduler.discovery.Layout;
import org.jobtally.scheduler.hooks.SiteHooks;
import org.jobtally.sensor.Sensors;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.Key;
import org.jobtally.support.config.SiteKeys;

/** Accounts every job that a scheduler starts on this node. Call it from any thread. */
public final class SchedulerJobs implements AutoCloseable {
    public static final Key<List<Layout>> LAYOUTS = Key.textList(
                    "layouts",
                    List.of(Layout.SLURM),
                    "Where jobs' cgroups are: slurm, openpbs, ocs, or a name and a path such as \"mine:jobs/{job}\".")
            .map(Layout::parse);
    public static final Key<Boolean> ASK_CONTROLLER = Key.flag(
            "ask_controller",
            true,
            "Whether Slurm's controller is asked about a job where the node alone cannot tell.");
    public static final List<Key<?>> KEYS = Stream.concat(
                    Stream.<Key<?>>of(LAYOUTS, ASK_CONTROLLER), SiteHooks.KEYS.stream())
            .toList();

    /**
     * What was missed or failed since the agent started.
     *
     * @param skippedDirectories cgroups among a scheduler's that fit no layout
     * @param unwatchedDirectories cgroups past a limit on watches
     * @param watchOverflows times that the kernel dropped cgroup events, and everything was listed again
     * @param missedJobs jobs that have no record because they came and went unseen
     * @param hookFailures site hooks that failed, hung or were not run
     */
    public record Counters(
            long skippedDirectories,
            long unwatchedDirectories,
            long watchOverflows,
            long missedJobs,
            long hookFailures) {}

    private final NodeParts parts;
    private final JobRegistry registry;
    private final Discovery discovery;

    public SchedulerJobs(Config config, KernelLoop loop, Collector collector, Sensors sensors, JobStore store)
            throws IOException {
        Path cgroupRoot = config.get(SiteKeys.CGROUP_ROOT);
        CgroupMounts mounts = CgroupMounts.under(cgroupRoot);
        ClusterName cluster = new ClusterName(config.get(SiteKeys.CLUSTER));
        String node = SiteKeys.node(config);
        LocalSlurm slurm = new LocalSlurm(
                mounts, config.get(SiteKeys.NODE), node, cluster, config.get(ASK_CONTROLLER), this::watchSpool);
        parts = new NodeParts(
                node,
                cluster,
                NodeSize.read(),
                Instant.now(),
                loop,
                mounts,
                collector,
                sensors,
                store,
                new SiteHooks(config),
                slurm,
                new MissedSteps());
        if (parts.mounts().isEmpty()) {
            throw config.problem(SiteKeys.CGROUP_ROOT, "no cgroup hierarchy is mounted in " + cgroupRoot);
        }
        registry = new JobRegistry(parts);
        discovery = new Discovery(loop, config.get(LAYOUTS), config.get(SiteKeys.NODE), registry);
    }

    public HookCalls hookCalls() {
        return new HookCalls(parts.loop().executor(), registry, discovery::catchUp);
    }

    /** Returns once the jobs that are already running are tracked. Call it after the kernel listener has started. */
    public void start() throws IOException {
        // slurm.conf may lie on a file system that hangs.
        parts.slurm()
                .lookFirstTime()
                .completeOnTimeout(false, 2, TimeUnit.SECONDS)
                .join();
        Map<String, Path> hierarchies = new LinkedHashMap<>();
        Cgroup root = parts.mounts().root();
        for (Path directory : root.directories()) {
            // Controllers may share a hierarchy, and the one with the memory counters must be known.
            boolean hasMemory = directory.equals(root.directory("memory"));
            hierarchies.put(hasMemory ? Discovery.MEMORY : directory.toString(), directory);
        }
        try {
            parts.loop().runAndWait(() -> {
                parts.store().interrupted().forEach(registry::restore);
                discovery.watch(hierarchies);
            });
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        CompletableFuture.completedFuture(registry)
                .thenComposeAsync(JobRegistry::examined, parts.loop().executor())
                .join();
    }

    public SiteHooks siteHooks() {
        return parts.hooks();
    }

    public Counters counters() {
        return new Counters(
                discovery.skippedDirectories(),
                discovery.unwatchedDirectories(),
                discovery.queueOverflows(),
                registry.missedJobs(),
                parts.hooks().failures());
    }

    /** Call it before the recorder is closed. Running jobs stay open, for their checkpoints. */
    @Override
    public void close() {
        parts.loop().runAndWait(() -> {
            discovery.catchUp();
            discovery.close();
            registry.close();
        });
        parts.hooks().close();
    }

    private void watchSpool(Path spool) {
        parts.loop().executor().execute(() -> discovery.watchSpool(spool));
    }
}
