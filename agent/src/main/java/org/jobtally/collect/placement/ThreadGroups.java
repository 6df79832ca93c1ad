package org.jobtally.collect.placement;

import io.netty.util.collection.IntObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Which process a thread belongs to, for records older than version 12, which do not say. A thread is remembered from
 * its fork event until both its record and its exit event have come.
 */
final class ThreadGroups {
    private static final int MAX_THREADS = 200_000;

    private static final class Link {
        final Tracked process;
        final int serial;
        boolean recordHeard;
        boolean exitHeard;

        Link(Tracked process) {
            this.process = process;
            this.serial = process.serial;
        }

        boolean stale() {
            return process.serial != serial;
        }
    }

    private final IntObjectHashMap<Link> links = new IntObjectHashMap<>();

    void forked(int tid, Tracked process, boolean recordHeard) {
        if (links.size() < MAX_THREADS) {
            Link link = new Link(process);
            link.recordHeard = recordHeard;
            links.put(key(tid), link);
        }
    }

    /** The id now names a process, so whatever was known of a thread with it is out of date. */
    void reused(int pid) {
        if (!links.isEmpty()) {
            links.remove(key(pid));
        }
    }

    /** The thread's process, or null if this id is no known thread's. */
    @Nullable
    Tracked recordHeard(int tid) {
        Link link = links.get(key(tid));
        if (link == null || link.stale() || link.recordHeard) {
            return null;
        }
        link.recordHeard = true;
        if (link.exitHeard) {
            links.remove(key(tid));
        }
        return link.process;
    }

    /** False if the thread's fork was not heard. */
    boolean exitHeard(int tid) {
        Link link = links.get(key(tid));
        if (link == null || link.stale()) {
            return false;
        }
        link.exitHeard = true;
        if (link.recordHeard) {
            links.remove(key(tid));
        }
        return true;
    }

    /** Drops what a worker's exec or a lost event left behind. */
    void sweep() {
        links.values().removeIf(Link::stale);
    }

    /** Spreads the ids: removal from this map walks a whole run of neighbouring keys. */
    private static int key(int tid) {
        return tid * 0x9E3779B1;
    }
}
