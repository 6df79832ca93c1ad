package org.jobtally.collect.placement;

import io.netty.util.collection.IntObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Which process a thread belongs to, for records older than version 12, which do not say. A thread is remembered from
 * its fork event until both its record and its exit event have come.
 */
final class ThreadGroups {
    /** Shared out by job as the table of processes is. Further threads count as processes, or as lost records. */
    private static final int MAX_THREADS = 200_000;

    private static final class Link {
        final TrackedProcess process;
        final int serial;
        final @Nullable JobProcesses job;
        boolean hasRecord;
        boolean hasExit;

        Link(TrackedProcess process) {
            this.process = process;
            this.serial = process.serial;
            this.job = process.job;
        }

        boolean stale() {
            return process.serial != serial;
        }
    }

    private final IntObjectHashMap<Link> links = new IntObjectHashMap<>();
    private int outsideJobs;

    void forked(int tid, TrackedProcess process, boolean hasRecord) {
        reused(tid);
        int own = process.job == null ? outsideJobs : process.job.threadLinks;
        if (ProcessTable.isWithinShare(own, MAX_THREADS - links.size())) {
            Link link = new Link(process);
            link.hasRecord = hasRecord;
            links.put(key(tid), link);
            count(link, 1);
        }
    }

    /** The id is in use again, so whatever was known of a thread with it is out of date. */
    void reused(int pid) {
        if (!links.isEmpty()) {
            remove(pid);
        }
    }

    /** The thread's process, or null if this id is no known thread's. */
    @Nullable
    TrackedProcess onRecord(int tid) {
        Link link = links.get(key(tid));
        if (link == null || link.stale() || link.hasRecord) {
            return null;
        }
        link.hasRecord = true;
        if (link.hasExit) {
            remove(tid);
        }
        return link.process;
    }

    /** False if the thread's fork was not seen. */
    boolean onExit(int tid) {
        Link link = links.get(key(tid));
        if (link == null || link.stale()) {
            return false;
        }
        link.hasExit = true;
        if (link.hasRecord) {
            remove(tid);
        }
        return true;
    }

    /** Drops what a worker's exec or a lost event left behind. */
    void sweep() {
        links.values().stream().filter(Link::stale).forEach(link -> count(link, -1));
        links.values().removeIf(Link::stale);
    }

    private void remove(int tid) {
        Link link = links.remove(key(tid));
        if (link != null) {
            count(link, -1);
        }
    }

    private void count(Link link, int change) {
        if (link.job == null) {
            outsideJobs += change;
        } else {
            link.job.threadLinks += change;
        }
    }

    /** Spreads the ids: removal from this map walks a whole run of neighbouring keys. */
    private static int key(int tid) {
        return tid * 0x9E3779B1;
    }
}
