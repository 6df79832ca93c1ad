package org.jobtally.cli.run;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import org.jobtally.kernel.events.Refusal;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.server.runs.RunRequest;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/** Picks the best way to account a command here: the kernel's exit records, else the node's agent, else sampling. */
final class Observers implements AutoCloseable {
    private static final int CAP_NET_ADMIN = 12;

    private final Config config;
    private final Path socket;
    private @Nullable LocalObserver local;
    /** Why this process gets no exit records; null if it does. */
    private @Nullable String whySampled;

    private Observers(Config config) {
        this.config = config;
        this.socket = config.get(SiteKeys.SOCKET);
    }

    /** Does the slow part of the start on another thread. */
    static CompletableFuture<Observers> start(Config config) {
        return new WorkerPool("start", 1, 1).call(() -> {
            Observers observers = new Observers(config);
            observers.prepare();
            return observers;
        });
    }

    private void prepare() throws IOException {
        if ((ProcFiles.SYSTEM.ownStatus().capabilities() >> CAP_NET_ADMIN & 1) == 0) {
            whySampled = "for exact figures, run it with sudo or where a jobtally agent runs";
            if (!Files.exists(socket)) {
                var unused = local();
            }
            return;
        }
        try {
            local().listen();
        } catch (Refusal refusal) {
            whySampled = refusal.getMessage() + "; for exact figures, " + refusal.remedy();
        }
    }

    Observer attach(Child child, RunRequest request, long uid, IntPredicate notOfTheJob) throws IOException {
        TreeSampler sampler = null;
        if (whySampled != null) {
            try {
                return AgentObserver.attach(socket, child, request);
            } catch (ConnectException noAgent) {
                // The usual case on a laptop, and the report gives the remedy.
            } catch (IOException e) {
                Log.info("sampling, since the agent did not take the job: " + e.getMessage());
            }
            sampler = new TreeSampler("sampling misses short processes and spikes; " + whySampled, notOfTheJob);
        }
        local().attach(child.pid(), request, uid, sampler);
        child.release();
        return local();
    }

    private LocalObserver local() {
        if (local == null) {
            local = new LocalObserver(config);
        }
        return local;
    }

    @Override
    public void close() {
        if (local != null) {
            local.close();
        }
    }
}
