package org.jobtally.server.api;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.kernel.proc.ProcFiles;
import org.jobtally.kernel.proc.ProcessStatus;
import org.jobtally.server.http.Peer;
import org.jobtally.store.Viewer;
import org.jobtally.support.Getent;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/** Who a peer is: root and the admin group see every job, and all others their own. */
public final class Viewers {

    private static final long RETRY_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final @Nullable String group;
    private final WorkerPool thread = new WorkerPool("group", 1, 1);
    private CompletableFuture<Optional<Long>> gid = CompletableFuture.completedFuture(Optional.empty());
    private long askedNanos = System.nanoTime() - RETRY_NANOS;

    /** @param group a name or a number; a name is looked up in the background, and again each minute until found */
    public Viewers(@Nullable String group) {
        this.group = group;
        if (group != null && group.matches("\\d{1,10}")) {
            gid = CompletableFuture.completedFuture(Optional.of(Long.parseLong(group)));
        }
        var unused = adminGid();
    }

    /** It blocks, for at most a second where the group directory hangs. */
    public Viewer of(Peer peer) {
        if (peer.isRoot()) {
            return Viewer.ALL;
        }
        Optional<Long> admins = adminGid()
                .copy()
                .completeOnTimeout(Optional.empty(), 1, TimeUnit.SECONDS)
                .join();
        return new Viewer(peer.uid(), admins.isPresent() && (peer.gid() == admins.get() || holds(peer, admins.get())));
    }

    private synchronized CompletableFuture<Optional<Long>> adminGid() {
        String name = group;
        if (name != null && gid.isDone() && gid.join().isEmpty() && System.nanoTime() - askedNanos >= RETRY_NANOS) {
            askedNanos = System.nanoTime();
            gid = thread.call(() -> Optional.of(Long.valueOf(Getent.field(List.of("getent", "group", "--"), name, 2)
                            .orElseThrow())))
                    .exceptionally(failure -> {
                        Log.warn("admin_group " + name + " is not known to this node, so only root sees every job");
                        return Optional.empty();
                    });
        }
        return gid;
    }

    /** The socket names the primary group alone. The uid is checked again, since the pid may have been reused. */
    private static boolean holds(Peer peer, long gid) {
        ProcessStatus status = ProcFiles.SYSTEM.status(peer.pid());
        return status != null
                && status.uid() == peer.uid()
                && status.effectiveUid() == peer.uid()
                && status.gids().contains(gid);
    }
}
