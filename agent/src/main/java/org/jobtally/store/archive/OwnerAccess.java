package org.jobtally.store.archive;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jobtally.kernel.Libc;
import org.jobtally.kernel.SystemCallException;
import org.jobtally.store.local.DiskFiles;
import org.jobtally.store.local.FileAccess;
import org.jspecify.annotations.Nullable;

/**
 * File operations with one user's rights, on the calling thread alone. A server that squashes root accepts them, and a
 * link that the user planted leads nowhere that the user could not go. An operation must start no thread, which would
 * inherit the identity; so it must not log. A process that is not root stays itself.
 */
final class OwnerAccess implements FileAccess {
    static final long SELF = ownUid();

    /** The owner's group is of no use in the archive, and finding it would mean asking the user directory. */
    private static final long NO_GROUP = 65_534;

    private final long uid;
    private boolean asOwner;

    private OwnerAccess(long uid, boolean asOwner) {
        this.uid = uid;
        this.asOwner = asOwner;
    }

    static OwnerAccess of(long uid) {
        return new OwnerAccess(uid, true);
    }

    /** For an admin's read: as root until that is refused, as a squashed root is. */
    static OwnerAccess ifRefused(long uid) {
        return new OwnerAccess(uid, false);
    }

    static long uidOf(Path path, LinkOption... options) throws IOException {
        return Integer.toUnsignedLong((Integer) Files.getAttribute(path, "unix:uid", options));
    }

    @Override
    public <T extends @Nullable Object> T call(Operation<T> operation) throws IOException {
        if (SELF != 0 || uid == SELF) {
            return operation.run();
        }
        if (!asOwner) {
            try {
                return operation.run();
            } catch (AccessDeniedException e) {
                asOwner = true;
            }
        }
        // They stay dropped: root has no need of them on this thread.
        Libc.setThreadGroups();
        long gid = Libc.setfsgid(NO_GROUP);
        try {
            Libc.setfsuid(uid);
            return operation.run();
        } finally {
            Libc.setfsuid(SELF);
            Libc.setfsgid(gid);
        }
    }

    /**
     * Opens a regular file of the user's. They can swap in a pipe at any moment, and Java has no open that cannot block,
     * so the C library opens it and the checks are of what it opened. Reading one's own files spares its start-up.
     */
    @Override
    public InputStream open(Path file) throws IOException {
        return call(() -> {
            DiskFiles.requireRegular(file, LinkOption.NOFOLLOW_LINKS);
            if (uid == SELF || SELF < 0) {
                return openOwn(file);
            }
            int fd = openWithoutBlocking(file);
            try {
                return openOwn(Path.of("/proc/self/fd/" + fd));
            } finally {
                Libc.close(fd);
            }
        });
    }

    private static int openWithoutBlocking(Path file) throws IOException {
        try {
            return Libc.open(file, Libc.O_RDONLY | Libc.O_NOFOLLOW);
        } catch (SystemCallException e) {
            throw switch (e.errno()) {
                case SystemCallException.ENOENT -> new NoSuchFileException(file.toString());
                case SystemCallException.EACCES -> new AccessDeniedException(file.toString());
                default -> e;
            };
        }
    }

    private InputStream openOwn(Path file) throws IOException {
        DiskFiles.requireRegular(file);
        long owner = uidOf(file);
        if (owner != uid) {
            throw new IOException("uid " + owner + " wrote it, but it claims to be a job of uid " + uid);
        }
        return Files.newInputStream(file);
    }

    private static long ownUid() {
        try {
            return uidOf(Path.of("/proc/self"));
        } catch (IOException e) {
            return -1; // Not Linux: a reader, as whoever it is.
        }
    }
}
