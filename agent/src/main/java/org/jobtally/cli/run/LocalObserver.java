package org.jobtally.cli.run;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jobtally.collect.Collector;
import org.jobtally.collect.CollectorSettings;
import org.jobtally.collect.TrackedJob;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.events.KernelListener;
import org.jobtally.kernel.events.Refusal;
import org.jobtally.model.NodeRecord;
import org.jobtally.sensor.Sensors;
import org.jobtally.server.runs.Ending;
import org.jobtally.server.runs.RowSpool;
import org.jobtally.server.runs.RunRequest;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.ScratchRows;
import org.jobtally.support.Futures;
import org.jobtally.support.config.Config;
import org.jspecify.annotations.Nullable;

/** The agent's own pipeline with one job, in this process. Where the kernel gives no exit records, it samples. */
final class LocalObserver implements Observer, AutoCloseable {

    private final KernelLoop loop = KernelLoop.start();
    private final Collector collector;
    private final Config config;
    private @Nullable KernelListener listener;
    private @Nullable RunCgroup cgroup;
    private @Nullable RowSpool rows;
    private @Nullable TreeSampler sampler;
    private @Nullable TrackedJob job;

    LocalObserver(Config config) {
        collector = new Collector(loop.executor(), CollectorSettings.from(config));
        this.config = config;
    }

    void listen() throws Refusal {
        listener = KernelListener.start(loop, collector);
    }

    /** @param sampler stands in for {@link #listen} */
    void attach(int pid, RunRequest request, long uid, @Nullable TreeSampler sampler) throws IOException {
        this.sampler = sampler;
        if (request.rows()) {
            ScratchRows files = new ScratchRows(privateDirectory());
            rows = new RowSpool(files, files.writer("rows"));
            Runtime.getRuntime().addShutdownHook(new Thread(files::remove));
        }
        cgroup = RunCgroup.around(pid);
        loop.runAndWait(() -> job = open(pid, request, uid));
    }

    private static Path privateDirectory() throws IOException {
        Path temp = Path.of(Objects.requireNonNullElse(System.getenv("TMPDIR"), "/tmp"));
        try {
            return Files.createTempDirectory(temp, "jobtally-rows-");
        } catch (IOException e) {
            throw new IOException("cannot keep process rows in " + temp + ": " + DiskFiles.cause(e), e);
        }
    }

    private TrackedJob open(int pid, RunRequest request, long uid) {
        TrackedJob opened = request.open(collector, config, pid, uid, rows == null ? row -> {} : rows.writer());
        if (cgroup == null || cgroup.cgroup().peakBytes() == null) {
            opened.countForkedPagesOnce();
        }
        if (cgroup != null) {
            Cgroup own = cgroup.cgroup();
            opened.openSensors(new Sensors(loop)).attach(own, true);
            opened.members(() -> {
                for (int member : own.pids()) {
                    opened.member(member, null, null);
                }
            });
        }
        if (sampler == null) {
            opened.member(pid, null, null);
        } else {
            sampler.start(loop.executor(), opened);
        }
        return opened;
    }

    @Override
    public NodeRecord finish(Ending ending) throws IOException {
        TrackedJob tracked = Objects.requireNonNull(job);
        NodeRecord record = Futures.await(
                CompletableFuture.completedFuture(tracked).thenComposeAsync(ending::end, loop.executor()),
                "closing the job");
        if (cgroup != null) {
            cgroup.close();
            cgroup = null;
        }
        return sampler == null ? record : sampler.finish(record, ending);
    }

    @Override
    public void writeRows(NodeRecord record, OutputStream out) throws IOException {
        long lost = Objects.requireNonNull(rows).writeJsonLines(record, out);
        if (lost > 0) {
            throw new IOException(lost + " process rows are missing: the temp directory was full or too slow");
        }
    }

    @Override
    public void close() {
        if (listener != null) {
            listener.close();
        }
        loop.close();
        if (cgroup != null) {
            cgroup.close();
        }
        if (rows != null) {
            rows.files().remove();
        }
    }
}
