package org.jobtally.store.local;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps a second agent out of a state directory. The kernel releases the lock however its holder ends. */
final class StateLock implements AutoCloseable {
    /** Closing any descriptor of a file drops a process's lock on it, so a second attempt must not even open it. */
    private static final Set<Path> held = ConcurrentHashMap.newKeySet();

    private final Path file;
    private final FileChannel channel;

    private StateLock(Path file, FileChannel channel) {
        this.file = file;
        this.channel = channel;
    }

    static StateLock take(StateLayout layout) throws IOException {
        Path file = new StateLayout(layout.root().toRealPath()).lock();
        if (!held.add(file)) {
            throw inUse();
        }
        try {
            FileChannel channel = DiskFiles.open(file, StandardOpenOption.CREATE);
            if (channel.tryLock() == null) {
                channel.close();
                throw inUse();
            }
            return new StateLock(file, channel);
        } catch (IOException e) {
            held.remove(file);
            throw e;
        }
    }

    private static IOException inUse() {
        return new IOException("another agent is using it; stop that one, or give this one its own --state-dir");
    }

    @Override
    public void close() throws IOException {
        if (channel.isOpen()) {
            channel.close();
            held.remove(file);
        }
    }
}
