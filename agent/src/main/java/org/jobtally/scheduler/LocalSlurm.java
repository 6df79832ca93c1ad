package org.jobtally.scheduler;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jobtally.kernel.cgroup.CgroupMounts;
import org.jobtally.model.GpuNumbering;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/** Finds the node's slurmd, which may start after the agent or start again, and learns from its slurm.conf. Any thread. */
final class LocalSlurm {
    /** The kernel loop watches the spool, so it must not lie where a server can hang. */
    private static final Set<String> LOCAL_FILE_SYSTEMS =
            Set.of("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "tmpfs", "ramfs", "rootfs", "overlay");

    final SlurmController controller;
    private final CgroupMounts mounts;
    private final Optional<String> configuredNode;
    private final String host;
    private final ClusterName cluster;
    private final Consumer<Path> onSpool;
    private final WorkerPool searches = new WorkerPool("find-slurmd", 1, 1);
    private volatile @Nullable Slurmd found;
    private volatile @Nullable Double limitPercent;

    LocalSlurm(
            CgroupMounts mounts,
            Optional<String> configuredNode,
            String host,
            ClusterName cluster,
            boolean asksController,
            Consumer<Path> onSpool) {
        controller = new SlurmController(asksController, SlurmController.COMMAND_DEADLINE, this::slurmd);
        this.mounts = mounts;
        this.configuredNode = configuredNode;
        this.host = host;
        this.cluster = cluster;
        this.onSpool = onSpool;
    }

    /** Zero while none is known. */
    int slurmdPid() {
        Slurmd known = found;
        return known == null ? 0 : known.pid();
    }

    /** A job's hard memory limit as a percentage of its request. Null until slurmd is found. */
    @Nullable
    Double limitPercent() {
        return limitPercent;
    }

    /** For each new job, since the site may have changed cgroup.conf. */
    void lookForSlurmd() {
        searches.offer(() -> slurmd().ifPresent(this::readCgroupConf));
    }

    private void readCgroupConf(Slurmd daemon) {
        Path file = daemon.besideConf("cgroup.conf").filter(Files::exists).orElse(null);
        try {
            limitPercent = file == null ? MemoryLimit.FULL_PERCENT : MemoryLimit.percentIn(SlurmConf.read(file));
        } catch (IOException e) {
            Log.warn("cannot read AllowedRAMSpace in " + file + ": " + e);
        }
    }

    /** For the agent's start, when slurm.conf can name the cluster though no slurmd runs. */
    CompletableFuture<Boolean> lookFirstTime() {
        return searches.call(() -> {
            slurmd().ifPresentOrElse(
                            this::readCgroupConf,
                            () -> Slurmd.readConf(System.getenv("SLURM_CONF")).ifPresent(cluster::setByConf));
            return true;
        });
    }

    /** It can hang. */
    GpuNumbering gpuNumbering() {
        return slurmd().map(daemon -> daemon.gpuNumbering(host)).orElse(GpuNumbering.UNKNOWN);
    }

    /** It can hang. */
    private synchronized Optional<Slurmd> slurmd() {
        Slurmd known = found;
        if (known == null || !known.isRunning()) {
            Optional<Slurmd> running = Slurmd.find(mounts, configuredNode);
            found = running.orElse(null);
            running.ifPresent(daemon -> Slurmd.readConf(daemon.conf()).ifPresent(conf -> learn(daemon, conf)));
        }
        return Optional.ofNullable(found);
    }

    private void learn(Slurmd daemon, SlurmConf conf) {
        cluster.setByConf(conf);
        Path spool = daemon.spool(conf, host);
        try {
            if (LOCAL_FILE_SYSTEMS.contains(Files.getFileStore(spool).type())) {
                onSpool.accept(spool);
            }
        } catch (IOException e) {
            Log.warn("cannot watch slurmd's spool " + spool + ": " + e);
        }
    }
}
