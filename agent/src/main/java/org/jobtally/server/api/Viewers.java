package org.jobtally.server.api;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jobtally.server.http.Peer;
import org.jobtally.store.Viewer;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/** Who a peer is: root and the admin group see every job, and all others their own. */
public final class Viewers {
    private static final long LOOKUP_SECONDS = 10;
    private static final long RETRY_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final int MAX_ENTRY_BYTES = 512;
    private static final int MAX_STATUS_BYTES = 1 << 20;

    private final @Nullable String group;
    private final WorkerPool lane = new WorkerPool("group", 1, 1);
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
            gid = lane.call(() -> Optional.of(lookUp(name))).exceptionally(failure -> {
                Log.warn("admin_group " + name + " is not known to this node, so only root sees every job");
                return Optional.empty();
            });
        }
        return gid;
    }

    /** The socket names the primary group alone. The uid is checked again, since the pid may have been reused. */
    private static boolean holds(Peer peer, long gid) {
        try (InputStream in = new FileInputStream("/proc/" + peer.pid() + "/status")) {
            String status = new String(in.readNBytes(MAX_STATUS_BYTES), StandardCharsets.ISO_8859_1);
            List<String> uids = words(status, "\nUid:");
            return uids.size() > 1
                    && uids.subList(0, 2).stream().allMatch(Long.toString(peer.uid())::equals)
                    && words(status, "\nGroups:").contains(Long.toString(gid));
        } catch (IOException gone) {
            return false;
        }
    }

    private static List<String> words(String status, String key) {
        int from = status.indexOf(key);
        int to = status.indexOf('\n', from + 1);
        return from < 0 || to < 0
                ? List.of()
                : List.of(status.substring(from + key.length(), to).strip().split("\\s+", -1));
    }

    private static long lookUp(String name) throws IOException {
        Process getent = new ProcessBuilder("getent", "group", "--", name)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        CompletableFuture.delayedExecutor(LOOKUP_SECONDS, TimeUnit.SECONDS, Runnable::run)
                .execute(getent::destroyForcibly);
        try (InputStream out = getent.getInputStream()) {
            // name:password:gid:members
            return Long.parseLong(new String(out.readNBytes(MAX_ENTRY_BYTES), StandardCharsets.UTF_8).split(":", 4)[2]);
        }
    }
}
