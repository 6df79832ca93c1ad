package org.jobtally.cli.run;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jobtally.collect.Collector;
import org.jobtally.collect.CollectorSettings;
import org.jobtally.collect.JobFacts;
import org.jobtally.collect.TrackedJob;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.cgroup.Cgroup;
import org.jobtally.kernel.events.KernelListener;
import org.jobtally.kernel.events.Refusal;
import org.jobtally.model.NodeRecord;
import org.jobtally.sensor.Sensors;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.ScratchRows;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/** The agent's own pipeline with one job, in this process. Where the kernel gives no exit records, it samples. */
final class LocalObserver implements Observer, AutoCloseable {
    static final String CLUSTER = "local";

    private final KernelLoop loop = KernelLoop.start();
    private final Collector collector;
    private final String node;
    private @Nullable KernelListener listener;
    private @Nullable JobCgroup cgroup;
    private @Nullable RowSpool rows;
    private @Nullable TreeSampler sampler;
    private @Nullable TrackedJob job;

    LocalObserver(Config config) {
        collector = new Collector(loop.executor(), CollectorSettings.from(config));
        node = SiteKeys.node(config);
    }

    void listen() throws Refusal {
        listener = KernelListener.start(loop, collector);
    }

    /** Stands in for {@link #listen}. */
    void sampleInstead(TreeSampler sampler) {
        this.sampler = sampler;
    }

    void attach(int pid, RunRequest request, Invoker invoker) throws IOException {
        if (request.rows()) {
            ScratchRows files = new ScratchRows(privateDirectory());
            rows = new RowSpool(files, files.writer("rows"));
            Runtime.getRuntime().addShutdownHook(new Thread(files::remove));
        }
        cgroup = JobCgroup.around(pid);
        JobFacts facts = request.facts(CLUSTER, node, pid, invoker.uid());
        facts.user = invoker.name();
        loop.runAndWait(() -> job = open(pid, facts));
    }

    private static Path privateDirectory() throws IOException {
        Path temp = Path.of(Objects.requireNonNullElse(System.getenv("TMPDIR"), "/tmp"));
        try {
            return Files.createTempDirectory(temp, "jobtally-rows-");
        } catch (IOException e) {
            throw new IOException("cannot keep process rows in " + temp + ": " + DiskFiles.cause(e), e);
        }
    }

    private TrackedJob open(int pid, JobFacts facts) {
        TrackedJob opened = collector.open(facts);
        if (rows != null) {
            opened.sink(rows.writer());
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
