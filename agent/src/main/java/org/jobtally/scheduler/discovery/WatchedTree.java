package org.jobtally.scheduler.discovery;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jobtally.kernel.KernelLoop;
import org.jobtally.kernel.Libc;
import org.jobtally.kernel.SystemCallException;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a picture of directory trees true by inotify. An event is only a reason to look: a directory is known by its
 * watch descriptor, so one that was removed and made again is never taken for the old one, however late the events.
 */
final class WatchedTree implements AutoCloseable {
    static final int MAX_WATCHES = 65_536;
    private static final int MAX_CHILDREN = 8192;
    private static final int MAX_REMEMBERED_SKIPS = 64;
    private static final int MAX_READS_A_TURN = 16;
    // A job's owner may own some of its directories. One with more events than this is watched again a second later.
    private static final int MAX_EVENTS_A_SECOND = 2000;
    private static final long SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int GONE = -1;

    private final KernelLoop loop;
    private final Runnable afterEvents;
    private final int fd;
    private final KernelLoop.Watch readiness;
    private final byte[] buffer = new byte[16 << 10];
    private final List<Node> roots = new ArrayList<>();
    private final Map<Integer, Node> byWatch = new HashMap<>();
    private final AtomicLong overflows = new AtomicLong();
    private final AtomicLong unwatched = new AtomicLong();
    private boolean closed;

    private static final class Node {
        final @Nullable Node parent;
        final Path path;
        final int watch;
        final WatchedDirectory directory;
        final Map<String, Node> children = new HashMap<>(2);
        final Set<String> skipped = new HashSet<>(2);
        WatchedDirectory.Interest interest = WatchedDirectory.Interest.NONE;
        long secondStartNanos = System.nanoTime();
        int events;
        boolean muted;

        Node(@Nullable Node parent, Path path, int watch, WatchedDirectory directory) {
            this.parent = parent;
            this.path = path;
            this.watch = watch;
            this.directory = directory;
        }
    }

    /** {@code afterEvents} runs after each batch of calls to the directories. */
    WatchedTree(KernelLoop loop, Runnable afterEvents) throws IOException {
        this.loop = loop;
        this.afterEvents = afterEvents;
        fd = Libc.inotifyInit();
        readiness = loop.watch(fd, this::poll);
    }

    void addRoot(Path path, WatchedDirectory directory) throws IOException {
        int watch = Libc.inotifyAddWatch(fd, path, InotifyEvent.DELETE_SELF | InotifyEvent.MASK_ADD);
        if (byWatch.containsKey(watch)) {
            return;
        }
        Node root = new Node(null, path, watch, directory);
        roots.add(root);
        byWatch.put(root.watch, root);
        explore(root, false);
    }

    /** Handles the events that wait. */
    void poll() {
        for (int reads = 0; reads < MAX_READS_A_TURN && !closed; reads++) {
            int length = read();
            if (length == 0) {
                break;
            }
            InotifyEvent.decode(buffer, length).forEach(this::handle);
        }
        afterEvents.run();
    }

    long overflows() {
        return overflows.get();
    }

    long unwatched() {
        return unwatched.get();
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            readiness.close();
            Libc.close(fd);
        }
    }

    private int read() {
        try {
            return Libc.read(fd, buffer);
        } catch (IOException e) {
            Log.warn("cgroup events: " + e.getMessage());
            return 0;
        }
    }

    private void handle(InotifyEvent event) {
        if (event.is(InotifyEvent.QUEUE_OVERFLOW)) {
            overflows.incrementAndGet();
            Log.warn("the queue of cgroup events overflowed; listing the cgroups again");
            relist(roots);
            return;
        }
        Node node = byWatch.get(event.watch());
        if (node == null || node.muted || mutesForFlood(node)) {
            return;
        }
        if (event.is(InotifyEvent.CREATE | InotifyEvent.IS_DIRECTORY)) {
            follow(node, event.name(), true);
        } else if (event.is(InotifyEvent.DELETE | InotifyEvent.IS_DIRECTORY)) {
            node.skipped.remove(event.name());
            Node child = node.children.get(event.name());
            if (child != null && !exists(child)) {
                remove(child);
            }
        } else if (event.is(InotifyEvent.CREATE) || event.is(InotifyEvent.DELETE)) {
            node.directory.fileChanged(event.name(), event.is(InotifyEvent.CREATE));
        } else if (event.is(InotifyEvent.MODIFY)) {
            node.directory.written(event.name());
        }
        listen(node, node.directory.interest());
    }

    private boolean mutesForFlood(Node node) {
        long now = System.nanoTime();
        if (now - node.secondStartNanos > SECOND_NANOS) {
            node.secondStartNanos = now;
            node.events = 0;
        }
        if (++node.events <= MAX_EVENTS_A_SECOND || node.interest == WatchedDirectory.Interest.CHILDREN) {
            return false;
        }
        node.muted = true;
        listen(node, WatchedDirectory.Interest.NONE);
        var unused = loop.executor().schedule(() -> unmute(node), 1, TimeUnit.SECONDS);
        return true;
    }

    private void unmute(Node node) {
        node.muted = false;
        if (!closed && byWatch.containsKey(node.watch)) {
            relist(List.of(node));
            afterEvents.run();
        }
    }

    /** All removals come first, as they did for a job that was made again in several hierarchies. */
    private void relist(List<Node> nodes) {
        nodes.forEach(this::prune);
        nodes.forEach(node -> explore(node, false));
    }

    private void prune(Node node) {
        for (Node child : List.copyOf(node.children.values())) {
            if (exists(child)) {
                prune(child);
            } else {
                remove(child);
            }
        }
    }

    /** Listens first and lists second, so that nothing falls between the two. */
    private void explore(Node node, boolean isNew) {
        if (node.muted) {
            return;
        }
        listen(node, node.directory.interest());
        node.directory.written(null);
        List.copyOf(node.children.values()).forEach(child -> explore(child, false));
        String[] names = node.interest.inChildren() && mayHaveChildren(node.path)
                ? node.path.toFile().list()
                : null;
        for (String name : names == null ? new String[0] : names) {
            if (new File(node.path.toFile(), name).isDirectory()) {
                follow(node, name, isNew);
            }
        }
    }

    /** A directory has two links, and one more for each subdirectory. This spares a look at a cgroup's many files. */
    private static boolean mayHaveChildren(Path directory) {
        try {
            return !Files.getAttribute(directory, "unix:nlink").equals(2);
        } catch (IOException gone) {
            return false;
        }
    }

    private void follow(Node parent, String name, boolean isNew) {
        if (parent.children.containsKey(name)) {
            return;
        }
        // Other names are in no layout, and need not be valid in the JVM's file name encoding.
        boolean plain = name.chars().allMatch(c -> c >= ' ' && c <= '~');
        WatchedDirectory.Child child = plain ? parent.directory.child(name) : null;
        if (child == null) {
            if (parent.skipped.size() >= MAX_REMEMBERED_SKIPS) {
                parent.skipped.clear();
            }
            if (parent.skipped.add(name)) {
                parent.directory.skipped(parent.path.resolve(name.replaceAll("[^ -~]", "?")));
            }
            return;
        }
        if (byWatch.size() >= MAX_WATCHES || parent.children.size() >= MAX_CHILDREN) {
            unwatched.incrementAndGet();
            Log.warn("too many cgroups to watch in " + parent.path);
            return;
        }
        Path path = parent.path.resolve(name);
        int watch = identify(path);
        if (watch == GONE) {
            child.missed();
        } else if (!exists(parent) || byWatch.containsKey(watch)) {
            // The path now leads into the parent's successor, whose own event is still to come.
            forget(watch);
        } else {
            Node node = new Node(parent, path, watch, child.open(path, isNew));
            parent.children.put(name, node);
            byWatch.put(watch, node);
            explore(node, isNew);
        }
    }

    private void remove(Node node) {
        List.copyOf(node.children.values()).forEach(this::remove);
        if (node.parent != null) {
            node.parent.children.remove(String.valueOf(node.path.getFileName()));
        }
        byWatch.remove(node.watch);
        // The removal of a cgroup does not end its watch, which would pin the inode.
        Libc.inotifyRemoveWatch(fd, node.watch);
        node.directory.removed();
    }

    private void listen(Node node, WatchedDirectory.Interest interest) {
        if (node.interest != interest && exists(node)) {
            node.interest = interest;
            forget(addWatch(node.path, interest.mask()));
        }
    }

    private boolean exists(Node node) {
        int watch = identify(node.path);
        forget(watch);
        return watch == node.watch;
    }

    /** Ends a watch that was added only to tell which directory a path names. */
    private void forget(int watch) {
        if (watch != GONE && !byWatch.containsKey(watch)) {
            Libc.inotifyRemoveWatch(fd, watch);
        }
    }

    private int identify(Path path) {
        return addWatch(path, InotifyEvent.DELETE_SELF | InotifyEvent.MASK_ADD);
    }

    private int addWatch(Path path, int mask) {
        try {
            return Libc.inotifyAddWatch(fd, path, mask | InotifyEvent.ONLY_DIRECTORY);
        } catch (SystemCallException e) {
            if (Files.isDirectory(path) && e.errno() != SystemCallException.ENOENT) {
                unwatched.incrementAndGet();
                Log.warn(e.getMessage() + "; check the sysctl fs.inotify.max_user_watches");
            }
            return GONE;
        }
    }
}
