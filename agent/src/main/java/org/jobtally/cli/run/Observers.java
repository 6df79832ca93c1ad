package org.jobtally.cli.run;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import org.jobtally.kernel.events.Refusal;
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
    /** Why this process cannot hear exits; null if it does. */
    private @Nullable String deafness;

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

    private void prepare() {
        String capabilities = ProcessTree.status(ProcessHandle.current().pid(), "CapEff");
        if (capabilities != null && (Long.parseUnsignedLong(capabilities, 16) >> CAP_NET_ADMIN & 1) == 0) {
            deafness = "for exact figures, run it with sudo or where a jobtally agent runs";
            if (!Files.exists(socket)) {
                var unused = local();
            }
            return;
        }
        try {
            local().listen();
        } catch (Refusal refusal) {
            deafness = refusal.getMessage() + "; for exact figures, " + refusal.remedy();
        }
    }

    Observer attach(int pid, RunRequest request, Invoker invoker, IntPredicate notOfTheJob) throws IOException {
        if (deafness != null) {
            try {
                return AgentObserver.attach(socket, pid, request, invoker);
            } catch (ConnectException noAgent) {
                // The usual case on a laptop, and the report gives the remedy.
            } catch (IOException e) {
                Log.info("sampling, since the agent did not take the job: " + e.getMessage());
            }
            local().sampleInstead(
                            new TreeSampler("sampling misses short processes and spikes; " + deafness, notOfTheJob));
        }
        local().attach(pid, request, invoker);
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
