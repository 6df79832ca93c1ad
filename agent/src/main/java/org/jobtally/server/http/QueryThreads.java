package org.jobtally.server.http;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.jobtally.support.Log;
import org.jobtally.support.WorkerPool;
import org.jspecify.annotations.Nullable;

/** The threads that write streamed bodies. Root has its own, and no user can take more than a share of the rest. */
final class QueryThreads {
    static final int RUNNING_PER_USER = 2;
    static final int WAITING_PER_USER = 32;

    private static final int ROOT_THREADS = 4;
    private static final int USER_THREADS = 16;
    private static final int MAX_WAITING = 256;

    private final WorkerPool rootPool = new WorkerPool("root-query", ROOT_THREADS, MAX_WAITING);
    private final WorkerPool userPool = new WorkerPool("query", USER_THREADS, MAX_WAITING);
    private final Map<Long, Share> shares = new HashMap<>();

    private static final class Share {
        final ArrayDeque<Runnable> waiting = new ArrayDeque<>();
        int running;
    }

    /** Queues a task, or returns false if its user has too many waiting. */
    synchronized boolean offer(@Nullable Peer peer, Runnable task) {
        if (peer != null && peer.isRoot()) {
            return rootPool.offer(task);
        }
        long uid = peer == null ? -1 : peer.uid();
        Share share = shares.getOrDefault(uid, new Share());
        boolean needsThread = share.running < RUNNING_PER_USER;
        if (share.waiting.size() >= WAITING_PER_USER || (needsThread && !userPool.offer(() -> drain(uid, share)))) {
            return false;
        }
        share.running += needsThread ? 1 : 0;
        share.waiting.add(task);
        shares.put(uid, share);
        return true;
    }

    private void drain(long uid, Share share) {
        for (Runnable task = next(uid, share); task != null; task = next(uid, share)) {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                Log.error("a query failed", e);
            }
        }
    }

    private synchronized @Nullable Runnable next(long uid, Share share) {
        Runnable task = share.waiting.poll();
        if (task == null && --share.running == 0) {
            shares.remove(uid);
        }
        return task;
    }
}
